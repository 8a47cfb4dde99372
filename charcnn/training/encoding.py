"""Which encoder a run gets: what it names, else what its architecture and its data call for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from charcnn.data.dataset import Dataset
from charcnn.errors import UserError, choose
from charcnn.models.presets import full_options, preset
from charcnn.text import centroids, choice
from charcnn.text.encoders import Encoder
from charcnn.text.ngrams import Ngrams
from charcnn.text.words import Words
from charcnn.training.run import Run

USUAL_LENGTH = 1014
MAX_LENGTH = 20_000
MAX_WEIGHTS = 2**25  # of an n-gram table, which has one for each id and class


def check(run: Run) -> None:
    """Refuse settings that cannot work, before any data is loaded."""
    if run.encoding is not None:
        choose(f"{run.arch} encoding", run.encoding, dict.fromkeys(preset(run.arch).encodings))
    if run.length is not None and not (type(run.length) is int and 1 <= run.length <= MAX_LENGTH):
        raise UserError(f"The length must be a whole number from 1 to {MAX_LENGTH:,}.")
    if run.min_count is not None and not (type(run.min_count) is int and run.min_count >= 1):
        raise UserError("The minimum count must be a whole number of at least 1.")
    if run.vectors is not None and not preset(run.arch).vectors:
        raise UserError(f"{run.arch} uses no word vectors; choose bag-of-centroids or give none.")


def start(run: Run, data: Dataset, lower: bool) -> Encoder:
    """The run's encoder, with a vocabulary only if that does not come from the training texts."""
    chosen, about = preset(run.arch), data.about
    encoding = run.encoding
    # The alphabet drops accents and long texts' beginnings, so users' own data gets it on request.
    as_in_paper = chosen.encodings[0] == "alphabet" and (
        about["catalogue"] or run.recipe == "paper"
    )
    if encoding is None and about["catalogue"] and about["name"] == "sogou":
        encoding = "pinyin"  # its files are in Pinyin already, but its users will type Hanzi
    if encoding is None and as_in_paper and run.min_count is None:
        encoding = choice.paper_encoding(data.train.texts)
    encoding = encoding or next(name for name in chosen.encodings if name != "alphabet")

    limits = about.get("paper_length", {})  # English sets have one, for characters and bytes alike
    length = run.length or chosen.length or limits.get(encoding, limits.get("characters"))
    length = length or USUAL_LENGTH
    if encoding == "alphabet" or (encoding == "pinyin" and as_in_paper and run.min_count is None):
        return choice.alphabet_encoder(length, encoding == "pinyin", bool(run.social))
    social = about.get("social", False) if run.social is None else run.social
    settings: dict[str, Any] = {"length": length, "lower": lower, "social": social} | chosen.encoder
    if "buckets" in settings:
        options = full_options(run.arch, run.options)
        if longest := options.get("longest"):
            settings["orders"] = sorted({round(1 + (longest - 1) * i / 5) for i in range(6)})
        wanted = options.get("buckets", settings["buckets"])
        settings["buckets"] = min(wanted, MAX_WEIGHTS // len(data.labels))
    encoder = choice.learnt_encoder(encoding, **settings)
    if chosen.vectors:
        return replace(encoder, vocabulary=centroids.clusters(run.vectors))
    return encoder


def finish(encoder: Encoder, run: Run, prepared: Sequence[str]) -> Encoder:
    """The encoder with its vocabulary, learnt from the prepared training texts if need be."""
    if encoder.vocabulary:
        if run.min_count is not None:
            raise UserError("This run's vocabulary is fixed, so leave the minimum count unset.")
        sample = prepared[:: len(prepared) // choice.SAMPLE + 1]
        if not encoder.sees(sample, encoder.units(sample)).any():
            raise UserError(
                "This run's fixed vocabulary can see none of these texts; "
                "choose an architecture or an encoding that learns its own."
            )
        return encoder
    min_count = run.min_count or _usual_min_count(encoder, run)
    encoder = encoder.fit(prepared, min_count)
    if isinstance(encoder, Ngrams) and not preset(run.arch).fitter and "longest" not in run.options:
        encoder = encoder.without_rare_orders(prepared)  # a baseline chooses its orders on dev
    if not "".join(encoder.vocabulary).strip():
        unit = "word" if isinstance(encoder, Words) else "character"
        raise UserError(
            f"No {unit} occurs {min_count} or more times in the training texts; "
            "lower the minimum count or add rows."
        )
    return encoder


def _usual_min_count(encoder: Encoder, run: Run) -> int:
    if encoder.kind != Encoder.kind:
        return 1
    return 10 if run.recipe == "paper" else 2  # a character seen once is better left blank
