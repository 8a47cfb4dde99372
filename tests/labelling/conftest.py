import pytest


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("CHARCNN_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("CHARCNN_DATA", raising=False)
    monkeypatch.chdir(tmp_path)
