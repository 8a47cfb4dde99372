"""A model's report as one HTML page. It has no script, and asks the network for nothing."""

from collections.abc import Iterable, Sequence

import numpy as np

from charcnn import paths
from charcnn.analysis import report as sentences
from charcnn.analysis.model_report import MIN_TEXTS, Report
from charcnn.card import Card, Scores, is_cross_validated
from charcnn.data.labels import listed
from charcnn.data.splits import FOLDS
from charcnn.figures import confusion
from charcnn.figures.saliency import escape

MAX_MATRIX = 20  # classes; with more, the page shows those that are most confused
MAX_EXAMPLE = 500  # characters


def document(report: Report) -> bytes:
    card, scores = report.card, report.card["metrics"]["test"]
    sections = {
        "How good it is": _score(report, scores),
        "The data": _data(card),
        "How the score was got": _method(card),
        "Each class": _classes(scores),
        "Confusion matrix": _matrix(scores),
        "What each class responds to": _words(report),
    }
    if report.examples is not None:
        rows = report.examples.assign(Text=report.examples.Text.str[:MAX_EXAMPLE])
        sections["Examples"] = _table(list(rows), rows.to_numpy(), "texts")
    body = "\n".join(f"<h2>{title}</h2>\n{html}" for title, html in sections.items())
    style = (paths.ASSETS / "web" / "report.css").read_text(encoding="utf-8")
    about = f"A text classifier with {len(card['labels']):,} classes, made with charcnn."
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        f"<title>{escape(card['name'])}</title>\n<style>{style}</style>\n"
        f"<h1>{escape(card['name'])}</h1>\n{_paragraph(about)}\n{body}\n</html>\n"
    ).encode()


def _score(report: Report, scores: Scores) -> str:
    bars = [_bar("This model", scores["accuracy"], scores["interval"])]
    _, *notes = sentences.on_scores(scores, "scored rows")
    if baseline := report.baseline:
        bars.append(_bar("Baseline: a bag of words", baseline.accuracy, baseline.interval))
        notes.append(
            "The bag of words is an untuned linear SVM on TF-IDF, which had "
            f"{baseline.rows:,} of the training rows and was scored like the model."
        )
    else:
        notes.append("The model's rows were not at hand, so no other baseline could be fitted.")
    bars.append(_bar("Baseline: always the largest class", scores["largest_class"]))
    lead = f"Accuracy on {scores['rows']:,} rows, with 95% intervals."
    return f'{_paragraph(lead)}<div class="bars">{"".join(bars)}</div>{_paragraph(*notes)}'


def _bar(name: str, accuracy: float, interval: Sequence[float] = ()) -> str:
    spread = " to ".join(f"{end:.1%}" for end in interval)
    figure = f"<b>{accuracy:.1%}</b> <small>{spread}</small>"
    return f'<div style="--share:{accuracy:.1%}"><span>{name}</span><span>{figure}</span></div>'


def _data(card: Card) -> str:
    data, rows = card["data"], card["data"]["rows"]
    borrowed = data.get("cross_validated", ())  # these splits are the training rows again
    own = [split for split in ("train", "dev", "test") if split not in borrowed]
    facts = {
        "Name": f"{data['name']}: {data['description']}",
        "Rows": ", ".join(f"{rows[split]:,} {split}" for split in own),
        "Text from": listed(data["columns"]["text"]),
        "Label from": listed([data["columns"]["label"]]),
        "Rows skipped": ", ".join(f"{n:,} ({reason})" for reason, n in data["skipped"].items()),
        "Near copies left out of training": f"{data['dropped']:,}" if data["dropped"] else "",
        "Credit": data["credit"],
        "Terms": data["terms"],
    }
    items = (f"<dt>{name}</dt><dd>{escape(fact)}</dd>" for name, fact in facts.items() if fact)
    return f"<dl>{''.join(items)}</dl>"


def _method(card: Card) -> str:
    training = card["training"]
    method = "The score is of test rows that it was neither trained nor tuned on."
    if is_cross_validated(card):
        method = (
            f"There were too few rows to set some aside, so the score is of {FOLDS}-fold "
            "cross-validation: each row was labelled by a model fitted without it. The final "
            "model then learnt from all of them."
        )
    if "--keep-overlap" in training["command"]:
        method += " Copies of those rows were allowed in training, which flatters the score."
    return _paragraph(
        f"The architecture is {card['arch']}, with {card['parameters']:,} weights, trained in "
        f"{training['seconds']:,.0f} s ({training['hardware']}).",
        method,
        "The interval is Wilson's. It covers the luck of which rows were scored, and not texts "
        "that are unlike them.",
    )


def _classes(scores: Scores) -> str:
    rows = [
        [
            label,
            f"{own['rows']:,}",
            *(f"{x:.1%}" for x in (own["precision"], own["recall"], own["f1"])),
        ]
        for label, own in scores["per_class"].items()
    ]
    return _paragraph(
        "Precision is how often the model is right when it names a class. Recall is the share of "
        "the class that it finds. F1 is their harmonic mean."
    ) + _table(["Class", "Rows", "Precision", "Recall", "F1"], rows, "figures")


def _matrix(scores: Scores) -> str:
    matrix, labels = np.array(scores["confusion"]), scores["labels"]
    shown = confusion.most_confused(matrix, MAX_MATRIX)
    # The square root lets a few mistakes show beside hundreds of right answers.
    ink = confusion.INK * np.sqrt(matrix / matrix.sum(axis=1, keepdims=True).clip(min=1))
    lines = ["<td></td>" + "".join(f"<th><bdi>{escape(labels[x])}</bdi></th>" for x in shown)]
    for y in shown:
        cells = (
            f'<td class="{"right" if x == y else "wrong"}" style="--ink:{ink[y, x]:.2f}">'
            f"{matrix[y, x]:,}</td>"
            for x in shown
        )
        lines.append(f"<th><bdi>{escape(labels[y])}</bdi></th>{''.join(cells)}")
    notes = ["Each row is a true class and each column the model's answer. Mistakes are orange."]
    if len(shown) < len(labels):
        notes.append(f"These are the {len(shown)} most confused of {len(labels):,} classes.")
    return _paragraph(*notes) + _rows(lines, "matrix upright" if len(shown) > 6 else "matrix")


def _words(report: Report) -> str:
    source = "everyday English words"
    if report.own_words:
        source = f"words in at least {MIN_TEXTS} training texts, or everyday ones if those are few"
    rows = [[label, ", ".join(words) or "(none)"] for label, words in report.words.items()]
    lead = (
        f"The words that, read alone, make each class likeliest. They were sought among {source}."
    )
    return _paragraph(lead) + _table(["Class", "Words"], rows, "texts")


def _paragraph(*lines: str) -> str:
    return f"<p>{escape(' '.join(lines))}</p>"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], kind: str) -> str:
    lines = ["".join(f"<td><bdi>{escape(cell)}</bdi></td>" for cell in row) for row in rows]
    return _rows(["".join(f"<th>{name}</th>" for name in header), *lines], kind)


def _rows(lines: Iterable[str], kind: str) -> str:
    rows = "\n".join(f"<tr>{line}</tr>" for line in lines)
    return f'<div class="wide"><table class="{kind}">\n{rows}\n</table></div>'
