"""Make the README's pictures from the real app: `python -m benchmarks.screenshots`."""

import io
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, expect

from benchmarks.serving import chromium, serve
from charcnn import paths

PICTURES = paths.APP_ROOT / "docs" / "pictures"
PAGES = {
    "playground": "",
    "encoding": "encoding",
    "kernels": "kernels",
    "evaluation": "evaluation?model=cldr",
}
SETTLE = 2500  # milliseconds for Plotly to finish drawing
PHRASES = ["A late goal wins", " Microsoft a new software deal"]
KEY, REST = 110, 1600  # milliseconds that the animation shows a key, and a finished phrase
MAX_BYTES = 1_000_000


def open_page(page: Page, address: str) -> None:
    page.goto(address)
    expect(page.get_by_role("heading", level=1).first).to_be_visible(timeout=60_000)
    for _ in range(2):  # a page may run again when it has its rows
        page.locator('[data-test-script-state="notRunning"]').wait_for(timeout=120_000)
        page.wait_for_timeout(SETTLE)


def animate_typing(page: Page, file: Path) -> None:
    """One frame for each key, taken once its answer is on the screen."""
    box, frames, durations = page.get_by_label("Text", exact=True), [], []
    box.fill("".join(PHRASES))
    answered = page.locator('.cc-answer[aria-busy="false"]')
    answered.wait_for()
    area = page.locator(".cc-box").bounding_box()  # at its largest
    assert area
    area = {
        "x": area["x"] - 8,
        "y": area["y"],
        "width": area["width"] + 16,
        "height": area["height"] + 8,
    }
    box.fill("")
    for phrase in PHRASES:
        for key in phrase:
            box.press_sequentially(key)
            answered.wait_for()
            frames.append(Image.open(io.BytesIO(page.screenshot(clip=area))).convert("RGB"))
        durations += [KEY] * (len(phrase) - 1) + [REST]
    # With one palette for all frames, each stores only what has changed.
    palette = frames[-1].quantize(128, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(file, save_all=True, append_images=rest, duration=durations, loop=0)
    if file.stat().st_size >= MAX_BYTES:
        raise SystemExit(f"{file.name} is over {MAX_BYTES:,} bytes; type less.")


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        serve(paths.APP_ROOT / "app.py", Path(folder)) as app,
        chromium("--disable-gpu") as browser,
    ):
        for name, address in PAGES.items():
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            open_page(page, f"{app.url}/{address}")
            if name == "playground":
                animate_typing(page, PICTURES / "typing.gif")
            else:
                page.screenshot(path=PICTURES / f"{name}.png")
            page.close()


if __name__ == "__main__":
    main()
