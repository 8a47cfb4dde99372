import gzip

import numpy as np
import pytest

from charcnn.errors import UserError
from charcnn.text import centroids
from charcnn.text.words import Words

VECTORS = {
    "</s>": [1, 1],
    "Cat": [1, 0.1],
    "cat": [9, 9],
    "New_York": [1, 1],
    "café": [0, 2],
    "dog": [3, 0],
    "tea": [0.1, 1],
}


def content(form):
    def entry(word, vector):
        if form == "text":
            return f"{word} {vector[0]} {vector[1]} \r\n".encode()
        return f"{word} ".encode() + np.array(vector, "<f4").tobytes() + b"\n" * (form == "lines")

    return b"7 2\n" + b"".join(entry(*item) for item in VECTORS.items())


@pytest.fixture
def file(tmp_path):
    (tmp_path / "word2vec.bin").write_bytes(content("binary"))
    return tmp_path / "word2vec.bin"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("form", ["text", "binary", "lines"])
def test_every_form_reads_the_same(file, form, pack):
    file.write_bytes(pack(content(form)))
    words, vectors = centroids.read_vectors(file)
    assert words == ["cat", "café", "dog", "tea"]
    assert np.allclose(vectors, [[1, 0.1], [0, 2], [3, 0], [0.1, 1]])


def test_reading_stops_at_the_cap(file, monkeypatch):
    monkeypatch.setattr(centroids, "MAX_WORDS", 2)
    file.write_bytes(content("binary")[:-5])
    assert centroids.read_vectors(file)[0] == ["cat", "café"]


@pytest.mark.parametrize(
    "bad",
    [
        b"",
        b"label,text\n",
        b"0 2\n",
        b"1 99999999999\n",
        content("binary")[:-5],
        gzip.compress(content("text"))[:-20],
    ],
)
def test_other_files_are_refused(file, bad):
    file.write_bytes(bad)
    with pytest.raises(UserError, match="not a whole word2vec file"):
        centroids.clusters(str(file))


def test_near_words_share_an_id_and_clusters_are_kept_by_content(file, monkeypatch):
    monkeypatch.setattr(centroids, "BAG", 2)
    found = centroids.clusters(str(file))
    cat, dog, tea, cafe = Words(found).encode(["cat dog tea café"])[0]
    assert cat == dog != tea == cafe
    moved = file.rename(file.with_name("other"))
    monkeypatch.setattr(centroids, "_cluster", lambda words, vectors: ["again"])
    assert centroids.clusters(str(moved)) == found
    moved.write_bytes(content("text"))
    assert centroids.clusters(str(moved)) == ("again",)


def test_where_the_vectors_come_from(file, monkeypatch):
    with pytest.raises(UserError, match="give --vectors"):
        centroids.clusters(None)
    with pytest.raises(UserError, match="no file of word vectors"):
        centroids.clusters(str(file.with_name("missing")))
    monkeypatch.setenv("CHARCNN_DATA", str(file.parent))
    assert "dog" in centroids.clusters(None)
