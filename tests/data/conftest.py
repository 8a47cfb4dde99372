import socket

import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def bare_computer(tmp_path, monkeypatch):
    """No local data sets, no downloads so far, and a Hub that refuses every connection."""
    monkeypatch.delenv("CHARCNN_DATA", raising=False)
    monkeypatch.setenv("CHARCNN_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        yield


@pytest.fixture
def save(tmp_path):
    def save(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def reviews():
    """A table with this many different texts for each label."""

    def reviews(counts, word="review"):
        rows = [(f"{word} {i} is {label}", label) for label, n in counts.items() for i in range(n)]
        return pd.DataFrame(rows, columns=["text", "label"])

    return reviews
