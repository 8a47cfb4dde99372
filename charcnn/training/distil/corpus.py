"""The texts that the pretrained network is distilled on. No label is read."""

import gzip
import random
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import regex

from charcnn.data.copies import near_keys
from charcnn.data.load import load_dataset
from charcnn.errors import UserError
from charcnn.text.subwords import EMOJI

MAX_WORDS = 22  # in a sentence; a teacher's time grows with the length
# How many sentences each source gives at most.
DATA_SETS = {
    "yahoo-titles": 50_000,
    "reddit-sentiment": 34_000,
    "semeval2017": 30_000,
    "amazon": 30_000,
    "dbpedia": 22_000,
    "sst2": 7_000,
    "lid-ntrex": 2_000,
    "lid-tatoeba": 1_000,
}
DEFINITIONS, EXAMPLES, TWEETS, WITH_EMOJI, WORDS = 60_000, 40_000, 12_000, 8_000, 60_000
_EVERYDAY_EMOJI = [*map(chr, range(0x1F600, 0x1F650)), *"👍👎👏👌💩💔❤💕🔥🎉💀🤮🤢🤬🥰🤩🤣🥳🤔🤦"]
_SENTENCE_END = regex.compile(r"(?<=[\p{Ll}\d)]{2}[.!?])\s+")


def corpus(wordnet: Path, tweets: Path | None, known_words: Iterable[str]) -> dict[str, list[str]]:
    """Each source's texts. `known_words` are taught on their own, beside the sources' words."""
    rng = random.Random(0)
    sources, held_out = training_texts()
    sources["tweets"] = _lines(tweets) if tweets else []
    sentences = {name: without(_sentences(texts), held_out) for name, texts in sources.items()}
    sentences["WordNet definitions"], sentences["WordNet examples"] = _wordnet(wordnet)
    words = _commonest_words(sentences.values())

    quotas = DATA_SETS | {"tweets": TWEETS}
    quotas |= {"WordNet definitions": DEFINITIONS, "WordNet examples": EXAMPLES}
    texts = {
        name: rng.sample(some, min(quotas[name], len(some))) for name, some in sentences.items()
    }
    short = [text for text in texts["reddit-sentiment"] if len(text) < 50]
    texts["comments with an emoji added"] = [
        f"{text} {rng.choice(_EVERYDAY_EMOJI)}" for text in rng.choices(short, k=WITH_EMOJI)
    ]
    texts["words"] = list(dict.fromkeys([*known_words, *words]))[:WORDS]
    texts["emoji"] = EMOJI.findall("".join(map(chr, range(sys.maxunicode + 1))))
    return texts


def training_texts() -> tuple[dict[str, list[str]], set[int]]:
    """Each set's English training texts, and the keys of all dev and test sentences."""
    texts, held_out = {}, set[int]()
    for name in [*DATA_SETS, "amazon-polarity"]:  # the last has dev rows of its own
        data = load_dataset(name)
        held_out.update(near_keys(_sentences(data.dev.texts + data.test.texts)).tolist())
        rows = zip(data.train.texts, data.train.labels, strict=True)
        if name in DATA_SETS:
            english_only = "English" in data.labels
            texts[name] = [text for text, label in rows if not english_only or label == "English"]
    return texts, held_out


def without(texts: list[str], keys: set[int]) -> list[str]:
    return [text for text, key in zip(texts, near_keys(texts), strict=True) if key not in keys]


def _sentences(texts: Iterable[str]) -> list[str]:
    """Distinct sentences. A text that is short already stays whole."""
    pieces: list[str] = []
    for text in texts:
        pieces += [text] if len(text.split()) <= MAX_WORDS else _SENTENCE_END.split(text)
    return list(dict.fromkeys(" ".join(piece.split()[:MAX_WORDS]) for piece in pieces))


def _wordnet(folder: Path) -> tuple[list[str], list[str]]:
    """WordNet's definitions, each after its first headword, and its example sentences."""
    definitions, examples = [], []
    for part in ("noun", "verb", "adj", "adv"):
        for line in _lines(folder / f"data.{part}"):
            if not line.startswith(" "):  # the licence is indented
                fields, gloss = line.split(" | ", 1)
                headword = fields.split()[4].split("(")[0].replace("_", " ")
                definitions.append(f"{headword} {gloss.split(';')[0]}")
                examples += regex.findall(r'"([^"]+)"', gloss)
    return _sentences(definitions), _sentences(examples)


def _commonest_words(sources: Iterable[list[str]]) -> list[str]:
    counts: Counter[str] = Counter()
    for texts in sources:
        counts.update(regex.findall(r"\p{L}+", " ".join(texts).lower()))
    return [word for word, _ in counts.most_common()]


def _lines(path: Path) -> list[str]:
    if not path.is_file():
        raise UserError(f"There is no file {str(path)!r}: see docs/pretrained-convnet.md.")
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8") as file:
        return [line.rstrip() for line in file]
