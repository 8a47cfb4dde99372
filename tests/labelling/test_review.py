import json
from pathlib import Path

import pandas as pd

from charcnn.cli import main
from tests import topics


def test_wrong_labels_come_first_with_the_rows_that_a_spreadsheet_shows(capsys):
    table = topics.table()
    table.loc[[4, 50], "label"] = "FRUIT"
    table = pd.concat([table, table.loc[[50] * 3]])  # copies must not vouch for each other
    table.columns = ["said", "about"]
    Path("rows.csv").write_text("A title\n\n" + table.to_csv(sep=";", index=False), "utf-8")
    assert main(["review", "rows.csv", "--label", "about", "--json"]) == 0
    suspects = json.loads(capsys.readouterr().out)
    assert {s["row"]: s["suggested"] for s in suspects} == {
        8: "tools",
        **dict.fromkeys([54, 94, 95, 96], "birds"),
    }
    assert {(s["text"], s["label"]) for s in suspects} == {
        (table.said.iloc[i], "fruit") for i in (4, 50)
    }
    assert all(s["label_probability"] < s["probability"] for s in suspects)
    assert not Path("home").exists()


def test_too_few_rows_or_one_class_get_a_sentence(capsys):
    for table, words in ((topics.table(6), "at least 10"), (topics.table()[::3], "one class")):
        table.to_csv("rows.csv", index=False)
        assert main(["review", "rows.csv"]) == 1
        assert words in capsys.readouterr().err
