"""Choices outlast a change of page and a reload, and a link carries those on the screen."""

from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

from tests.browser.pages import choose, copy_link, go, menu


def carried(link):
    return dict(parse_qsl(urlsplit(link).query))


def test_a_reload_and_a_change_of_page_keep_everything(page):
    page.goto("/?model=ag-news-bag-of-words")
    page.get_by_label("Text", exact=True).fill("my secret cup final")
    page.get_by_text("Settings").click()
    choose(page, "Explain", "World")
    expect(page.get_by_text("What speaks for World?")).to_be_visible()
    page.get_by_text("Large type").click()
    expect(page.locator("html")).to_have_css("font-size", "21px")
    go(page, "Encoding")
    choose(page, "Encoding", "Bytes")
    expect(page.get_by_text("UTF-8 covers")).to_be_visible()
    assert urlsplit(page.url).query == ""

    page.reload()
    expect(page.get_by_text("UTF-8 covers")).to_be_visible()
    expect(page.locator("html")).to_have_css("font-size", "21px")
    assert carried(copy_link(page)) == {
        "model": "ag-news-bag-of-words",
        "encoding": "Bytes",
        "backward": "false",
        "length": carried(page.url)["length"],
        "text": "my secret cup final",
    }
    page.get_by_label("Text", exact=True).press("!")
    page.wait_for_url("**/encoding")  # the link in the address bar had gone stale

    go(page, "Playground")
    expect(page.get_by_text("What speaks for World?")).to_be_visible()
    expect(page.get_by_test_id("saliency")).to_contain_text("my secret cup final")


def test_a_link_shows_the_same_picture_and_carries_nothing_else(page):
    page.goto("/data?text=secret&method=occlusion&data_set=keyword&kernel=x")
    page.get_by_role("tab", name="Example rows").click()
    expect(page.locator(".cc-rows")).to_be_visible()
    link = copy_link(page)
    assert carried(link) == {"data_set": "keyword", "data": "Example rows"}
    rows = page.locator(".cc-rows").inner_text()

    choose(page, "Data set", "cldr")
    page.goto(link)  # a link that is opened beats what the tab has kept
    expect(menu(page, "Data set")).to_have_value("keyword")
    expect(page.locator(".cc-rows")).to_have_text(rows, use_inner_text=True)
