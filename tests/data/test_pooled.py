import pandas as pd

from charcnn.data import catalogue
from charcnn.data.load import load_dataset


def supply(root, name, texts):
    (root / name).mkdir()
    for split in ("train", "test"):
        rows = [(label, f"{text} {name} {split} {i}") for label, text in texts for i in range(10)]
        pd.DataFrame(rows, columns=["label", "text"]).to_csv(
            root / name / f"{split}.csv", index=False
        )


def test_sentiment_has_three_classes_and_no_mixed_or_long_reviews(tmp_path, monkeypatch):
    monkeypatch.setenv("CHARCNN_DATA", str(tmp_path))
    assert not catalogue.is_available("sentiment")
    for name in ("sst2", "semeval2017", "reddit-sentiment"):
        supply(tmp_path, name, [("negative", "bad"), ("neutral", "meh"), ("positive", "good")])
    for name in ("amazon", "yelp"):
        stars = {"1 star": "bad", "3 stars": "mixed", "4 stars": "good", "5 stars": "long " * 200}
        supply(tmp_path, name, stars.items())
    assert catalogue.is_available("sentiment")
    data = load_dataset("sentiment")
    rows = data.train.rows.query("source != 'templates'")
    pairs = {(label, text.split()[0]) for label, text in zip(rows.label, rows.text, strict=True)}
    assert pairs == {("negative", "bad"), ("neutral", "meh"), ("positive", "good")}
    assert len(data.test) == 150
    assert all(" test " in text for text in data.test.texts)


def test_languages_mends_latin_look_alikes_in_serbian(tmp_path, monkeypatch):
    monkeypatch.setenv("CHARCNN_DATA", str(tmp_path))
    supply(tmp_path, "lid-ntrex", [("Serbian", "д\x6fб\x61р Apple"), ("French", "bon")])
    supply(tmp_path, "lid-tatoeba", [("Basque", "on"), ("French", "bien")])
    data = load_dataset("languages")
    assert data.labels == ["Basque", "French", "Serbian"]
    assert data.train.texts[data.train.labels.index("Serbian")].startswith("добар Apple")
