"""What to know about a data set before trusting a score on it.

Zhang and LeCun's cover note admits that their data had duplicates and train/test overlap.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from charcnn.data.copies import exact_keys, loose_keys, near_keys
from charcnn.data.labels import class_names, counted, label_key, learnable_classes, listed, respell
from charcnn.data.layout import Reading
from charcnn.data.sources import Data, read_source
from charcnn.text.encoders import ALPHABET, count_characters

RARE = 20  # a class with fewer rows gets at most two test rows
EXAMPLES = 5
KEYS = {"exact": exact_keys, "loose": loose_keys, "near": near_keys}
Report = dict[str, Any]


def audit(data: Data, test: Data | None = None, **options: Any) -> Report:
    """JSON-ready figures on the training rows as given, before any is held out or dropped.

    The options are the fields of `Reading`.
    """
    source = read_source(data, test, Reading(**options))
    train, columns = source.parts["train"].split, source.parts["train"].columns
    names = learnable_classes(train.labels, columns.label)
    labels = respell(train.labels, names, "The data", "the data")
    counts = Counter(labels)
    keys = {
        name: pd.DataFrame({kind: keys_of(part.split.texts) for kind, keys_of in KEYS.items()})
        for name, part in source.parts.items()
    }
    rows = keys["train"].assign(label=pd.Categorical(labels, names), row=train.rows.index)
    shared = _overlap(keys)
    known = set(map(label_key, names))
    elsewhere = (name for part in source.parts.values() for name in class_names(part.split.labels))
    return {
        "name": source.name,
        "summary": source.summary(names),
        "rows": len(train),
        "splits": {name: len(part.split) for name, part in source.parts.items()},
        "columns": columns._asdict(),
        "skipped": source.skipped,
        "labels": {name: counts[name] for name in names},
        "unknown_labels": sorted({name for name in elsewhere if label_key(name) not in known}),
        "balance": _balance(counts),
        **_copies(rows, train.texts),
        "overlap": {pair: {"exact": n["exact"], "loose": n["loose"]} for pair, n in shared.items()},
        "near_overlap": {pair: n["near"] for pair, n in shared.items()},
        "lengths": _lengths(train.texts),
        "alphabet": _alphabet(train.texts),
    }


def _balance(counts: Counter[str]) -> dict[str, Any]:
    ranked = counts.most_common()
    (largest, most), (smallest, fewest) = ranked[0], ranked[-1]
    return {
        "largest": largest,
        "largest_share": most / counts.total(),
        "smallest": smallest,
        "ratio": most / fewest,
        "rare": [name for name, count in ranked if count < RARE],
    }


def _copies(rows: pd.DataFrame, texts: list[str]) -> dict[str, Any]:
    """Surplus copies, and texts whose copies disagree about the label."""
    repeated = rows[rows.duplicated("loose", keep=False)]
    conflicting = repeated[repeated.groupby("loose")["label"].transform("nunique") > 1]

    def examples(among: pd.DataFrame) -> list[dict[str, Any]]:
        commonest = among["loose"].value_counts(sort=False).nlargest(EXAMPLES).index
        groups = (among[among["loose"] == key] for key in commonest)
        return [
            {
                "text": texts[group.index[0]][:200],
                "copies": len(group),
                "rows": group["row"].head(10).tolist(),
                "labels": group["label"].unique().tolist(),
            }
            for group in groups
        ]

    return {
        "duplicates": int(repeated.duplicated("exact").sum()),
        "loose_duplicates": int(repeated.duplicated("loose").sum()),
        "near_duplicates": int(rows.duplicated("near").sum()),
        "conflicts": int(conflicting["loose"].nunique()),
        "examples": {"duplicates": examples(repeated), "conflicts": examples(conflicting)},
    }


def _overlap(keys: dict[str, pd.DataFrame]) -> dict[str, dict[str, int]]:
    """For "train-test", the number of test rows with a copy among the training rows; and so on."""
    return {
        f"{a}-{b}": {kind: int(keys[b][kind].isin(keys[a][kind]).sum()) for kind in keys[a]}
        for a, b in (("train", "dev"), ("train", "test"), ("dev", "test"))
        if a in keys and b in keys
    }


def _lengths(texts: list[str]) -> dict[str, Any]:
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    marks = np.percentile(lengths, [0, 50, 95, 99, 100], method="nearest").tolist()
    shortest, median, p95, p99, longest = marks
    # One essay must not squeeze all else into the first bar: the last bar takes all that is longer.
    width = p99 // 30 + 1
    counts = np.bincount(np.minimum(lengths, p99) // width)
    edges = np.arange(len(counts) + 1) * width
    return {
        "min": shortest,
        "median": median,
        "mean": float(lengths.mean()),
        "p95": p95,
        "max": longest,
        "histogram": {"edges": edges.tolist(), "counts": counts.tolist()},
    }


def _alphabet(texts: list[str]) -> dict[str, Any]:
    """How much Zhang and LeCun's alphabet misses. It ignores blanks on purpose."""
    counts = count_characters(texts)
    blanks = sum(count for char, count in counts.items() if char.isspace())
    unseen = Counter(
        {c: counts[c] for c in sorted(counts) if not (c.isspace() or c.lower() in ALPHABET)}
    )
    visible = re.compile(f"[{re.escape(ALPHABET.strip())}]", re.IGNORECASE | re.ASCII)
    return {
        "unseen_share": unseen.total() / max(counts.total() - blanks, 1),
        "blank_share": blanks / counts.total(),
        "unseen": dict(unseen.most_common(20)),
        "invisible_rows": sum(visible.search(text) is None for text in texts),
    }


