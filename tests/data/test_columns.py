import pandas as pd
import pytest

from charcnn.data.cells import as_text
from charcnn.data.columns import find_columns, texts_of
from charcnn.errors import UserError

VALUES = {
    "prose": [f"some words number {i}" for i in range(8)],
    "classes": ["a", "b"] * 4,
    "ids": list(range(100, 108)),
    "words": [f"word{i}" for i in range(8)],
    "empty": [""] * 8,
    "stray": ["some words cut off", *[""] * 7],
    "constant": ["text/plain"] * 8,
    "objects": [{"text": f"some words {i % 2}"} for i in range(8)],
    "tokens": [["some", f"word{i}"] for i in range(8)],
    "prices": [f"${i}.50" for i in range(8)],
}


def table(**columns):
    return as_text(pd.DataFrame({name: VALUES[kind] for name, kind in columns.items()}))


@pytest.mark.parametrize(
    ("columns", "text", "label"),
    [
        ({"label": "classes", "text": "prose", "note": "prose"}, ["text"], "label"),
        ({"id": "ids", "Review": "prose", "Stars": "classes"}, ["Review"], "Stars"),
        ({"content": "prose", "title": "prose", "class": "classes"}, ["title", "content"], "class"),
        ({"text": "prose", "subject": "classes", "label": "classes"}, ["text"], "label"),
        ({"text": "prose", "subject": "classes"}, ["text"], "subject"),
        ({"headline": "prose", "link": "words", "topic": "classes"}, ["headline"], "topic"),
        ({"Nr": "ids", "Wer": "words", "Satz": "prose", "Art": "classes"}, ["Satz"], "Art"),
        ({"surname": "words", "country": "classes"}, ["surname"], "country"),
        ({"reviewText": "prose", "note": "prose", "y": "classes"}, ["reviewText"], "y"),
        ({"v1": "classes", "v2": "prose", "a": "stray", "b": "stray"}, ["v2"], "v1"),
        ({"Comments": "empty", "Story": "prose", "y": "classes"}, ["Story"], "y"),
        ({"content": "constant", "Story": "prose", "y": "classes"}, ["Story"], "y"),
        ({"Answer": "classes", "Story": "prose", "label": "classes"}, ["Story"], "label"),
    ],
)
def test_columns_are_found_by_name_or_content(columns, text, label):
    assert find_columns(table(**columns)) == (text, label)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (
            {"text": "prose", "topic": "classes", "emotion": "classes"},
            "'topic', 'emotion'.*--label",
        ),
        ({"text": "prose", "a": "classes", "b": "classes"}, "'a', 'b'.*--label"),
        ({"before": "prose", "after": "prose", "label": "classes"}, "'before', 'after'.*--text"),
        ({"id": "ids", "label": "classes"}, "--text"),
        ({"price": "prices", "label": "classes"}, "--text"),
        ({"data": "objects", "label": "classes"}, "'data' holds nested JSON.*--text"),
        ({"text": "tokens", "label": "classes"}, "'text' holds nested JSON.*--text"),
        ({"text": "prose", "cats": "objects"}, "'cats' holds nested JSON.*--label"),
        ({"text": "prose"}, "only one column"),
    ],
)
def test_a_choice_is_never_guessed(columns, message):
    with pytest.raises(UserError, match=message):
        find_columns(table(**columns))


def test_a_column_that_is_partly_labelled_is_a_candidate():
    rows = pd.DataFrame({"Story": [f"story {i}" for i in range(40)], "Shop": ["a", "b"] * 20})
    rows["Mood"] = ["good", "bad"] * 3 + [""] * 34
    with pytest.raises(UserError, match="'Shop', 'Mood'.*--label"):
        find_columns(as_text(rows))


def test_columns_can_be_named_in_any_case_or_by_number():
    rows = table(A="prose", B="prose", C="classes", D="classes")
    assert find_columns(rows, ["b", "a"], "4") == (["B", "A"], "D")
    with pytest.raises(UserError, match="no column 'E'.*'A', 'B', 'C', 'D'"):
        find_columns(rows, ["E"], "D")
    with pytest.raises(UserError, match="both text and label"):
        find_columns(rows, ["D"], "D")


def test_the_title_goes_where_truncation_spares_it():
    rows = pd.DataFrame({"text": [" Body", "Only body", None], "title": ["Title", None, None]})
    assert texts_of(rows) == ["Title Body", "Only body", ""]
    assert texts_of(rows, fields_last_first=True) == ["Body Title", "Only body", ""]


def test_an_unlabelled_table_gives_one_text_a_row():
    assert texts_of(table(Nr="ids", Satz="prose", Art="classes")) == VALUES["prose"]
