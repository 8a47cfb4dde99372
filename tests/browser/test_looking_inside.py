from playwright.sync_api import expect


def click_bar(page, key, trace, bar):
    """Press the mouse on a bar, as a visitor does. Plotly's drag layer lies over the bars."""
    target = page.locator(f".st-key-{key} .trace.bars").nth(trace).locator(".point").nth(bar)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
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


def test_a_click_on_the_wall_opens_that_kernel(page):
    page.goto("/kernels?text=the cup final")
    expect(page.get_by_test_id("matches").locator("mark")).to_have_count(8)
    plot = page.locator(".st-key-wall .js-plotly-plot")
    expect(plot.locator(".point").first).to_be_attached()
    for tile in (10, 35):
        kernel = plot.evaluate(f"plot => plot.data[1].customdata[{tile}]")
        click_bar(page, "wall", 0, tile)
        heading = page.get_by_role("heading", name=f"Kernel {kernel}", exact=True)
        expect(heading).to_be_visible()
    expect(plot.locator(".bars .point path").nth(35)).to_have_css("stroke-width", "3px")
    expect(plot.locator(".bars .point path").nth(10)).to_have_css("stroke-width", "0px")

    # Plotly still holds that tile selected, and takes another click on it for unselecting.
    page.get_by_test_id("stNumberInputStepDown" if kernel else "stNumberInputStepUp").click()
    expect(heading).to_have_count(0)
    click_bar(page, "wall", 0, 35)
    expect(heading).to_be_visible()

    click_bar(page, "response", 0, 12)
    expect(page.get_by_test_id("sum").locator("b")).to_have_text([*"p␣final", "bias", "response"])
    page.get_by_label("Find kernels that respond to").fill("oil")
    expect(plot.locator(".trace.bars .point")).to_have_count(24)


def test_a_click_on_a_unit_lights_what_it_sees(page):
    page.goto("/layers?text=the price of oil rose")
    expect(page.get_by_text("How far a unit can see")).to_be_visible()
    click_bar(page, "flow", 1, 6)  # the last frame of the first convolution
    expect(page.get_by_test_id("seen")).to_have_text(" oil rose")
