import errno
import math
import os
from dataclasses import replace
from pathlib import Path

import pytest
import torch

import charcnn
from charcnn import cli, held_out, registry
from charcnn.errors import UserError
from charcnn.training import jobs, runner
from charcnn.training.loop import Trainer

CONVNET = {"arch": "small", "options": {"filters": 8, "hidden": 8}, "length": 150}
FULL = OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture
def break_off(monkeypatch):
    """Runs with a checkpoint after every step, until `error` is raised at a step."""

    def attempt(run, step=25, error=KeyboardInterrupt, expected=KeyboardInterrupt):
        learn, done = Trainer.learn, []

        def failing(self, *batch):
            if len(done) == step:
                raise error
            done.append(step)
            return learn(self, *batch)

        with monkeypatch.context() as patch, pytest.raises(expected) as caught:
            patch.setattr(Trainer, "learn", failing)
            patch.setattr(runner, "CHECKPOINT_SECONDS", 0)
            patch.setattr(runner, "CHECKPOINT_SHARE", math.inf)
            runner.carry_out(run, progress=False)
        return str(caught.value)

    return attempt


@pytest.mark.parametrize(
    ("changes", "step"),
    [
        ({}, 0),
        ({}, 27),
        (CONVNET, 12),
        (CONVNET, 37),
        ({"arch": "ngram-convnet", "options": {}}, 27),
    ],
)
def test_a_resumed_run_ends_like_an_unbroken_one(tiny, break_off, same_weights, changes, step):
    whole = runner.carry_out(tiny(**changes), progress=False)
    break_off(tiny(**changes), step)
    job = jobs.unfinished()
    assert job.checkpoint.exists() == (step > 0)
    resumed = runner.resume(job, progress=False)
    assert same_weights(whole, resumed)
    assert resumed.card["training"]["history"] == whole.card["training"]["history"]
    assert not list(jobs.root().iterdir())


def test_resume_from_another_folder_with_other_defaults(
    tiny, break_off, table, monkeypatch, capsys
):
    monkeypatch.chdir(Path(table).parent)
    monkeypatch.setattr("charcnn.training.hardware._has_bfloat16", lambda _: False)
    break_off(tiny(data="rows.csv", name="my model", precision=None))
    assert 'charcnn train --resume "my model"' in capsys.readouterr().err
    monkeypatch.chdir(jobs.root())
    monkeypatch.setattr("charcnn.training.hardware._has_bfloat16", lambda _: True)
    torch.set_num_threads(2)
    assert cli.main(["train", "--resume", "my model"]) == 0
    record = charcnn.load("my model").card["training"]
    assert record["precision"] == "float32" and record["hardware"].endswith("1 thread")
    assert torch.get_num_threads() == 2


@pytest.mark.parametrize("words", [[], ["--resume"], ["--resume", "x"], ["keyword", "--resume"]])
def test_nothing_to_train_or_resume(words, capsys):
    assert cli.main(["train", *words]) == 1
    assert capsys.readouterr().err.count("\n") == 1


def test_changed_data_is_refused_and_the_checkpoint_kept(tiny, break_off, table):
    break_off(tiny())
    rows = Path(table).read_bytes()
    Path(table).write_bytes(rows + b"falcon,falcon\n")
    with pytest.raises(UserError, match="have changed"):
        runner.resume(jobs.unfinished(), progress=False)
    Path(table).unlink()
    with pytest.raises(UserError, match="no file"):
        runner.resume(jobs.unfinished(), progress=False)
    Path(table).write_bytes(rows)
    assert jobs.unfinished().checkpoint.exists()
    assert runner.resume(jobs.unfinished(), progress=False).labels


def test_a_torn_checkpoint_means_starting_again(tiny, break_off, same_weights):
    whole = runner.carry_out(tiny(), progress=False)
    break_off(tiny())
    os.truncate(jobs.unfinished().checkpoint, 500)
    assert same_weights(whole, runner.resume(jobs.unfinished(), progress=False))


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (FULL, "disk is full"),
        (MemoryError(), "too little memory"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "too little memory"),
    ],
)
def test_running_short_is_explained_and_can_be_resumed(tiny, break_off, error, message):
    said = break_off(tiny(name="big"), error=error, expected=UserError)
    assert message in said and "--resume big" in said
    assert jobs.unfinished("big").checkpoint.exists()


def test_a_disk_that_fills_at_the_end_harms_no_model(tiny, monkeypatch, same_weights):
    old = runner.carry_out(tiny(name="kept"), progress=False)

    def full(_):
        raise FULL

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UserError, match="disk is full"):
        runner.carry_out(tiny(name="kept", seed=1, overwrite=True), progress=False)
    assert same_weights(old, charcnn.load("kept"))
    assert [folder.name for folder in registry.trained().iterdir()] == ["kept"]


def test_a_network_too_large_for_any_memory_is_refused(tiny):
    with pytest.raises(UserError, match="GB of memory|at most"):
        runner.carry_out(tiny(arch="small", options={"filters": 10**6}), progress=False)


def test_nan_ends_the_run_and_leaves_nothing(tiny, monkeypatch, home):
    monkeypatch.setattr("charcnn.training.recipes.Recipe.pace", lambda *_: 1e30)
    with pytest.raises(UserError, match="The loss became (nan|inf)"):
        runner.carry_out(tiny(), progress=False)
    assert not [path for path in home.rglob("*") if path.is_file()]


def test_a_name_in_use_is_never_overwritten(tiny, break_off, same_weights):
    break_off(tiny(name="twin"))
    first = runner.carry_out(tiny(name="twin", seed=1), progress=False)
    with pytest.raises(UserError, match="exists"):
        runner.carry_out(tiny(name="TWIN"), progress=False)
    assert runner.resume(jobs.unfinished("twin"), progress=False).name == "twin-2"
    assert same_weights(first, charcnn.load("twin"))


def test_a_job_has_one_process_at_a_time(tiny):
    job = jobs.create(tiny())
    with job.claim():
        assert not job.can_resume()
        with pytest.raises(UserError, match="already training"):
            runner.resume(job)
    assert job.can_resume()


def test_a_list_skips_what_is_finished_and_resumes_the_rest(tiny, break_off, monkeypatch):
    runs = [tiny(name="a"), tiny(name="b", seed=1)]
    runner.carry_out(runs[0], progress=False)
    break_off(runs[1], step=25)
    steps, learn = [], Trainer.learn
    monkeypatch.setattr(
        Trainer, "learn", lambda t, *a: steps.append(t.progress.step) or learn(t, *a)
    )
    assert [card["name"] for card in runner.carry_out_all(runs, False)] == ["a", "b"]
    assert min(steps) == 25
    with pytest.raises(UserError, match="exists"):
        runner.carry_out_all([replace(runs[0], seed=5)], False)


def test_the_dev_score_stores_nothing(tiny, home):
    score = runner.dev_score(tiny())
    assert not home.exists()
    history = runner.carry_out(tiny(), progress=False).card["training"]["history"]
    assert score == max(epoch["dev_score"] for epoch in history)


def test_training_metrics_are_of_a_sample(tiny, monkeypatch):
    monkeypatch.setattr(held_out, "TRAIN_ROWS", 50)
    card = runner.carry_out(tiny(), progress=False).card
    assert card["metrics"]["train"]["rows"] == 50 < card["data"]["rows"]["train"]
