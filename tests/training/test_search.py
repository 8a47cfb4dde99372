import pytest

from charcnn import registry
from charcnn.analysis import metrics
from charcnn.cli import main
from charcnn.commands.search import best_run
from charcnn.errors import UserError
from charcnn.training import runner
from charcnn.training.run import Run


def test_grid_then_dropout_and_an_interrupted_search_repeats_nothing(monkeypatch):
    tried = []

    def dev_score(run):
        if len(tried) == 3:
            tried.append("interrupted")
            raise KeyboardInterrupt
        tried.append(run.options)
        return (
            run.options["widest"] - run.options["layers"] - abs(run.options.get("dropout", 9) - 0.3)
        )

    monkeypatch.setattr(runner, "dev_score", dev_score)
    run = Run("keyword", arch="cnn-b", options={"filters": 8})
    with pytest.raises(KeyboardInterrupt):
        best_run(run)
    best = best_run(run)
    assert best.options == {"filters": 8, "layers": 1, "widest": 5, "dropout": 0.3}
    assert all(tried.count(options) == 1 for options in tried)
    assert {options["filters"] for options in tried if options != "interrupted"} == {8}


def test_the_command_scores_the_test_split_once(monkeypatch, capsys):
    scored, evaluate = [], metrics.evaluate
    monkeypatch.setattr(
        metrics, "evaluate", lambda m, t, *a: scored.append(len(t)) or evaluate(m, t, *a)
    )
    fixed = ["--set=filters=4", "--set=layers=1", "--set=dropout=0"]
    assert main(["search", "keyword-20", "--arch=cnn-b", "--epochs=1", "--name=best", *fixed]) == 0
    card = registry.read_card(registry.find("best"))
    assert scored.count(card["data"]["rows"]["test"]) == 1
    assert "2/2  dev" in capsys.readouterr().err


def test_a_baseline_has_nothing_to_search():
    with pytest.raises(UserError, match="nothing to search"):
        best_run(Run("keyword", arch="bag-of-words"))
