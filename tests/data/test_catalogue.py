import os
import subprocess
import sys
from pathlib import Path

import pytest

from charcnn.data import catalogue
from charcnn.data.generated import KEYWORDS
from charcnn.data.load import load_dataset, load_split
from charcnn.errors import UserError


def test_a_set_without_a_source_says_which_files_to_supply():
    with pytest.raises(UserError, match="train.csv and test.csv.*sogou_news_csv.*CHARCNN_DATA"):
        load_dataset("sogou")


@pytest.fixture
def local(save, tmp_path, monkeypatch):
    """Writes a set under CHARCNN_DATA as the original releases are: no header, numbered classes."""
    monkeypatch.setenv("CHARCNN_DATA", str(tmp_path / "sets"))

    def local(name, classes, **rows):
        for split, count in rows.items():
            lines = (f'"{i % classes + 1}","Title {i}","A {split}\\nrow"\n' for i in range(count))
            path = save("".join(lines), f"sets/{name}/{split}.csv")
        return path.parent

    return local


def test_an_original_release_loads_as_it_is(local):
    local("ag-news", 4, train=40, test=4)
    assert catalogue.is_available("ag-news")
    test = load_dataset("ag-news").test
    assert test.labels == ["World", "Sports", "Business", "Sci/Tech"]
    assert test.texts[0] == "Title 0 A test\\nrow"


def test_any_folder_loads_by_name_or_path_with_its_own_class_names(local):
    folder = local("pets", 2, train=20, test=2)
    assert "pets" in catalogue.names() and catalogue.is_available("pets")
    assert load_dataset("pets").labels == ["1", "2"]
    (folder / "classes.txt").write_text("cat\ndog\n", encoding="utf-8")
    assert load_dataset(folder).test.labels == ["cat", "dog"]
    assert load_dataset(folder / "train.csv", folder / "test.csv").test.labels == ["cat", "dog"]


def test_polarity_is_worked_out_from_the_stars(local):
    local("amazon", 5, train=50, test=5)
    assert load_split("amazon-polarity").labels == ["negative"] * 2 + ["positive"] * 2


def test_the_card_tells_a_sample_from_the_full_set(local):
    local("sst2", 2, train=6920, dev=10, test=1821)
    full = load_dataset("sst2").about
    local("sst2", 2, train=6919)
    sample = load_dataset("sst2").about
    assert (full["sample"], sample["sample"]) == (False, True)
    assert full["hash"] != sample["hash"]
    assert full["rows"]["dev"] == 10 and full["paper_length"] == {"characters": 160}


def test_cldr_has_real_phrases_in_twelve_languages():
    data = load_dataset("cldr")
    assert len(data.labels) == 12 and len(data.train) > 5000
    languages = {
        t: y
        for s in (data.train, data.dev, data.test)
        for t, y in zip(s.texts, s.labels, strict=True)
    }
    assert languages["Vereinigtes Königreich"] == "German"
    assert load_split("cldr").texts == data.test.texts


@pytest.mark.parametrize(("name", "length"), [("keyword", 60), ("keyword-500", 500)])
def test_each_keyword_text_has_its_own_keyword_and_no_other(name, length):
    assert catalogue.is_available(name)
    data = load_dataset(name)
    assert data.labels == list(KEYWORDS)
    for text, label in zip(data.train.texts, data.train.labels, strict=True):
        assert len(text) == length
        assert [word for word in KEYWORDS for _ in range(text.count(word))] == [label]


def test_a_keyword_length_out_of_range_gets_a_message():
    with pytest.raises(UserError, match="from 20 to 5000"):
        load_dataset("keyword-3")


def test_listing_the_catalogue_imports_no_pandas():
    code = "import sys, charcnn.data.catalogue as c; c.is_available('yelp'); print(*sys.modules)"
    environment = os.environ | {"PYTHONPATH": str(Path(catalogue.__file__).parents[2])}
    modules = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert not {"pandas", "huggingface_hub"} & set(modules.split())


@pytest.mark.parametrize("first", [0, 1])
def test_all_splits_number_their_classes_alike(local, save, first):
    for split, numbers in {"train": range(first, first + 4), "test": (1, 2, 3)}.items():
        rows = "".join(f"{n},{split} {word} {'x' * n}\n" for n in numbers for word in "abcdef")
        save(f"label,text\n{rows}", f"sets/ag-news/{split}.csv")
    expected = "World" if first else "Sports"
    assert load_dataset("ag-news").test.labels[0] == load_split("ag-news").labels[0] == expected


def test_yelps_escaped_line_ends_become_line_ends(local):
    local("yelp", 5, train=50, test=5)
    assert load_split("yelp").texts[0] == "Title 0 A test\nrow"


@pytest.mark.parametrize("place", ["", "sets/"])
@pytest.mark.parametrize("name", ["keyword", "sentiment"])
def test_a_folder_comes_before_a_built_in_set(local, save, reviews, monkeypatch, place, name):
    path = save(reviews({"a": 9, "b": 9}).to_csv(index=False), f"{place}{name}/train.csv")
    monkeypatch.chdir(path.parents[2 if place else 1])
    data = load_dataset(name)
    assert data.labels == ["a", "b"] and not data.about["catalogue"]
    assert load_split(catalogue.BuiltIn("keyword")).labels[0] in KEYWORDS
