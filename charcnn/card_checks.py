"""What a card must hold. Pages and commands use a card that passes without further checks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from charcnn.data import catalogue

if TYPE_CHECKING:
    from charcnn.text.encoders import Encoder

MOST_CLASSES, LONGEST, MOST_BUCKETS, MOST_ORDERS = 1000, 20_000, 2**26, 16
MOST_ONE_HOT = 2**28  # a text's length times the vocabulary


@dataclass(frozen=True)
class Each:
    """A mapping with any keys, whose values all have one shape."""

    shape: Any


def within(low: float, high: float, *kinds: type) -> Callable[[Any], bool]:
    return lambda value: type(value) in (kinds or (int, float)) and low <= value <= high


def text(value: Any) -> bool:
    # Half of a surrogate pair is valid JSON, but cannot be printed or sent to a browser.
    return type(value) is str and value.encode(errors="replace").decode() == value


# A shape is a type, a test, [the shape of each item], or {key: shape}. "key?" may be absent.
COUNT, SHARE, AMOUNT = within(0, 10**12, int), within(0, 1), within(0, 1e30)
BAND = {"rows": COUNT, "accuracy": SHARE}
SCORES = {
    "rows": within(1, 10**12, int),
    **dict.fromkeys(["accuracy", "largest_class", "macro_f1", "macro_recall"], SHARE),
    "interval": [within(-1e-9, 1)],
    "labels": [text],
    "confusion": [[COUNT]],
    "per_class": Each({"rows": COUNT, "precision": SHARE, "recall": SHARE, "f1": SHARE}),
    "too_few": [text],
    "unseen": COUNT,
    "calibration": {"error": AMOUNT, "bins": [BAND | {"confidence": SHARE}]},
    "by_length": [BAND | {"from": COUNT}],
}
SPLITS = ("train", "dev", "test")
SHAPE = {
    "arch": text,
    "options": dict,
    "parameters": COUNT,
    "labels": [text],
    "class_shares": [SHARE],
    "calibration": {
        "lengths": [AMOUNT],
        "temperatures": [within(1e-9, 1e9)],
        "head_starts?": [within(-1e3, 1e3)],
    },
    "encoder": {
        "kind": text,
        "length": within(1, LONGEST, int),
        **dict.fromkeys(["backward", "lower", "social", "pinyin"], bool),
        "orders?": [within(1, MOST_ORDERS, int)],
        "buckets?": within(1, MOST_BUCKETS, int),
    },
    "data": {
        **dict.fromkeys(["name", "description", "credit", "terms", "hash"], text),
        **dict.fromkeys(["catalogue", "sample", "social?"], bool),
        "rows": dict.fromkeys(SPLITS, COUNT),
        "split_hashes": dict.fromkeys(SPLITS, text),
        "columns": {"text": [text], "label": text},
        "dropped": COUNT,
        **dict.fromkeys(["skipped", "full_rows?", "paper_length?"], Each(COUNT)),
    },
    "training": {
        **dict.fromkeys(["recipe", "hardware", "precision", "torch"], text),
        **dict.fromkeys(["thesaurus", "int8"], bool),
        "command": str,  # a file's name need not be valid Unicode
        "seed": COUNT,
        "seconds": AMOUNT,
        "settings": dict,
        "history": [{"epoch": COUNT, "loss": AMOUNT, "dev_accuracy": SHARE}],
        "kept_epoch?": COUNT,
        "stopped?": SHARE,
        "search?": [dict],
    },
    "metrics": dict.fromkeys(SPLITS, SCORES),
}


def fault(card: dict[str, Any]) -> str | None:
    """What is wrong with a card, if anything."""
    if where := _misfit(card, SHAPE, ""):
        return f"its card has no sound {where.lstrip('.')}"
    labels, classes, data = card["labels"], len(card["labels"]), card["data"]
    agreements = {
        "labels": 2 <= len(set(labels)) == classes <= MOST_CLASSES,
        "class_shares": len(card["class_shares"]) == classes,
        "calibration": all(len(card["calibration"][k]) == 2 for k in ("lengths", "temperatures")),
        "head_starts": len(card["calibration"].get("head_starts", labels)) == classes,
        "encoder.orders": 1 <= len(card["encoder"].get("orders", [1])) <= MOST_ORDERS,
        # A catalogue set is loaded by this name, so it must never be a path.
        "data.name": not data["catalogue"] or catalogue.find(data["name"]),
        "metrics": all(_is_about(card["metrics"][split], labels) for split in SPLITS),
    }
    wrong = [key for key, agrees in agreements.items() if not agrees]
    return f"its card has no sound {wrong[0]}" if wrong else None


def is_sound(encoder: "Encoder") -> bool:
    """Whether the vocabulary suits the kind of encoder, and a text's ids fit in memory."""
    vocabulary = encoder.vocabulary
    if not all(type(entry) is str for entry in vocabulary):
        return False
    if encoder.kind != "words" and any(len(entry) != 1 for entry in vocabulary):
        return False
    return encoder.kind != "characters" or len(vocabulary) * encoder.length <= MOST_ONE_HOT


def _is_about(scores: dict[str, Any], labels: list[str]) -> bool:
    sizes = {len(scores["confusion"]), *map(len, scores["confusion"])}
    named = scores["labels"] == labels and set(scores["per_class"]) == set(labels)
    return named and sizes == {len(labels)} and len(scores["interval"]) == 2


def _misfit(value: Any, shape: Any, where: str) -> str | None:
    """The first place at which `value` does not have this shape."""
    if isinstance(shape, dict) and type(value) is dict:
        keys = {k.rstrip("?"): k for k in shape if not k.endswith("?") or k[:-1] in value}
        found = (_misfit(value.get(key), shape[k], f"{where}.{key}") for key, k in keys.items())
    elif isinstance(shape, Each) and type(value) is dict:
        found = (_misfit(item, shape.shape, where) for item in value.values())
    elif isinstance(shape, list) and type(value) is list:
        found = (_misfit(item, shape[0], where) for item in value)
    elif isinstance(shape, type):
        return None if type(value) is shape else where
    else:
        return None if callable(shape) and shape(value) else where
    return next(filter(None, found), None)
