import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from charcnn.text.encoders import FIRST
from charcnn.text.subwords import SLOTS, Subwords, split_words

ENCODER = Subwords(lower=True)


def words_of(text):
    return ["".join(map(chr, row)).strip() for row in split_words([text]).letters()]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("don’t go:) now!!", ["don't", "go", ":)", "now", "!!"]),
        ("你好 😀❤️x", ["你", "好", "😀", "❤", "x"]),
        ("a" * 33, ["a" * 16, "a" * 16, "a"]),
        ("नमस्ते ab12", ["नमस्ते", "ab12"]),
        ("", []),
    ],
)
def test_what_a_word_is(text, words):
    assert words_of(text) == words


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.text("ab !é你", max_size=40), min_size=1, max_size=3))
def test_ids_are_equal_just_where_their_characters_are(texts):
    """Whatever text a word is in, and wherever."""
    spelt = {}
    for text, ids in zip(texts, ENCODER.units(texts), strict=True):
        for word, own in zip(words_of(text), ids.reshape(-1, SLOTS)[:, 1:], strict=False):
            padded = f" {word} "
            ngrams = [*word] + [
                padded[i : i + n] for n in range(2, 6) for i in range(len(padded) - n + 1)
            ]
            for name, number in zip([*ngrams, (word,)], own[own >= FIRST], strict=True):
                assert spelt.setdefault(name, number) == number
    assert len(set(spelt.values())) >= len(spelt) - 1  # a hash may collide


def test_spans_lead_back_to_the_typed_characters():
    text = "Not  ＯＫ"
    located = ENCODER.locate(text)
    typed = [text[a:b] for a, b in located.spans[located.ids >= FIRST]]
    assert typed[:5] == ["Not", "N", "o", "t", "N"]
    assert "Not  ＯＫ" in typed  # the pair
    assert [text[a:b] for a, b in ENCODER.position_spans(located.spans)] == ["Not", "ＯＫ"]


def test_stored_models_can_count_on_the_hashes():
    ids = ENCODER.encode(["hi 你"])[0]
    assert ids[ids >= FIRST][[0, 1, 8, 9, 10, -1]].tolist() == [
        8114463,
        1155677,
        1205683,
        6017311,
        6586743,
        6275988,
    ]


def test_english_rows_make_every_english_letter_familiar():
    def sees(rows, text):
        return ENCODER.fit(rows, 1).sees([text])[0]

    assert sees(["a tea", "eat"], "jazz") and sees(["a tea", "eat"], "😀")
    assert not sees(["a tea", "eat"], "привет") and not sees(["привет", "пока"], "jazz")
