import json

import pandas as pd
import pytest

from charcnn.data.audit import audit, findings

TRAIN = """text,label
Good film,pos
Good film,pos
"good,  FILM!",neg
Dull café,neg
你好,POS
Fine,pos
,neg
"""
TEST = "text,label\nGood film,pos\ndull café.,neg\nNew,meh\n"


@pytest.fixture
def report(save):
    return json.loads(json.dumps(audit(save(TRAIN), save(TEST, "test.csv"))))


def test_rows_and_classes(report):
    assert report["rows"] == 6 and report["splits"] == {"train": 6, "test": 3}
    assert report["labels"] == {"neg": 2, "pos": 4}
    assert report["skipped"] == {"no text": 1}
    assert report["unknown_labels"] == ["meh"]
    assert report["balance"]["ratio"] == 2 and report["balance"]["largest"] == "pos"


def test_copies(report):
    assert (report["duplicates"], report["loose_duplicates"], report["conflicts"]) == (1, 2, 1)
    assert report["examples"]["conflicts"] == [
        {"text": "Good film", "copies": 3, "rows": [2, 3, 4], "labels": ["pos", "neg"]}
    ]
    assert report["overlap"] == {"train-test": {"exact": 1, "loose": 2}}


def test_near_copies_are_counted():
    texts = [f"The {thing} is fine http://t.co/{i}" for thing in ("tent", "lamp") for i in "abc"]
    train = pd.DataFrame({"text": texts, "label": list("aaabbb")})
    report = audit(train, pd.DataFrame({"text": ["@bo the tent is fine"], "label": ["a"]}))
    assert (report["loose_duplicates"], report["near_duplicates"]) == (0, 4)
    assert report["near_overlap"] == {"train-test": 1}
    assert "4 rows with the text of an earlier one" in " ".join(findings(report))


def test_lengths_and_alphabet(report):
    assert (report["lengths"]["min"], report["lengths"]["max"]) == (2, 12)
    assert sum(report["lengths"]["histogram"]["counts"]) == 6
    assert report["alphabet"] == {
        "unseen_share": 3 / 40,
        "blank_share": 5 / 45,
        "unseen": {"é": 1, "你": 1, "好": 1},
        "invisible_rows": 1,
    }


def test_findings_state_each_fault(report):
    said = " ".join(findings(report))
    for fact in [
        "6 rows",
        "skipped 1 (no text)",
        "1 exact duplicate;",
        "rows 2, 3, 4",
        "2 test rows",
        "'meh'",
        "7.5%",
    ]:
        assert fact in said


def test_a_clean_table_gets_a_clean_bill(reviews):
    said = " ".join(findings(audit(reviews({"a": 30, "b": 30}))))
    assert "balanced" in said and "No text is repeated" in said and "sees every character" in said


def test_one_essay_does_not_flatten_the_histogram(reviews):
    essay = pd.DataFrame({"text": ["x" * 200_000], "label": ["a"]})
    lengths = audit(pd.concat([reviews({"a": 100, "b": 100}), essay]))["lengths"]
    assert lengths["max"] == 200_000 and lengths["histogram"]["edges"][-1] < 30


def test_a_label_that_is_used_once_is_pointed_out(reviews):
    said = findings(audit(reviews({"good": 5, "bad": 5, "bda": 1})))
    assert "Used only once, so perhaps mistyped: 'bda'." in said
