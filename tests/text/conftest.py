import pytest


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("CHARCNN_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("CHARCNN_DATA", raising=False)
    return tmp_path / "home"
