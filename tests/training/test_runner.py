import errno
import os
from dataclasses import replace
from pathlib import Path

import pytest
import torch

import charcnn
from charcnn import cli, held_out, library, registry
from charcnn.errors import UserError
from charcnn.training import finishing, hardware, jobs, runner
from charcnn.training.loop import Trainer

CONVNET = {"arch": "small", "options": {"filters": 8, "hidden": 8}, "length": 150}
FULL = OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture
def break_off(monkeypatch, checkpoint_every_step):
    """Runs with a checkpoint after every step, until `error` is raised at a step."""

    def attempt(run, step=13, error=KeyboardInterrupt, expected=KeyboardInterrupt):
        learn, done = Trainer.learn, []

        def failing(self, *batch):
            if len(done) == step:
                raise error
            done.append(step)
            return learn(self, *batch)

        with monkeypatch.context() as patch, pytest.raises(expected) as caught:
            patch.setattr(Trainer, "learn", failing)
            runner.carry_out(run, progress=False)
        return str(caught.value)

    return attempt


@pytest.mark.parametrize(
    ("changes", "step"),
    [
        ({}, 0),
        ({}, 14),
        (CONVNET, 5),
        (CONVNET, 19),
        ({"arch": "ngram-convnet", "options": {"buckets": 4096}}, 14),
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


@pytest.mark.parametrize("existed", [True, False])
def test_overwrite_spares_a_model_that_is_newer_than_the_run(
    tiny, break_off, same_weights, existed
):
    if existed:
        runner.carry_out(tiny(name="m", epochs=1), progress=False)
    break_off(tiny(name="m", overwrite=True))
    newer = runner.carry_out(tiny(name="m", epochs=1, seed=1, overwrite=True), progress=False)
    assert runner.resume(jobs.unfinished("m"), progress=False).name == "m-2"
    assert same_weights(newer, charcnn.load("m"))


def test_a_default_name_tells_of_no_file(tiny, tmp_path, monkeypatch):
    assert jobs.new_name(tiny()).startswith("cnn-a-")
    assert jobs.new_name(tiny(data="keyword")).startswith("keyword-cnn-a-")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "keyword").mkdir()  # the user's own rows
    assert jobs.new_name(tiny(data="keyword")).startswith("cnn-a-")
    assert jobs.create(tiny(data="keyword"), background=True).run.data == str(tmp_path / "keyword")


def test_a_mac_trains_on_its_cpu_unless_asked(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.mps, "is_available", lambda: True)
    assert (hardware.find().device, hardware.find("mps").device) == ("cpu", "mps")


def test_a_gpu_that_is_too_old_is_explained(tiny, break_off):
    error = RuntimeError("CUDA error: no kernel image is available for execution on the device")
    assert "--device cpu" in break_off(tiny(), step=0, error=error, expected=UserError)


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
    break_off(runs[1], step=13)
    steps, learn = [], Trainer.learn
    monkeypatch.setattr(
        Trainer, "learn", lambda t, *a: steps.append(t.progress.step) or learn(t, *a)
    )
    assert [card["name"] for card in runner.carry_out_all(runs, False)] == ["a", "b"]
    assert min(steps) == 13
    with pytest.raises(UserError, match="exists"):
        runner.carry_out_all([replace(runs[0], seed=5)], False)


def test_a_list_trains_again_on_a_file_that_has_changed(tiny, break_off, table, keyword_rows):
    runs = [tiny(name="finished", epochs=1), tiny(name="unfinished")]
    before = runner.carry_out(runs[0], progress=False).card
    break_off(runs[1])
    keyword_rows[:100].to_csv(table, index=False)
    cards = runner.carry_out_all(runs, progress=False)
    assert cards[0]["data"]["hash"] == cards[1]["data"]["hash"] != before["data"]["hash"]
    assert list(library.own()) == ["finished", "unfinished"] and not jobs.every()


def test_a_model_can_be_made_in_memory_and_stored_later(tiny, home):
    training = runner.train(tiny(int8=True))
    model = finishing.measure(training)
    assert not home.exists()
    stored = charcnn.load(finishing.finish(training, "later"))
    assert stored.predict_proba(["a falcon"]) == pytest.approx(model.predict_proba(["a falcon"]))
    assert {"rate", "muon_rate", "decay", "batch", "smoothing"} <= set(
        stored.card["training"]["settings"]
    )


def test_a_bag_of_words_keeps_no_word_of_a_single_row(tiny, keyword_rows):
    rows = keyword_rows.assign(text=[f"hello smith{i} smith{i}" for i in range(len(keyword_rows))])
    model = runner.carry_out(tiny(arch="bag-of-words", options={}), {"data": rows}, False)
    assert "hello" in model.encoder.vocabulary
    assert not any(b"smith" in (model.folder / file).read_bytes() for file in library.MAX_BYTES)


def test_the_dev_score_stores_nothing(tiny, home):
    score = runner.dev_score(tiny())
    assert not home.exists()
    history = runner.carry_out(tiny(), progress=False).card["training"]["history"]
    assert score == max(epoch["dev_score"] for epoch in history)


def test_training_metrics_are_of_a_sample(tiny, monkeypatch):
    monkeypatch.setattr(held_out, "TRAIN_ROWS", 50)
    card = runner.carry_out(tiny(), progress=False).card
    assert card["metrics"]["train"]["rows"] == 50 < card["data"]["rows"]["train"]
