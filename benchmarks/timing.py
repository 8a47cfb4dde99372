"""What the benchmarks share: a stopwatch, real text and Markdown output."""

import random
import statistics
import time
from collections.abc import Callable, Sequence

from charcnn.data.load import load_split


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median time of some calls."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def news() -> list[str]:
    """AG News test stories, in a fixed random order."""
    texts = load_split("ag-news").texts
    return random.Random(0).sample(texts, len(texts))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: object) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def milliseconds(times: Sequence[float]) -> list[str]:
    return [f"{1000 * t:,.{int(t < 0.01)}f}" for t in times]
