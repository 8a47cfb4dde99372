import shutil
import string
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from charcnn.text import braille

LIBLOUIS = pytest.mark.skipif(not shutil.which("lou_translate"), reason="liblouis is not installed")
TEXTS = [
    "International Conference on Machine Learning",
    "NASA's two DVDs, an iPhone and McDONALD",
    "THE BIG, RED. 5 DOGS ran (AB CD EF) and AB CD EFg",
    "pi is 3.14, or 1,000 or .5 in 2a 2k 2A 2.a 1-2 a.5",
    'what? ? a?b "hi" a"b it\'s a,b a;b a:b a!b a.b',
    " ".join(string.punctuation),
    "café Émile señor über ça à pâte — “a” ‘b’ it’s €5 £6…",
]


def written(text):
    return "".join("".join(parts) for parts in braille.cells(text))


def louis(texts):
    lines = "".join(text.replace("\\", "\\\\") + "\n" for text in texts)
    command = ["lou_translate", "unicode.dis,en-ueb-g1.ctb"]
    done = subprocess.run(command, input=lines, capture_output=True, encoding="utf-8", check=True)
    return done.stdout.splitlines()


@LIBLOUIS
def test_it_agrees_with_liblouis():
    assert [written(text) for text in TEXTS] == louis(TEXTS)


@LIBLOUIS
@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(st.from_regex(r"[a-kA-C][a-kA-C0-9]{0,5}[.,?!]?", fullmatch=True), min_size=8))
def test_any_mix_of_capitals_and_digits_agrees_with_liblouis(words):
    assert [written(" ".join(words))] == louis([" ".join(words)])


def test_signs_belong_to_the_character_that_needs_them():
    assert braille.cells("A1a") == [("⠠", "⠁", ""), ("⠼", "⠁", ""), ("⠰", "⠁", "")]
    assert braille.dots("⠼") == [3, 4, 5, 6]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text())
def test_every_character_gets_six_dot_cells_or_none(text):
    assert len(braille.cells(text)) == len(text)
    assert all("\u2800" <= cell <= "\u283f" for cell in written(text))
