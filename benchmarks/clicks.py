"""Time a click in Chromium, until all that it changes has been drawn.

Run `python -m benchmarks.clicks` on an idle machine, with AG News under CHARCNN_DATA.
"""

import os
import statistics
import sys
import tempfile
from collections.abc import Iterable, Iterator
from itertools import permutations
from pathlib import Path

import psutil
from playwright.sync_api import Locator, Page

from benchmarks.serving import chromium, link_to, serve_command
from benchmarks.timing import header, news, row
from charcnn import paths

# The page does the timing: from the button coming up to the frame after its last change.
# The text that a table keeps for screen readers is not drawn, and follows later.
STOPWATCH = """() => {
  window.taken = new Promise(done => addEventListener("pointerup", click => {
    let last = performance.now();
    const watcher = new MutationObserver(changes => {
      if (changes.some(({target}) => !target.parentElement?.closest(".dvn-underlay")))
        requestAnimationFrame(() => setTimeout(() => (last = performance.now())));
    });
    const everything = {subtree: true, childList: true, characterData: true};
    watcher.observe(document.querySelector('[data-testid="stMain"]'), everything);
    const look = setInterval(() => {
      const idle = document.querySelector('[data-test-script-state="notRunning"]');
      if (!idle || performance.now() - last < 600) return;
      watcher.disconnect(), clearInterval(look), done(last - click.timeStamp);
    }, 100);
  }, {once: true, capture: true}));
}"""
Click = tuple[Locator, float, float]  # a place in an element, as shares of its width and height


def link(page: Page, name: str) -> Click:
    return link_to(page, name), 0.5, 0.5


def click(page: Page, target: Locator, x: float, y: float) -> tuple[float, float, float]:
    """Milliseconds until it is drawn, and of CPU time in the server and in the page's thread."""
    server = next(p for p in psutil.Process().children() if "--server.port" in p.cmdline())
    box, tools = target.bounding_box(), page.context.new_cdp_session(page)
    assert box
    page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
    page.wait_for_timeout(200)
    page.evaluate(STOPWATCH)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})
    before = sum(server.cpu_times()[:2])
    page.mouse.down()
    page.mouse.up()
    drawn = page.evaluate("window.taken")
    spent = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
    tools.detach()
    return drawn, 1000 * (sum(server.cpu_times()[:2]) - before), 1000 * spent["TaskDuration"]


def report(page: Page, name: str, clicks: Iterable[Click]) -> None:
    columns = zip(*(click(page, *one) for one in clicks), strict=True)
    row(name, *(f"{statistics.median(column):.0f}" for column in columns))


def visits(page: Page, name: str, texts: list[str]) -> Iterator[Click]:
    """Open a page from the Playground, each time with a text that it has not seen."""
    for text in texts:
        click(page, *link(page, "Playground"))
        page.get_by_label("Text", exact=True).fill(text)
        page.get_by_test_id("saliency").filter(has_text=text[:30]).wait_for()
        yield link(page, name)


def measure(page: Page) -> None:
    plot, stories = page.locator(".nsewdrag").first, news()
    header("Click, median milliseconds", "Until drawn", "Server's CPU", "Page's CPU")
    click(page, *link(page, "Kernels"))
    tiles = page.locator(".cc-tiles button")
    report(page, "Another kernel", [(tiles.nth(i + 1), 0.5, 0.5) for i in range(12)])
    click(page, *link(page, "Evaluation"))
    page.get_by_role("button", name="errors").wait_for(timeout=120_000)
    cells = [(plot, (x + 0.5) / 4, (y + 0.5) / 4) for x, y in permutations(range(4), 2)]
    report(page, "Another confusion cell", cells)
    for name, length in ("Kernels", 60), ("Compare", 1000), ("Compare", 100_000):
        texts = [" ".join(stories[i:])[:length] for i in range(6)]
        click(page, *next(visits(page, name, texts[:1])))  # to warm it
        report(page, f"Opening {name}, {length:,} characters", visits(page, name, texts[1:]))


def main() -> None:
    # A served app gets none of the user's data, but here it needs the rows.
    data = str(Path(os.environ["CHARCNN_DATA"]).resolve())
    start = f"import os, streamlit.web.cli as c; os.environ['CHARCNN_DATA'] = {data!r}; c.main()"
    command = [sys.executable, "-c", start, "run", str(paths.APP_ROOT / "app.py")]
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        serve_command(command, Path(folder)) as app,
        chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.goto(app.url)
        page.get_by_test_id("saliency").wait_for(timeout=120_000)
        measure(page)


if __name__ == "__main__":
    main()