def findings(report: Report) -> list[str]:
    """What `audit` found, a sentence or two for each point."""
    return [
        f"{counted(report['rows'], 'row')} in {len(report['labels']):,} classes.",
        report["summary"],
        *_about_classes(report),
        *_about_copies(report),
        *_about_characters(report),
    ]


def _about_classes(report: Report) -> Iterator[str]:
    balance = report["balance"]
    largest, smallest = listed([balance["largest"]]), listed([balance["smallest"]])
    guess = f"always guessing {largest} scores {balance['largest_share']:.1%}."
    if balance["ratio"] < 1.5:
        yield f"The classes are balanced: {guess}"
    else:
        yield f"{largest} has {balance['ratio']:,.1f} times as many rows as {smallest}: {guess}"
    if balance["rare"]:
        yield f"Too few rows to judge well (under {RARE}): {listed(balance['rare'])}."
    if lone := [name for name, count in report["labels"].items() if count == 1]:
        yield f"Used only once, so perhaps mistyped: {listed(lone)}."
    if report["unknown_labels"]:
        yield (
            f"No training row is labelled {listed(report['unknown_labels'])}: "
            "remove or relabel those dev or test rows before training."
        )


def _about_copies(report: Report) -> Iterator[str]:
    if report["loose_duplicates"]:
        yield (
            f"{counted(report['duplicates'], 'exact duplicate')}; {report['loose_duplicates']:,} "
            "when case, spacing and punctuation are ignored."
        )
    else:
        yield "No text is repeated, even when case, spacing and punctuation are ignored."
    if near := report["near_duplicates"] - report["loose_duplicates"]:
        yield (
            f"{counted(near, 'row')} with the text of an earlier one but for a link, a handle or a "
            "number."
        )
    if report["conflicts"]:
        example = report["examples"]["conflicts"][0]
        yield (
            f"{counted(report['conflicts'], 'text')} with conflicting labels, such as "
            f"{listed(example['labels'])} in rows {', '.join(map(str, example['rows']))}."
        )
    for pair, copies in report["overlap"].items():
        first, second = pair.replace("train", "training").split("-")
        if near := report["near_overlap"][pair]:
            dropped = " By default those copies are not trained on." if first == "training" else ""
            yield (
                f"Overlap: {counted(near, f'{second} row')} with a near copy among the "
                f"{first} rows ({copies['exact']:,} exact).{dropped}"
            )
        elif first == "training":
            yield f"No {second} text has a copy among the training rows."


def _about_characters(report: Report) -> Iterator[str]:
    lengths, alphabet = report["lengths"], report["alphabet"]
    yield (
        f"Texts have {lengths['min']:,} to {lengths['max']:,} characters; half have at most "
        f"{lengths['median']:,}, and 95% at most {lengths['p95']:,}."
    )
    subject = "Blanks aside, Zhang and LeCun's 69-character alphabet"
    if not alphabet["unseen"]:
        yield f"{subject} sees every character."
        return
    share = alphabet["unseen_share"]
    yield (
        f"{subject} cannot see {f'{share:.1%}' if share >= 0.001 else 'under 0.1%'} of the "
        f"characters, most often {listed(list(alphabet['unseen'])[:5])}."
    )
    if alphabet["invisible_rows"]:
        yield f"It sees nothing at all in {counted(alphabet['invisible_rows'], 'row')}."
