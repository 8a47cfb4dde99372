import csv
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from charcnn.data.export import EXTENSIONS, write_table
from charcnn.data.tables import read_table
from charcnn.errors import UserError

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1", "\n=1", "＝1", "-1\n+A1"]
HARMLESS = ["-5", "-1.5e3", "+1,000.50", "-20%", "-", "a=b", "007", "café; =1", "two\rlines"]


def written(table):
    stream = io.StringIO()
    write_table(table, stream)
    return list(csv.reader(io.StringIO(stream.getvalue(), newline="")))


def test_formulas_are_defused_and_numbers_are_left_alone():
    rows = written(pd.DataFrame({"=name": FORMULAS + HARMLESS, "score": -0.5}))
    assert [row[0] for row in rows] == [f"'{cell}" for cell in ["=name", *FORMULAS]] + HARMLESS
    assert rows[1][1] == "-0.5"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text("=+-@'\" ,;\t\r\né1", max_size=6), min_size=1, max_size=5))
def test_a_cell_gains_at_most_an_apostrophe(texts):
    cells = [row[0] for row in written(pd.DataFrame({"text": texts}))[1:]]
    for cell, text in zip(cells, texts, strict=True):
        assert cell in (text, f"'{text}")
        assert not cell.lstrip().startswith(("=", "@"))


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_every_row_and_column_stays_in_order(tmp_path, extension):
    table = pd.DataFrame(
        {"z": ["007", "", "NA"], "text": ['é\n"x"', "", "-3"], "p": [0.5, 1.5, 2.5]}
    )
    table["guess"] = ["a", None, "b"]
    path = tmp_path / f"out{extension}"
    write_table([table[:2], table[2:]], path)
    assert read_table(path).to_dict("list") == table.fillna("").astype(str).to_dict("list")
    assert list(read_table(path)) == list(table)


def test_a_csv_file_tells_excel_its_encoding(tmp_path):
    write_table(pd.DataFrame({"text": ["é"]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == '"text"\n"é"\n'.encode("utf-8-sig")


def test_a_workbook_holds_formulas_as_text(tmp_path):
    write_table(pd.DataFrame({"text": ["=1+1", "{=2}"]}), tmp_path / "out.xlsx")
    assert read_table(tmp_path / "out.xlsx")["text"].tolist() == ["=1+1", "{=2}"]


def test_a_failure_leaves_the_old_file_and_nothing_else(save):
    def chunks():
        yield pd.DataFrame({"text": ["fine"]})
        raise KeyboardInterrupt

    path = save("old", "out/labels.csv")
    with pytest.raises(KeyboardInterrupt):
        write_table(chunks(), path)
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == b"old"


@pytest.mark.parametrize(
    ("name", "message"),
    [("out.doc", "end its name in"), ("missing/out.csv", "Cannot write"), ("out.xlsx", "Row 2")],
)
def test_what_cannot_be_written_gets_a_message(tmp_path, name, message):
    with pytest.raises(UserError, match=message):
        write_table(pd.DataFrame({"text": ["x" * 40_000]}), tmp_path / name)
    assert not list(tmp_path.iterdir())
