"""Composed input in Chromium. It is the input method's until it is committed."""

import pytest
from playwright.sync_api import expect

from tests.browser.pages import settle

# What an input method shows at each key, and what it then commits.
COMPOSED = [
    (["n", "ni", "ni h", "ni hao"], "你好"),
    (["k", "か", "かn", "かな"], "仮名"),
    (["´"], "é"),
]


def compose(page, steps):
    tools = page.context.new_cdp_session(page)
    for text in steps:
        place = {"selectionStart": len(text), "selectionEnd": len(text)}
        tools.send("Input.imeSetComposition", {"text": text, **place})
    return lambda text: tools.send("Input.insertText", {"text": text})


@pytest.mark.parametrize("address", ["/?text=a", "/encoding?text=a"])
def test_composed_input_outlasts_reruns_and_is_not_doubled(page, address):
    page.goto(address)
    box, typed = page.get_by_label("Text", exact=True), "a"
    box.press("End")

    def rerun():
        toggle = page.get_by_role("switch", name="Large type")
        large = toggle.is_checked()
        toggle.dispatch_event("click")  # the box keeps the focus
        expect(page.locator("html")).to_have_css("font-size", "16px" if large else "21px")
        settle(page)

    for steps, text in COMPOSED:
        commit = compose(page, steps)
        rerun()
        expect(box).to_have_value(typed + steps[-1])
        commit(text)
        typed += text
        expect(box).to_have_value(typed)
    shown = page.get_by_test_id("braille" if "encoding" in address else "saliency")
    expect(shown).to_have_text(typed)
