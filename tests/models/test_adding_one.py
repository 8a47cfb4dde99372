"""Runs the code in docs/adding-an-architecture.md."""

import re
import sys
from pathlib import Path

import charcnn.models
from charcnn.models import presets

PAGE = Path(__file__).parents[2] / "docs" / "adding-an-architecture.md"


def test_the_worked_example(tmp_path, monkeypatch):
    file, line, use = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.S)
    (tmp_path / "gated.py").write_text(file, encoding="utf-8")
    monkeypatch.setattr(charcnn.models, "__path__", [*charcnn.models.__path__, str(tmp_path)])
    ((name, preset),) = eval(f"{{{line}}}", vars(presets)).items()
    monkeypatch.setitem(presets.PRESETS, name, preset)
    try:
        exec(use, names := {})
    finally:
        sys.modules.pop("charcnn.models.gated", None)
    why = names["why"]
    assert names["model"].card["metrics"]["test"]["accuracy"] > 0.9
    assert why.label == "violin"
    assert why.text[why.scores.index(max(why.scores))] in "violin"
