import json
from dataclasses import replace
from html.parser import HTMLParser

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from charcnn.figures import prediction, saliency
from charcnn.saliency import Explanation

MARKUP = "<!-- <b>x</b> & $a$ *b* :red[c]"


def explanation(text, scores=None, visibility=None, label="yes", **changes):
    why = Explanation(
        text=text,
        label=label,
        against=None,
        method="integrated-gradients",
        scores=scores or [1.0] * len(text),
        error=0.012,
        steps=16,
        visibility=visibility or ["seen"] * len(text),
        prediction=label,
        probabilities={label: 0.75, "no": 0.25},
        note=None,
    )
    return replace(why, **changes)


class Parsed(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.text, self.tags = "", []
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(st.characters(exclude_characters="\0", codec="utf-8")), st.booleans(), st.data())
def test_the_view_holds_exactly_the_text_and_its_scores(text, by_word, data):
    scores = [data.draw(st.floats(-9, 9)) for _ in text]
    why = explanation(text, scores)
    view = Parsed(saliency.text(why, by_word))
    assert view.text == text
    assert json.loads(view.tags[0][1]["data-scores"]) == scores
    assert sum(p.score for p in saliency.pieces(why, by_word)) == pytest.approx(sum(scores))


def test_emoji_and_accents_stay_whole_even_where_the_text_was_cut():
    whole = ["👨‍👩‍👧", "e\u0301", "🇫🇷", "بِ"]
    text = "".join(whole)
    why = explanation(text, visibility=["cut"] * 2 + ["seen"] * (len(text) - 2))
    assert [piece.text for piece in saliency.pieces(why)] == whole


@pytest.mark.parametrize(("before", "after"), [(1000, 0), (0, 1000), (1000, 999)])
def test_a_long_cut_at_either_end_is_one_piece(before, after):
    text = "x" * before + "ab" + "y" * after
    why = explanation(text, visibility=["cut"] * before + ["seen"] * 2 + ["cut"] * after)
    wanted = [part for part in ("x" * before, "a", "b", "y" * after) if part]
    assert [piece.text for piece in saliency.pieces(why)] == wanted


def test_words_sum_their_characters():
    pieces = saliency.pieces(explanation("don't go, 中文"), by_word=True)
    assert [piece.text for piece in pieces] == ["don't", " ", "go", ",", " ", "中", "文"]
    assert pieces[0].score == 5


def test_sign_and_size_choose_the_colour():
    _, *spans = Parsed(saliency.text(answer(0.9))).tags
    looks = [(span["class"], span["style"], span["data-tip"]) for _, span in spans]
    assert looks == [("cc-for", "--a:1.00", "+2"), ("cc-against", "--a:0.50", "-1")]


def test_an_all_zero_map_is_blank():
    why = explanation("abc", [0.0] * 3)
    assert [span.get("class") for _, span in Parsed(saliency.text(why)).tags[1:]] == [None] * 3
    assert "nan" not in prediction.panel(why)


def test_unseen_looks_different_from_unimportant():
    why = explanation("aab 中", [0.0] * 5, ["cut", "cut", "seen", "blank", "unknown"])
    classes = [span.get("class") for _, span in Parsed(saliency.text(why)).tags[1:]]
    assert classes == ["cc-cut", None, "cc-blank", "cc-unknown"]
    assert all(meaning in saliency.legend(why) for meaning in saliency.UNSEEN.values())


@pytest.mark.parametrize(("unknown", "warned"), [(1, False), (3, True)])
def test_it_warns_when_most_of_the_text_is_unseen(unknown, warned):
    why = explanation("abcd", visibility=["unknown"] * unknown + ["seen"] * (4 - unknown))
    shown = Parsed(prediction.panel(why, offers=["other"])).text
    assert ("cannot see 75%" in shown and "Switch to other" in shown) is warned


def test_markup_stays_text_as_a_text_a_label_and_a_model_name():
    why = explanation(MARKUP, label=MARKUP, note="No.")
    shown = Parsed(prediction.panel(why, offers=[MARKUP]))
    assert f"Why {MARKUP}?{MARKUP}" in shown.text
    assert ("button", {"data-model": MARKUP}) in shown.tags
    assert "<!--" not in prediction.document(why)


def test_many_classes_share_a_bar():
    shares = {f"class {i}": i / 1770 for i in range(60)}
    why = explanation("a", label="class 59", probabilities=shares)
    shown = Parsed(prediction.probabilities(why)).text
    assert "class 55" in shown and "class 54" not in shown and "55 others84%" in shown


def test_the_document_needs_nothing_and_styles_only_itself():
    page = prediction.document(explanation("half an emoji \ud83d"))
    assert b"completeness error 1.2%" in page.encode("utf-8")
    assert not regex.search(r"<script|<link|src=|url\(|@import", page)
    rules = regex.sub(r"(?s)/\*.*?\*/|@container[^{]*\{", "", saliency.styles())
    selectors = [s.strip() for head in regex.findall(r"([^{}]+)\{", rules) for s in head.split(",")]
    assert selectors and all(selector.startswith(".cc") for selector in selectors)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("🇩🇪a\u0301\u200d\u0600", max_size=12))
def test_the_shortcut_for_flags_gives_unicodes_own_characters(text):
    assert [piece.text for piece in saliency.pieces(explanation(text))] == regex.findall(
        r"\X", text
    )


def answer(share, scores=(2.0, -1.0), label="yes", against=None):
    shares = {"yes": share, "no": 1 - share}
    best = max(shares, key=shares.get)
    why = explanation("ab", [*scores], label=label)
    return replace(why, against=against, prediction=best, probabilities=shares)


def test_a_toss_up_is_not_sure_and_looks_faint():
    sure, unsure = prediction.panel(answer(0.89)), prediction.panel(answer(0.53))
    assert "--a:1.00" in sure and "Not sure" not in sure
    assert "--a:0.20" in unsure and "Not sure" in unsure and "Why" not in unsure
    assert "--a:0.03" in prediction.panel(answer(0.97, scores=(0.02, -0.01)))


def test_the_heading_agrees_with_the_answer():
    assert saliency.heading(answer(0.97, against="no")) == "Why yes and not no?"
    assert saliency.heading(answer(0.03, against="no")) == "What speaks for yes rather than no?"


def test_the_download_names_its_model():
    assert "The model is a&lt;b." in prediction.document(answer(0.9), model="a<b")
