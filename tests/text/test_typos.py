import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from charcnn.errors import UserError
from charcnn.text.typos import NEIGHBOURS, misspell

TEXT = "Late goal sends the champions into the cup final tonight"
quick = settings(max_examples=60, derandomize=True, deadline=None)


def changes(spoilt):
    return {(a, b) for a, b in zip(TEXT.split(), spoilt.split(), strict=True) if a != b}


@quick
@given(st.text(), st.floats(0, 1), st.integers(0, 99))
def test_only_letters_change(text, share, seed):
    assert misspell(text, 0, seed=seed) == misspell(text, share, [], seed) == text
    spoilt = misspell(text, share, seed=seed)
    assert regex.sub(r"[\p{L}\p{M}]", "", spoilt) == regex.sub(r"[\p{L}\p{M}]", "", text)


@pytest.mark.parametrize("seed", range(3))
def test_a_larger_share_keeps_the_typos_and_adds_more(seed):
    few, many, every = (changes(misspell(TEXT, share, seed=seed)) for share in (0.2, 0.6, 1))
    assert few < many < every
    assert len(few) == 2


def test_each_kind_does_what_it_says():
    for old, new in changes(misspell(TEXT, 1, ["swaps"])):
        assert sorted(old) == sorted(new)
    for old, new in changes(misspell(TEXT, 1, ["neighbouring keys"])):
        [(a, b)] = [(a, b) for a, b in zip(old, new, strict=True) if a != b]
        assert b.lower() in NEIGHBOURS[a.lower()] and a.isupper() == b.isupper()
    squeezed = regex.sub(r"(.)\1+", r"\1", stretched := misspell(TEXT, 1, ["stretched letters"]))
    assert squeezed == TEXT and len(stretched) >= len(TEXT) + 10
    assert sorted(NEIGHBOURS["s"]) == sorted("wedxza")


def test_other_scripts_get_typos_and_accents_stay_on_their_letters():
    assert misspell("e\u0301a", 1, ["swaps"]) == "ae\u0301"
    assert misspell("球队冠军", 1, ["swaps"]) == "队球军冠"
    assert misspell("село", 1) != "село" == misspell("село", 1, ["neighbouring keys"])


def test_an_unknown_kind_is_refused():
    with pytest.raises(UserError, match="choose from: swaps"):
        misspell(TEXT, 1, ["smudges"])
