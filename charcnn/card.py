"""A model's card: what the model is, how it was trained and how well it does.

The types below are the one description of `card.json`. mypy holds the code to them and `check`
holds files to them, so pages and commands use a card without checks of their own.
"""

from functools import cache
from typing import Annotated, Any, Literal, NotRequired

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from charcnn.data import catalogue

FORMAT = 2
ANSWER_KEYS = ("format", "arch", "options", "encoder", "labels", "class_shares", "calibration")
MAX_CLASSES, MAX_LENGTH, MAX_BUCKETS, MAX_ORDER = 1000, 20_000, 2**26, 16

# Half of a surrogate pair is valid JSON, but cannot be printed or sent to a browser.
Text = Annotated[str, AfterValidator(lambda text: text.encode().decode())]
Count = Annotated[int, Field(ge=0, le=10**12)]
Share = Annotated[float, Field(ge=-1e-9, le=1)]  # rounding can leave an interval just under 0
Amount = Annotated[float, Field(ge=0, le=1e30)]
Order = Annotated[int, Field(ge=1, le=MAX_ORDER)]
PAIR = Field(min_length=2, max_length=2)


class ClassScores(TypedDict):
    rows: Count
    precision: Share
    recall: Share
    f1: Share


class ConfidenceBin(TypedDict):
    confidence: Share
    rows: Count
    accuracy: Share


class Reliability(TypedDict):
    error: Amount  # the expected calibration error
    bins: list[ConfidenceBin]


LengthBin = TypedDict("LengthBin", {"from": Count, "rows": Count, "accuracy": Share})


class Scores(TypedDict):
    rows: Annotated[Count, Field(ge=1)]
    accuracy: Share
    interval: Annotated[list[Share], PAIR]
    largest_class: Share
    macro_f1: Share
    macro_recall: Share
    labels: list[Text]
    confusion: list[list[Count]]
    per_class: dict[str, ClassScores]
    too_few: list[Text]
    unseen: Count
    calibration: Reliability
    by_length: list[LengthBin]


class Calibration(TypedDict):
    lengths: Annotated[list[Amount], PAIR]
    temperatures: Annotated[list[Annotated[float, Field(ge=1e-9, le=1e9)]], PAIR]
    head_starts: NotRequired[list[Annotated[float, Field(ge=-1e3, le=1e3)]]]  # a bias by class


class EncoderSettings(TypedDict):
    kind: Text
    length: Annotated[int, Field(ge=1, le=MAX_LENGTH)]
    backward: bool
    lower: bool
    social: bool
    pinyin: bool
    normalise: bool
    requires: NotRequired[Literal["", "letters", "Chinese"]]
    familiar: NotRequired[Count | None]
    orders: NotRequired[Annotated[list[Order], Field(min_length=1, max_length=MAX_ORDER)]]
    buckets: NotRequired[Annotated[int, Field(ge=1, le=MAX_BUCKETS)]]


class ColumnNames(TypedDict):
    text: list[Text]
    label: Text


class DataRecord(TypedDict):
    name: Text
    description: Text
    credit: Text
    terms: Text
    catalogue: bool
    sample: bool
    hash: Text
    rows: dict[str, Count]  # by split, as are the hashes
    split_hashes: dict[str, Text]
    columns: ColumnNames
    dropped: Count
    skipped: dict[str, Count]
    cross_validated: NotRequired[list[Text]]  # splits of training rows, scored fold by fold
    social: NotRequired[bool]
    encoding: NotRequired[Text]  # the one that a catalogue set calls for
    full_rows: NotRequired[dict[str, Count]]
    paper_length: NotRequired[dict[str, Count]]


class Epoch(TypedDict):
    epoch: Count
    loss: Amount
    dev_accuracy: Share
    dev_score: NotRequired[float]


class TrainingRecord(TypedDict):
    recipe: Text
    settings: dict[str, Any]
    seed: Count
    thesaurus: bool
    int8: bool
    hardware: Text
    precision: Text
    torch: Text
    seconds: Amount
    command: str  # a file's name need not be valid Unicode
    history: list[Epoch]
    files: NotRequired[dict[str, Text]]  # the hashes of its thesaurus and word vectors
    kept_epoch: NotRequired[Count]
    stopped: NotRequired[Share]
    search: NotRequired[list[dict[str, Any]]]


class Card(TypedDict):
    format: int
    name: str  # this and `bundled` come from the folder, and are not stored
    bundled: bool
    arch: Text
    options: dict[str, Any]
    parameters: Count
    encoder: EncoderSettings
    labels: Annotated[list[Text], Field(min_length=2, max_length=MAX_CLASSES)]
    class_shares: list[Share]
    calibration: Calibration
    data: DataRecord
    training: TrainingRecord
    metrics: dict[str, Scores]  # by split
    checksum: NotRequired[Text]  # of the weights and ANSWER_KEYS; format 1 has none
    borrows: NotRequired[Text]  # the hash of the bundled pretrained weights, if it lacks a copy
    character_counts: NotRequired[dict[str, Count]]
    bytes: NotRequired[Count]  # its stored size, which a recorded run keeps
    speed: NotRequired[float]  # texts a second, once the Compare page has timed it


def is_cross_validated(card: Card, split: str = "test") -> bool:
    """Whether a split's figures are of training rows, each answered by a fit without it."""
    return split in card["data"].get("cross_validated", ())


def upgrade(card: Any) -> Any:
    """A card of any earlier format, in the terms of today's. Its model answers as it did."""
    if card["format"] < 2:
        card["encoder"]["normalise"] = False
    return card


def check(card: Any) -> Card:
    """The card, if it is sound. Otherwise a ValueError names the first key that is not."""
    try:
        _adapter().validate_python(card, strict=True)
    except ValidationError as error:
        key = ".".join(map(str, error.errors()[0]["loc"]))
        raise ValueError(f"its card has no sound {key:.60}") from None
    for key, agrees in _agreements(card).items():
        if not agrees:
            raise ValueError(f"its card has no sound {key}")
    return card


@cache
def _adapter() -> TypeAdapter[Card]:
    return TypeAdapter(Card)


def _agreements(card: Card) -> dict[str, bool]:
    """What must hold between keys."""
    labels, data, splits = card["labels"], card["data"], {"train", "dev", "test"}
    return {
        "labels": len(set(labels)) == len(labels),
        "class_shares": len(card["class_shares"]) == len(labels),
        "head_starts": len(card["calibration"].get("head_starts", labels)) == len(labels),
        # A catalogue set is loaded by this name, so it must never be a path.
        "data.name": not data["catalogue"] or catalogue.find(data["name"]) is not None,
        "data.rows": set(data["rows"]) == set(data["split_hashes"]) == splits,
        "metrics": set(card["metrics"]) == splits
        and all(_is_about(scores, labels) for scores in card["metrics"].values()),
    }


def _is_about(scores: Scores, labels: list[str]) -> bool:
    sizes = {len(scores["confusion"]), *map(len, scores["confusion"])}
    named = scores["labels"] == labels and set(scores["per_class"]) == set(labels)
    return named and sizes == {len(labels)}
