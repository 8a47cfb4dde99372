"""Every architecture, saliency method, command and page, on small and large inputs.

Run `python -m benchmarks.wide [models] [commands] [pages]` on an idle machine.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice

import pandas as pd
import psutil
import torch
from playwright.sync_api import Page, expect

import charcnn
from benchmarks.serving import chromium, link_to, serve
from benchmarks.timing import header, milliseconds, news, row, seconds
from charcnn import paths, registry
from charcnn.classifier import Classifier
from charcnn.data.load import load_split
from charcnn.models.presets import PRESETS
from charcnn.saliency import METHODS
from charcnn.text import thesaurus

LENGTHS = (10, 250, 1000, 100_000)
ROWS = (100, 10_000, 1_000_000)
PAGES = ("Encoding", "Kernels", "Layers", "Evaluation", "Compare", "Data", "Lessons")


def models() -> None:
    """Architectures that are not bundled train for one epoch on 400 stories, at default sizes."""
    torch.set_num_threads(1)  # as in the app
    essay, few = " ".join(news()), load_split("ag-news").rows.head(400)
    bundled = {registry.read_card(f)["arch"]: f for f in registry.BUNDLED.glob("ag-news-*")}
    header("Milliseconds, by characters", *(f"{n:,}" for n in LENGTHS))
    for arch in PRESETS:
        if PRESETS[arch].vectors:  # it needs a word2vec file, and is the bag of words' network
            continue
        model = (
            charcnn.load(bundled[arch])
            if arch in bundled
            else charcnn.train(few, False, arch=arch, epochs=1)
        )
        jobs: dict[str, Callable[[str], object]] = {"predict": partial(_predict, model)}
        jobs |= {method: partial(model.explain, method=method) for method in METHODS}
        for name, job in jobs.items():
            job("warm up")
            row(
                f"{arch}, {name}",
                *milliseconds([seconds(partial(job, essay[:n]), 1) for n in LENGTHS]),
            )
    hanzi, chinese = (
        "，".join(load_split("chinese-headlines").texts) * 2,
        charcnn.load("chinese-news"),
    )
    synonyms = thesaurus.load("auto")
    chinese.explain("你好")
    row(
        "Pinyin, explain",
        *milliseconds([seconds(partial(chinese.explain, hanzi[:n]), 1) for n in LENGTHS]),
    )
    row(
        "Thesaurus",
        *milliseconds([seconds(partial(synonyms.variants, essay[:n], 1, 0)) for n in LENGTHS]),
    )


def _predict(model: Classifier, text: str) -> None:
    model.predict([text])


def _command(*words: str) -> str:
    """Its wall time and peak memory."""
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "charcnn", *words]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    assert process.returncode == 0, words
    return f"{time.perf_counter() - started:.2f} s, {peak / 1e9:.1f} GB"


def commands() -> None:
    header("Command", "Time and memory")
    for words in (
        ["--help"],
        ["models"],
        ["predict", "ag-news-small", "Oil"],
        ["explain", "ag-news-small", "Oil"],
    ):
        row(words[0], _command(*words))
    split, files = load_split("ag-news"), []
    for rows in ROWS:  # 60 characters from each story, made distinct by a number
        pairs = enumerate(islice(cycle(zip(split.labels, split.texts, strict=True)), rows))
        table = pd.DataFrame(
            [(label, f"{text[i // 7600 :][:60]} {i}") for i, (label, text) in pairs]
        )
        files.append(str(paths.home() / f"{rows}.csv"))
        table.to_csv(files[-1], header=["label", "text"], index=False)
    header("Command, by rows", *(f"{rows:,}" for rows in ROWS))
    row("audit", *(_command("audit", file) for file in files))
    row(
        "predict --file",
        *(_command("predict", "ag-news-ngram-convnet", "--file", f) for f in files),
    )
    row("evaluate", *(_command("evaluate", "ag-news-ngram-convnet", file) for file in files))
    row("train", *(_command("train", file) for file in files))


def _open(page: Page, name: str) -> None:
    link_to(page, name).click()
    expect(page).to_have_title(f"{name} · charcnn", timeout=60_000)
    idle = page.get_by_test_id("stApp")
    expect(idle).to_have_attribute("data-test-script-state", "notRunning", timeout=60_000)


def pages() -> None:
    essay = " ".join(news())
    with chromium() as browser:
        page, started = browser.new_page(), time.perf_counter()
        with serve(paths.APP_ROOT / "app.py", paths.home()) as app:
            page.goto(app.url)
            view = page.get_by_test_id("saliency")
            view.wait_for()
            taken = time.perf_counter() - started
            server = next(p for p in psutil.Process().children() if "streamlit" in p.cmdline())
            memory = server.memory_info().rss / 1e9
            print(f"\nLaunch to first explanation: {taken:.1f} s, {memory:.2f} GB")
            times: dict[str, list[float]] = {name: [] for name in PAGES}
            for length in (30, *LENGTHS):  # the first round warms the app
                page.get_by_role("link", name="Playground", exact=True).first.click()
                view.wait_for()
                page.get_by_label("Text", exact=True).fill(essay[:length])
                expect(view).to_have_text(essay[:length], timeout=60_000)
                for name in PAGES:
                    times[name].append(seconds(partial(_open, page, name), 1))
    header("Page, milliseconds by characters", *(f"{n:,}" for n in LENGTHS))
    for name, measured in times.items():
        row(name, *milliseconds(measured[1:]))


if __name__ == "__main__":
    parts = {"models": models, "commands": commands, "pages": pages}
    for part in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as home:
            os.environ["CHARCNN_HOME"] = home
            parts[part]()
