import math
import os

import pytest
import torch

from charcnn import paths
from charcnn.data import generated


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty CHARCNN_HOME. Child processes get it too, and work on one thread."""
    monkeypatch.setenv("CHARCNN_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("PYTHONPATH", str(paths.APP_ROOT), prepend=os.pathsep)
    monkeypatch.setattr("charcnn.training.calibration.ENOUGH_ROWS", 0)  # one training for a run
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield tmp_path / "home"
    torch.set_num_threads(before)


@pytest.fixture(scope="session")
def keyword_rows():
    return generated.tables("keyword-20")["train"][:200]


@pytest.fixture
def table(tmp_path, keyword_rows):
    keyword_rows.to_csv(tmp_path / "rows.csv", index=False)
    return str(tmp_path / "rows.csv")


@pytest.fixture
def tiny(table):
    """Makes a run that takes a fraction of a second."""
    from charcnn.training.run import Run

    def make(**changes):
        small = {"arch": "cnn-a", "options": {"filters": 16, "embedding": 8}, "epochs": 2}
        return Run(**{"data": table, "device": "cpu", "precision": "float32"} | small | changes)

    return make


@pytest.fixture
def checkpoint_every_step(monkeypatch):
    monkeypatch.setattr("charcnn.training.runner.CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr("charcnn.training.runner.CHECKPOINT_SHARE", math.inf)


@pytest.fixture
def same_weights():
    def compare(first, second):
        a, b = first.network.state_dict(), second.network.state_dict()
        return a.keys() == b.keys() and all(torch.equal(a[name], b[name]) for name in a)

    return compare
