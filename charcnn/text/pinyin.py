"""Hanzi to Pinyin with tone numbers, as Zhang and LeCun do for Chinese (section 3.5)."""

import warnings
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import regex

from charcnn.text.rewrite import Edit, Step

HANZI = regex.compile(r"\p{Han}+")
SYLLABLE = regex.compile(r"(?i)\b(?:[zcs]h|[b-df-hj-np-tw-z])?[aeiouv]{1,3}[1-4][aeiounrg]{0,3}\b")
_RUN_END, _LAST_RUN = regex.compile(r"\p{Han}\P{Han}"), regex.compile(r"(?r)\P{Han}\p{Han}")


def steps(length: int, backward: bool) -> list[Step]:
    """Spell Hanzi in Pinyin. That is slow, so first drop those beyond what is read.

    Pinyin is never shorter than its Hanzi, and a run of those is spelt whatever is around it.
    """

    def unread(text: str) -> Iterator[Edit]:
        if backward and (edge := _LAST_RUN.search(text, 0, max(len(text) - length, 0))):
            yield 0, edge.start() + 1, text[edge.start()]
        if not backward and (edge := _RUN_END.search(text, length)):
            yield edge.end() - 1, len(text), text[edge.end() - 1]

    return [Step(unread), Step(edits)]


def edits(text: str) -> Iterator[Edit]:
    """One edit for each Hanzi: its syllable, with spaces to set it apart from its neighbours."""
    for run in HANZI.finditer(text):
        # A Hanzi's reading depends on its word: 行 is ha2ng in 银行 and xi2ng in 行走.
        syllables = [s for word in _segmenter().cut(run[0]) for s in _syllables(word)]
        if text[run.end() : run.end() + 1].strip():
            syllables[-1] += " "
        for at, syllable in enumerate(syllables, run.start()):
            yield at, at + 1, f" {syllable}" if at and not text[at - 1].isspace() else syllable


@lru_cache(maxsize=200_000)
def _syllables(word: str) -> tuple[str, ...]:
    """The tone follows its vowel, as in the paper's data. A Hanzi with no known reading stays."""
    from pypinyin import Style, lazy_pinyin

    one_each: Any = list  # a run of such Hanzi would otherwise come back as one string
    return tuple(lazy_pinyin(word, Style.TONE2, errors=one_each))


@cache
def _segmenter() -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about jieba's own source, on newer Pythons
        import jieba

    # Left to itself, jieba logs its progress and keeps a cache in the shared temporary folder.
    segmenter = jieba.Tokenizer()
    segmenter.FREQ, segmenter.total = segmenter.gen_pfdict(segmenter.get_dict_file())
    segmenter.initialized = True
    return segmenter
