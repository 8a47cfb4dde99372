"""An audit in plain sentences. They quote users' labels, so show them as text, not as markup."""

from collections.abc import Iterator
from typing import Any

from charcnn.data.audit import RARE
from charcnn.data.labels import listed

Report = dict[str, Any]


def findings(report: Report) -> list[str]:
    """What `audit` found, a sentence or two for each point."""
    return [*_rows(report), *_classes(report), *_copies(report), *_characters(report)]


def _rows(report: Report) -> Iterator[str]:
    columns = report["columns"]
    yield (
        f"{_count(report['rows'], 'row')} in {len(report['labels']):,} classes, with the text "
        f"from {listed(columns['text'])} and the label from {listed([columns['label']])}."
    )
    if skipped := report["skipped"]:
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in skipped.items())
        yield f"Skipped {_count(sum(skipped.values()), 'row')} ({reasons})."


def _classes(report: Report) -> Iterator[str]:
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


def _copies(report: Report) -> Iterator[str]:
    if report["loose_duplicates"]:
        yield (
            f"{_count(report['duplicates'], 'exact duplicate')}; {report['loose_duplicates']:,} "
            "when case, spacing and punctuation are ignored."
        )
    else:
        yield "No text is repeated, even when case, spacing and punctuation are ignored."
    if report["conflicts"]:
        example = report["examples"]["conflicts"][0]
        yield (
            f"{_count(report['conflicts'], 'text')} with conflicting labels, such as "
            f"{listed(example['labels'])} in rows {', '.join(map(str, example['rows']))}."
        )
    for pair, copies in report["overlap"].items():
        first, second = pair.replace("train", "training").split("-")
        if copies["loose"]:
            yield (
                f"Overlap: {_count(copies['loose'], f'{second} row')} with a copy among the "
                f"{first} rows ({copies['exact']:,} exact)."
                + " By default those copies are not trained on."
                * (first == "training")
            )
        elif first == "training":
            yield f"No {second} text has a copy among the training rows."


def _characters(report: Report) -> Iterator[str]:
    lengths, alphabet = report["lengths"], report["alphabet"]
    yield (
        f"Texts have {lengths['min']:,} to {lengths['max']:,} characters; half have at most "
        f"{lengths['median']:,}, and 95% at most {lengths['p95']:,}."
    )
    subject = "Blanks aside, the first paper's 69-character alphabet"
    if not alphabet["unseen"]:
        yield f"{subject} sees every character."
        return
    share = alphabet["unseen_share"]
    yield (
        f"{subject} cannot see {f'{share:.1%}' if share >= 0.001 else 'under 0.1%'} of the "
        f"characters, most often {listed(list(alphabet['unseen'])[:5])}."
    )
    if alphabet["invisible_rows"]:
        yield f"It sees nothing at all in {_count(alphabet['invisible_rows'], 'row')}."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
