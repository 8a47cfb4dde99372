"""Make the README's pictures from the real app: `python -m benchmarks.screenshots`."""

import tempfile
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.serving import chromium, serve
from charcnn import paths

PAGES = {"playground": "", "encoding": "encoding", "kernels": "kernels", "evaluation": "evaluation"}
SETTLE = 2500  # milliseconds for Plotly to finish drawing


def main() -> None:
    pictures = paths.APP_ROOT / "docs" / "pictures"
    with (
        tempfile.TemporaryDirectory() as folder,
        serve(paths.APP_ROOT / "app.py", Path(folder)) as app,
        chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        for name, address in PAGES.items():
            page.goto(f"{app.url}/{address}")
            expect(page.get_by_role("heading", level=1).first).to_be_visible(timeout=60_000)
            page.locator('[data-test-script-state="notRunning"]').wait_for()
            page.wait_for_timeout(SETTLE)
            page.screenshot(path=pictures / f"{name}.png")


if __name__ == "__main__":
    main()
