"""A project's rules, its sheet, and what its model says."""

import csv
import gzip
import io

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from streamlit.testing.v1 import AppTest

from charcnn import paths
from charcnn.data import export
from charcnn.errors import UserError
from charcnn.ui.server import live, projects, taught
from charcnn.ui.server.projects import checked, from_sheet, to_sheet
from charcnn.ui.server.visitor import Question, Visitor

PETS = {
    "Cats": ["My cat purrs", "The cat has whiskers", "A cat purrs on my lap", "Our cat purrs"],
    "Cars": ["The engine roars", "My car needs petrol", "A car has an engine", "Start the engine"],
}


def answer(classes, text):
    return live.answer(Visitor(), text, Question(project=checked(classes.items())))


@pytest.mark.parametrize(
    ("classes", "sentence"),
    [
        ([("A", ["Hello  there"]), ("B", ["hello there "])], "under both 'A' and 'B'"),
        ([("A", ["é", "e\u0301"])], "under 'A' already"),
        ([("Spam", []), ("spam ", [])], "Two classes"),
        ([(" ", [])], "a name of 1 to 40"),
        ([("A" * 41, [])], "a name of 1 to 40"),
        ([("A", [" \n"])], "needs some text"),
        ([("A", ["word " * 20_000])], "limit of 280 characters"),
        ([("A", ["\ufdfa" * 20])], "limit of 280 characters"),
        ([("A", list(map(str, range(201))))], "at most 200 examples"),
        ([(name, []) for name in "ABCDEFGHI"], "at most 8 classes"),
    ],
)
def test_a_broken_rule_gets_a_short_sentence(classes, sentence):
    with pytest.raises(UserError, match=sentence) as refusal:
        checked(classes)
    assert len(str(refusal.value)) < 200


AWKWARD = st.text("'=+-@\",;\t1aé球 ", min_size=1, max_size=6).map(str.strip).filter(bool)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(AWKWARD, max_size=6, unique_by=lambda text: tuple(text.split())), AWKWARD)
@example(["text", "007", "NA", "'=1", "''", "'Tis", "-1", "=HYPERLINK(1)", "1.0"], "label")
@example(["a"], "[1, 2]")
def test_a_sheet_comes_back_as_it_was_and_holds_no_formula(texts, name):
    project = checked([(name, texts[::2]), ("Empty", []), ("=B", texts[1::2])])
    sheet = to_sheet(project)
    assert from_sheet("project.csv", sheet) == project
    rows = list(csv.reader(io.StringIO(sheet.decode("utf-8-sig"))))
    assert {len(row) for row in rows} == {2}
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "@"))]


def test_the_largest_project_fits_in_a_sheet():
    project = checked([("🙂" * 40, [f"{i:03}" + "🙂" * 277 for i in range(200)])])
    assert from_sheet("project.csv", to_sheet(project)) == project


def test_a_sheet_from_elsewhere_is_read_as_any_table_is(tmp_path):
    sheet = "Label;Text\nyes;Très bien\nno;Pas du tout\n\nYES;très bien\nYes ;Oui\n".encode()
    expected = checked([("yes", ["Très bien", "Oui"]), ("no", ["Pas du tout"])])
    assert from_sheet("../mine.CSV", sheet) == expected
    texts, labels = projects.rows(expected)
    export.write_table(pd.DataFrame({"text": texts, "label": labels}), book := tmp_path / "a.xlsx")
    assert from_sheet(book.name, book.read_bytes(), any_kind=True) == expected


@pytest.mark.parametrize(
    ("name", "content", "sentence"),
    [
        ("a.csv", b"", "no rows"),
        ("a.csv", b"text\none\ntwo\n", "two columns"),
        ("a.csv", b"text,label\none,A\ntwo,\n", "Row 3"),
        ("a.csv", b"text,label\none,A\none,B\n", "under both"),
        ("a.csv", b"text,label\n" + b"one,A\n" * 6000, "at most 200"),
        ("a.csv", b"x" * 300_001, "300 KB"),
        ("a.csv.gz", gzip.compress(b"text,label\none,A\n"), "save the sheet as CSV"),
        ("a.xlsx", b"PK", "save the sheet as CSV"),
    ],
    ids=range(8),
)
def test_a_bad_sheet_gets_a_sentence(name, content, sentence):
    with pytest.raises(UserError, match=sentence):
        from_sheet(name, content)


def test_too_few_classes_get_a_sentence_and_an_empty_one_is_left_out():
    assert "add another class" in answer({}, "cat")
    assert "add another class" in answer({"Cats": PETS["Cats"]}, "cat")
    assert "Dogs" in answer({"Cats": PETS["Cats"], "Dogs": []}, "cat")
    assert answer(PETS | {"Dogs": []}, "cat") == answer(PETS, "cat")
    assert 'prediction">Cars<' in answer({"Cats": ["purr"], "Cars": ["vroom"]}, "vroom")
    assert taught.UNSEEN in answer(PETS, "Привет")


def test_the_answer_leans_on_the_like_example_and_shows_it_as_text():
    classes = PETS | {"<i>Tags": ["<script>alert(1)</script>"]}
    html = answer(classes, "It needs petrol")
    assert html.partition("<li")[2].partition("<bdi>")[2].startswith("My car needs petrol")
    html = answer(classes, "alert script")
    assert "&lt;script&gt;" in html and "<script" not in html and "<i>Tags" not in html


def test_a_misfiled_example_is_contradicted():
    assert not taught.fit(checked(PETS.items())).contradicted()
    misfiled = PETS | {"Cars": [*PETS["Cars"], "The cat purrs"]}
    assert taught.fit(checked(misfiled.items())).contradicted()["The cat purrs"] == "Cats"


@pytest.mark.parametrize("texts", [("\u200b", "\u200d"), ("?", "!"), ("🙂", "😡"), ("猫", "车")])
def test_the_least_of_examples_can_be_fitted(texts):
    classes = {"1": texts[:1], "2": texts[1:]}
    assert not taught.fit(checked(classes.items())).contradicted()
    assert 'data-testid="prediction"' in answer(classes, texts[1])


def test_each_ready_project_answers_its_first_text():
    firsts = [(taught.fit(r["project"]), next(iter(r["tries"].values()))) for r in projects.ready()]
    answers = [fitted.model.predict([text])[0] for fitted, text in firsts]
    assert answers == ["Kind", "Music", "History", "German"]


@pytest.mark.parametrize("teacher", [False, True])
def test_only_the_owner_can_keep_a_model_and_typed_text_stays(teacher):
    page = AppTest.from_file(paths.APP_ROOT / "pages" / "teach.py", default_timeout=60)
    page.session_state.visitor = me = Visitor(teacher=teacher, text="mine", revision=1)
    assert not page.run().exception
    assert [button.label for button in page.button] == (["Keep"] if teacher else [])
    assert me.text == "mine" and me.question.project == projects.ready()[0]["project"]
