from urllib.parse import parse_qsl

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from charcnn.ui.server.choices import Choices, from_query, to_query


def round_trip(values):
    return from_query(dict(parse_qsl(to_query(values), keep_blank_values=True)))


@settings(max_examples=50, derandomize=True)
@given(st.text(st.characters(codec="utf-8"), max_size=20) | st.sampled_from(["null", '"a"', "7"]))
def test_any_text_comes_back_from_a_link(text):
    values = {"target": text, "classes": (text, "b"), "filter_text": text}
    assert round_trip(values) == values


def test_other_types_come_back_and_defaults_stay_out():
    values = {"cell": (1, 2), "backward": False, "place": 0.25, "off": (3,), "typo_kinds": ()}
    assert round_trip(values | {"by_word": False, "kernel": None}) == values


@pytest.mark.parametrize(
    "query",
    [{"teacher": "true"}, {"kernel": "-1"}, {"place": "NaN"}, {"cell": "[1]"}, {"off": "[" * 999}],
)
def test_what_is_no_choice_is_left_out(query):
    assert from_query(query) == {}


def test_another_model_starts_from_its_own_kernels():
    mine = Choices(model="a", kernel=200, off=(3,), letters="oil")
    mine.choose_model("a")
    assert mine.kernel == 200
    mine.choose_model("b")
    assert (mine.kernel, mine.off, mine.letters) == (None, (), "oil")
