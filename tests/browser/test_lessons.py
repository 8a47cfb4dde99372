import re

from playwright.sync_api import expect

from tests.browser.pages import copy_link


def test_the_first_lesson_keeps_its_work_through_a_rerun_another_tab_and_a_reload(page):
    page.goto("/lessons")
    box, status = page.get_by_label("Your text", exact=True), page.locator(".bh [role=status]")
    box.fill("a knot")
    page.get_by_label("Slot 3, t").click()
    page.get_by_text("Large type").click()
    expect(page.locator("html")).to_have_class("cc-large")
    page.get_by_role("tab", name="Text as a picture").click()
    expect(page.get_by_text("Guess first")).to_be_visible()
    page.get_by_role("tab", name="by hand").click()
    expect(page.get_by_text("Guess first")).to_have_count(0)
    page.get_by_label("Lower the bias").click()
    expect(status).to_have_text("Solved!")
    page.reload()
    expect(status).to_have_text("Solved!")
    expect(box).to_have_value("a knot")

    link = copy_link(page)
    page.evaluate("sessionStorage.removeItem('by-hand')")  # as in another browser
    page.goto("about:blank")
    page.goto(link)
    expect(status).to_have_text("Solved!")
    expect(box).to_have_value("a knot")


def test_the_filter_lesson_opens_on_the_sum_for_the_searched_letters(page):
    page.goto("/lessons?lessons=2 · What a filter detects")
    expect(page.get_by_test_id("sum")).to_contain_text(re.compile(r"o[^a-z]+i[^a-z]+l[^a-z]+bias"))


def test_a_class_tries_a_shortcut_and_then_asks_for_the_takeaway(page):
    page.goto("/lessons?lessons=3 · Typos&text=my own words")  # as "Copy link" makes it
    expect(page.get_by_test_id("prediction")).to_have_count(3)
    page.get_by_role("tab", name="Shortcuts").click()
    verdict = page.get_by_test_id("prediction").locator("visible=true").first
    expect(page.get_by_text("No tag")).to_be_visible()
    expect(verdict).to_have_text("Business")
    page.get_by_text("(AP)", exact=True).last.click()
    expect(verdict).to_have_text("World")

    evidence = page.get_by_text("stories that these models were trained on")
    expect(evidence).to_have_count(0)
    page.get_by_text("Show the takeaway").locator("visible=true").click()
    expect(evidence).to_be_visible()
    page.get_by_role("button", name="Copy link").click()
    page.wait_for_url("**/lessons?lessons=4*Shortcuts*&tag=%28AP%29&takeaway=4-shortcuts")

    # At this width no page has been folded into a menu, and the visitor's text has waited.
    for name in ("Lessons", "Playground"):
        link = page.get_by_test_id("stHeader").get_by_role("link", name=name)
        expect(link).to_be_in_viewport(ratio=1)
    link.click()
    expect(page.get_by_test_id("saliency")).to_have_text("my own words")
