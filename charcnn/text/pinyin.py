"""Hanzi to Pinyin with tone numbers, as the first paper does for Chinese (section 3.5)."""

import warnings
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import regex

from charcnn.text.rewrite import Edit

HANZI = regex.compile(r"\p{Han}+")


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
