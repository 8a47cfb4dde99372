import json

import pytest

from charcnn import results
from charcnn.data import catalogue
from charcnn.models.presets import PRESETS


def card(name, sample=False, rows=1821):
    data = {"name": name, "catalogue": True, "sample": sample, "full_rows": {"test": 1821}}
    return {"data": data, "metrics": {"test": {"rows": rows}}}


def test_every_figure_names_its_source_data_and_rows():
    figures = results.published()
    assert len(figures) == 33 + 29 + 6  # the first paper, the second, and today's AG News
    for figure in figures:
        assert figure.source and figure.about and min(figure.rows.values()) > 0
        assert 0.2 < figure.accuracy < 1
        assert figure.arch in (None, *PRESETS)
        assert all(map(catalogue.find, figure.stand_ins or [figure.data]))


@pytest.mark.parametrize(
    ("ours", "caveats"),
    [
        (card("sst2"), {None}),
        (card("sst2", rows=200), {"other test rows"}),
        (card("ag-news", sample=True), {"ours is a sample", "another split"}),
        (card("yelp"), {"another split"}),
        (card("lid-tatoeba", sample=True), {"other data"}),
        (card("chinese-headlines", sample=True), {"other data"}),
    ],
)
def test_a_figure_is_comparable_only_on_the_same_rows(ours, caveats):
    assert {figure.caveat(ours) for figure in results.published(ours["data"]["name"])} == caveats


def test_recorded_cards_are_listed_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "RECORDED", tmp_path / "results")
    assert results.recorded() == {}
    results.RECORDED.mkdir()
    (results.RECORDED / "large.json").write_text(json.dumps({"name": "large", "bytes": 5}))
    assert results.recorded() == {"large": {"name": "large", "bytes": 5}}
