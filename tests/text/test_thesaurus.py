import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest

import charcnn
from charcnn.errors import UserError
from charcnn.text import thesaurus
from charcnn.training.run import Run
from charcnn.training.task import set_up

DAT = b"""UTF-8
big|2
(adj)|large|Big|small (antonym)|huge
(adj)|large|vast|great
cat|1
(noun)|feline (generic term)
ice|1
(noun)|frost
ice cream|1
(noun)|gelato
"""
INSTALLED = thesaurus.INSTALLED[0] / thesaurus.NAME


@pytest.fixture
def file(tmp_path):
    (tmp_path / "th.dat").write_bytes(DAT)
    return tmp_path / "th.dat"


@pytest.fixture
def small(file):
    return thesaurus.load(str(file))


@pytest.fixture
def server(monkeypatch):
    """A stand-in for the download's source, on a computer with no thesaurus installed."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(server.content)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.content = 200, DAT
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(thesaurus, "INSTALLED", ())
        monkeypatch.setattr(thesaurus, "URL", f"http://127.0.0.1:{server.server_port}/th.dat")
        monkeypatch.setattr(thesaurus, "SHA256", hashlib.sha256(DAT).hexdigest())
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def assert_halving(draws, outcomes):
    wanted = 0.5 ** np.arange(outcomes)
    assert np.bincount(draws) / len(draws) == pytest.approx(wanted / wanted.sum(), abs=0.02)


def test_only_true_synonyms_are_read_in_order(small):
    assert small.synonyms["big"] == ("large", "huge", "vast", "great")
    assert "cat" not in small.synonyms


@pytest.mark.parametrize("words", [1, 4])
def test_the_number_of_words_replaced_is_geometric(small, words):
    rng = np.random.default_rng(0)
    texts = [small.reword("ice " * words, rng).split() for _ in range(5000)]
    replaced = np.array(texts) == "frost"
    assert_halving(replaced.sum(axis=1), words + 1)
    assert np.ptp(replaced.mean(axis=0)) < 0.03  # no place is preferred


def test_the_rank_of_the_synonym_is_geometric(small):
    rng = np.random.default_rng(0)
    words = [small.reword("big", rng) for _ in range(12_000)]
    assert_halving([small.synonyms["big"].index(word) for word in words if word != "big"], 4)


def test_variants_replace_whole_words_and_phrases(small):
    assert set(small.variants("Ice cream, nice ice!")) == {
        "Gelato, nice ice!",
        "Ice cream, nice frost!",
        "Gelato, nice frost!",
    }
    assert len(small.variants("big big", count=2)) == 2
    assert small.variants("İ cat") == small.variants("") == []


def test_training_texts_are_reworded_afresh_and_dev_texts_never(file):
    table = pd.DataFrame({"label": ["a", "b"] * 40, "text": [f"Big ice {i}" for i in range(80)]})
    task = set_up(Run("DataFrame", arch="cnn-a", thesaurus=str(file)), {"data": table})[1]
    first, again, second = (task.reword(np.random.default_rng(seed)) for seed in (0, 0, 1))
    assert first == again != second
    assert any(text.startswith("large ") for text in first)
    assert all(text.startswith("big ice") for text in task.train.texts + task.dev.texts)
    card = charcnn.train(table, False, arch="bag-of-words", thesaurus=file).card
    assert card["training"]["settings"]["rows"] == 2 * len(task.train)


@pytest.mark.parametrize("bad", [b"", b"label,text\na,b", b"UTF-8\n", DAT[:30], b"\xff\xfe\x00"])
def test_other_files_are_refused(file, bad):
    file.write_bytes(bad)
    with pytest.raises(UserError, match="not a MyThes thesaurus"):
        thesaurus.load(str(file))
    with pytest.raises(UserError, match="no thesaurus at"):
        thesaurus.load(str(file.parent))


def test_a_download_is_kept(server):
    assert thesaurus.find() is None
    assert "big" in thesaurus.load().synonyms
    server.status = 500
    assert "big" in thesaurus.load().synonyms


@pytest.mark.parametrize(("status", "message"), [(200, "wrong checksum"), (404, "go online")])
def test_a_bad_download_leaves_nothing(server, home, status, message):
    server.status, server.content = status, DAT[:-1]
    with pytest.raises(UserError, match=message):
        thesaurus.load()
    assert not home.exists()


@pytest.mark.skipif(not INSTALLED.is_file(), reason="mythes-en-us is not installed")
def test_the_real_thesaurus():
    real = thesaurus.load(str(INSTALLED))
    assert "automobile" in real.synonyms["car"] and "bad" not in real.synonyms["good"]
    assert real.replaceable("the United States") == [(4, 17)]
