"""No model is lost, whichever change to the disk is the last before a process dies."""

import itertools
import os
import shutil
import sys
from pathlib import Path

import pytest

import charcnn
from charcnn import library, paths, registry, store
from charcnn.errors import UserError
from charcnn.training import jobs, runner

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
CHANGES = ("os.rename", "os.remove")  # and opening a file to write
KILLED = 9


@pytest.fixture
def after_each_kill(home, tmp_path):
    """Yields after `action` has died before its first change to the disk, its second, and so on."""
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")

    def attempt(action, allowed):
        changes = itertools.count()

        def hook(event, args):
            changing = event in CHANGES or (event == "open" and "w" in (args[1] or ""))
            if changing and next(changes) == allowed:
                os._exit(KILLED)

        if child := os.fork():
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        try:
            sys.addaudithook(hook)
            action()
            os._exit(0)
        finally:
            os._exit(1)

    def each(action, reset=lambda: None):
        before = shutil.copytree(home, tmp_path / "before")
        for allowed in itertools.count():
            shutil.rmtree(home)
            shutil.copytree(before, home)
            reset()
            code = attempt(action, allowed)
            assert code in (0, KILLED)
            yield
            if code == 0:
                return

    return each


def seeds():
    """The seed of each of the user's models, if all are whole and nothing is left beside them."""
    by_name = {}
    for name, folder in library.own().items():
        registry.verify(folder)
        by_name[name] = registry.read_card(folder)["training"]["seed"]
    assert {folder.name for folder in registry.trained().iterdir()} == set(by_name)
    return tuple(sorted(by_name.items()))


@pytest.mark.parametrize(
    ("action", "outcome"),
    [
        (lambda files, _: store.add(files, "m", {}), [("m", 1), ("m-2", 2)]),
        (lambda files, _: store.add(files, "m", {"rows": b""}, overwrite=True), [("m", 2)]),
        (lambda _, archive: library.import_archive(archive), [("m", 1), ("new", 2)]),
        (lambda *_: library.rename("m", "n"), [("n", 1)]),
        (lambda *_: library.delete("m"), []),
    ],
    ids=["store", "replace", "import", "rename", "delete"],
)
def test_a_change_is_made_whole_or_not_at_all(after_each_kill, tmp_path, action, outcome):
    model = charcnn.load(Path(__file__).parents[1] / "stored/format-1/bag-of-words")
    for seed, name in enumerate(["m", "new"], 1):
        model.card["training"]["seed"] = seed
        store.add(files := store.files_of(model, model.network.state_dict()), name, {})
    archive = library.export("new", tmp_path)
    library.delete("new")
    outcomes = {seeds() for _ in after_each_kill(lambda: action(files, archive))}
    assert outcomes == {(("m", 1),), tuple(outcome)}


def test_a_run_that_replaces_a_model_can_be_resumed_after_any_kill(
    tiny, table, keyword_rows, after_each_kill, same_weights, checkpoint_every_step
):
    keyword_rows[:30].to_csv(table, index=False)  # two steps
    run = tiny(name="m", seed=2, epochs=1, overwrite=True)
    unbroken = runner.carry_out(run, progress=False)
    runner.carry_out(tiny(name="m", seed=1, epochs=1, overwrite=True), progress=False)
    from_checkpoints = 0
    for _ in after_each_kill(
        lambda: runner.resume(jobs.unfinished(), False), lambda: jobs.create(run)
    ):
        assert seeds() in [(("m", 1),), (("m", 2),)]
        for job in jobs.every():
            from_checkpoints += job.checkpoint.exists()
            runner.resume(job, progress=False)
        assert same_weights(unbroken, charcnn.load("m")) and not jobs.every()
    assert from_checkpoints > 2


@pytest.mark.parametrize("refusals", [1, 99])
def test_a_virus_scanner_costs_no_run(tiny, monkeypatch, refusals):
    runner.carry_out(tiny(name="m", seed=1, epochs=1), progress=False)
    replace, left = Path.replace, iter(range(refusals))

    def refuse_the_new_model(source, target):
        if source.parent.name == "new" and next(left, None) is not None:
            raise PermissionError
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", refuse_the_new_model)
        patch.setattr(paths, "PAUSES", (0,))
        try:
            runner.carry_out(tiny(name="m", seed=2, epochs=1, overwrite=True), progress=False)
        except UserError as error:
            assert "--resume m" in str(error)
    assert seeds() == (("m", 2 if refusals == 1 else 1),)
    for job in jobs.every():
        runner.resume(job, progress=False)
    assert seeds() == (("m", 2),)


def test_the_draft_of_a_living_writer_is_left_alone():
    with registry.changing(), paths.atomic_folder(registry.trained() / "m") as draft:
        assert not library.own() and draft.is_dir()
    assert list(library.own()) == ["m"]
