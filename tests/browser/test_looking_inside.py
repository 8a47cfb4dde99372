import re

from playwright.sync_api import expect

from tests.browser.pages import choose, copy_link, settle


def click_bar(page, key, trace, bar):
    """Press the mouse on a bar, as a visitor does. Plotly's drag layer lies over the bars."""
    target = page.locator(f".st-key-{key} .trace.bars").nth(trace).locator(".point").nth(bar)
    settle(page)
    target.scroll_into_view_if_needed()
    target.hover(force=True)
    expect(page.locator(f".st-key-{key} .hovertext")).to_be_visible()
    target.click(force=True)


def test_a_character_and_its_column_light_each_other(page):
    page.goto("/encoding?text=Go 42")
    braille = page.get_by_test_id("braille")
    expect(braille.locator("i.cc-sign")).to_have_count(2)  # one capital sign, one number sign
    ones = page.locator(".st-key-encoding-picture .trace.bars").nth(1).locator(".point")
    expect(ones).to_have_count(4)
    braille.get_by_text("G").hover()
    expect(page.locator(".cc-column")).to_have_attribute("data-column", "4")  # it reads backwards
    ones.first.hover(force=True)
    expect(braille.locator(".cc-on")).to_have_text("2")


def test_a_named_tile_opens_its_kernel_which_can_be_switched_off(page):
    page.goto("/kernels?text=the cup final")
    tiles = page.locator(".cc-tiles button")
    expect(tiles).to_have_count(256)
    kernel, name = tiles.nth(5).get_attribute("value"), tiles.nth(5).locator("bdi").first
    tiles.first.press("ArrowRight")
    expect(tiles.nth(1)).to_be_focused()
    tiles.nth(5).press("Enter")
    heading = page.get_by_role("heading", name=f"Kernel {kernel}", exact=True)
    expect(heading).to_be_visible()
    best = page.get_by_test_id("matches").locator("mark").first
    expect(best).to_have_text(name.inner_text().replace("␣", " "))

    click_bar(page, "response", 0, 12)
    terms = page.get_by_test_id("sum").locator("b")
    expect(terms).to_have_text([*"p␣final", "bias", "response"])
    page.get_by_role("button", name="Switch off the top ten").click()
    expect(page.get_by_test_id("moved")).to_contain_text("With 10 kernels off")
    moved = page.get_by_test_id("moved").text_content()
    page.goto(copy_link(page))
    expect(heading).to_be_visible()
    expect(terms).to_have_text([*"p␣final", "bias", "response"])
    expect(page.get_by_test_id("moved")).to_have_text(moved)

    search = page.get_by_label("Find kernels that respond to")
    search.fill("oil")
    expect(tiles).to_have_count(24)
    expect(tiles.first).to_have_attribute("aria-pressed", "true")
    choose(page, "Model", "ag-news-gru")
    page.get_by_role("button", name="Switch to ag-news-small").click()
    expect(search).to_have_value("oil")
    expect(tiles).to_have_count(24)
    expect(page.get_by_label("Number", exact=True)).to_have_value(
        tiles.first.get_attribute("value")
    )
    search.fill("Привет")
    expect(page.locator(".cc-notice[role=status]")).to_be_visible()


def test_a_click_on_the_wall_of_weights_opens_that_kernel(page):
    page.goto("/kernels?text=the cup final&weights=true")
    plot = page.locator(".st-key-wall .js-plotly-plot")
    expect(plot.locator(".point").first).to_be_attached()
    kernel = plot.evaluate("plot => plot.data[1].customdata[35]")
    click_bar(page, "wall", 0, 35)
    heading = page.get_by_role("heading", name=f"Kernel {kernel}", exact=True)
    expect(heading).to_be_visible()
    expect(plot.locator(".bars .point path").nth(35)).to_have_css("stroke-width", "3px")

    # Plotly still holds that tile selected, and takes another click on it for unselecting.
    page.get_by_test_id("stNumberInputStepDown" if kernel else "stNumberInputStepUp").click()
    expect(heading).to_have_count(0)
    click_bar(page, "wall", 0, 35)
    expect(heading).to_be_visible()


def test_a_click_on_a_unit_lights_what_it_sees_and_lists_its_phrases(page):
    page.goto("/layers?text=the price of oil rose")
    expect(page.get_by_test_id("phrases")).to_be_visible()
    click_bar(page, "flow", 1, 6)  # the last frame of the first convolution
    expect(page.get_by_test_id("seen")).to_have_text(" oil rose")
    phrase = page.get_by_test_id("phrases").locator("mark").first
    expect(phrase).to_have_text(re.compile("^.{1,9}$"))


def test_a_click_on_a_word_lists_the_training_rows_that_hold_it(page):
    page.goto("/?model=cldr&text=Saint Pierre")
    page.get_by_test_id("saliency").locator("span").nth(2).click()
    expect(page.get_by_label("A word:")).to_have_value("Saint")
    expect(page.get_by_test_id("occurrences")).to_contain_text("French")
    expect(page.get_by_test_id("occurrences").locator("mark").first).to_have_text("Saint")
