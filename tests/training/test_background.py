import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import charcnn
from charcnn import library, paths
from charcnn.errors import UserError
from charcnn.training import background, jobs, runner
from charcnn.ui.trainer import board


def until(condition):
    deadline = time.monotonic() + 120  # only a failing test waits this long
    while not (result := condition()):
        assert time.monotonic() < deadline, background.listed()
        time.sleep(0.02)
    return result


def state(job):
    return next(state for other, state in background.listed() if other.folder == job.folder)


def workers(parent=None):
    running = []
    for child in psutil.Process(parent).children():
        try:
            running += [child] * ("charcnn.training.background" in child.cmdline())
        except psutil.Error:
            continue
    return running


@pytest.fixture(autouse=True)
def no_worker_outlives_a_test():
    yield
    for worker in workers():
        worker.kill()


def test_jobs_queue_stop_and_resume(tiny, table, same_weights):
    whole = runner.carry_out(tiny(), progress=False)
    endless = background.submit(tiny(name="endless", epochs=9999))
    assert state(endless)["state"] in jobs.ACTIVE
    assert background.submit(tiny(name="endless", epochs=9999)) == endless  # a double click
    with pytest.raises(UserError, match="choose another name"):
        background.submit(tiny(name="Endless"))
    cancelled, killed = background.submit(tiny(seed=1)), background.submit(tiny())
    Path(table).unlink()  # as an upload is, when the app ends
    report = until(lambda: (p := endless.read("progress")) and len(p["history"]) > 1 and p)
    assert report["curve"] and report["seconds_left"] > 0 and endless.kernels.exists()
    until(lambda: [state(job)["state"] for job in (endless, killed)] == ["running", "queued"])
    if sys.platform != "win32":
        assert all(w.nice() >= min(psutil.Process().nice() + 1, 19) for w in workers())

    background.stop(cancelled)
    next(w for w in workers() if str(killed.folder) in w.cmdline()).kill()
    until(lambda: not cancelled.is_alive() and not killed.is_alive())
    assert "model" not in state(cancelled) and state(killed)["state"] == "paused"
    background.start(killed)
    background.stop(endless)
    until(lambda: not workers())
    card = charcnn.load("endless").card
    record = card["training"]
    assert state(endless)["state"] == "stopped" and record["stopped"] < 1 <= record["kept_epoch"]
    assert card["metrics"]["test"]["rows"] == card["data"]["rows"]["test"]
    assert state(killed)["state"] == "done" and same_weights(whole, charcnn.load(killed.name))
    assert not [*jobs.root().rglob("*.csv"), *jobs.root().rglob("checkpoint.*")]


def test_a_job_ends_with_its_app_and_keeps_its_checkpoint(table, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(  # or the first checkpoint takes three seconds
        "import sys\nif 'charcnn.training.background' in sys.orig_argv:\n"
        "    from charcnn.training import runner; runner.CHECKPOINT_SECONDS = 0"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    script = (
        "import sys; from charcnn.training import background, run;"
        "background.submit(run.Run(sys.argv[1], arch='cnn-a', epochs=9999)); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script, table], stdin=subprocess.PIPE) as app:
        (job,) = until(jobs.every)
        until(job.checkpoint.exists)
        (worker,) = workers(app.pid)
        app.kill()
    until(lambda: not job.is_alive())
    until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    with runner.prepared(jobs.unfinished()) as training:
        assert training.progress.step > 0


def test_a_job_is_starting_until_its_process_has_claimed_it(tiny, monkeypatch):
    monkeypatch.setattr(background, "_spawn", lambda job: None)  # as on a very busy computer
    job = background.submit(tiny())
    assert "Starting." in board.of_jobs(background.listed()) and not job.can_resume()
    monkeypatch.setattr(jobs, "MAX_STARTING_SECONDS", 0)
    assert "Interrupted." in board.of_jobs(background.listed()) and job.can_resume()


def test_the_board_follows_a_jobs_own_model_and_warns_before_its_rows_are_lost(tiny):
    card = runner.carry_out(tiny(name="first", epochs=1), progress=False).card
    jobs.create(tiny()).mark(state="done", model="first", checksum=card["checksum"])
    assert "a download does not hold them" in board.of_models()
    library.rename("first", "renamed")
    runner.carry_out(tiny(name="first", epochs=1, seed=1), progress=False)
    assert "<b>renamed</b>" in board.of_jobs(background.listed())
    library.delete("renamed")
    assert "deleted or replaced" in board.of_jobs(background.listed())


def test_a_report_that_windows_will_not_let_through_ends_no_job(tiny, monkeypatch):
    def refuse(draft, target):
        raise PermissionError

    job = jobs.create(tiny(epochs=1))
    with runner.prepared(job) as training:
        monkeypatch.setattr(paths, "PAUSES", ())
        monkeypatch.setattr(Path, "replace", refuse)
        list(background.reported(training.steps(), training, job))
    assert training.record()["history"] and not job.read("progress")
    assert not [*job.folder.glob("*.draft")]
