import pytest

import charcnn
from charcnn.analysis.labelling import Labeller
from charcnn.data.tables import read_table

TEXTS = "Oil prices rise\nThe keeper saved it\nShares fall again\n"


@pytest.mark.parametrize(
    ("top", "named", "noted"),
    [
        ("Great\n", None, True),
        ("Great\n", ["Great"], False),
        ("text\n", None, False),
        ("", None, False),
    ],
)
def test_a_lone_word_that_is_read_as_a_header_is_pointed_out(tmp_path, top, named, noted):
    (tmp_path / "a.csv").write_text(top + TEXTS, "utf-8")
    labeller = Labeller(charcnn.load("ag-news-small"), named)
    assert len(labeller.label(read_table(tmp_path / "a.csv"))) == 3
    assert ("Row 1, 'Great'" in labeller.note()) if noted else labeller.note() is None
