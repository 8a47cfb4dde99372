import errno
import json
import os
import random
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.torch import load_file, save

import charcnn
from charcnn import cli, held_out, library, paths, registry, store
from charcnn.analysis import report
from charcnn.data import generated
from charcnn.errors import UserError


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CHARCNN_HOME", str(tmp_path_factory.mktemp("original")))
        rows = generated.tables("keyword-20")["train"][:200]
        return charcnn.train(rows, False, arch="cnn-a", epochs=1, options={"filters": 8}).folder


@pytest.fixture
def folder(original, tmp_path, monkeypatch):
    monkeypatch.setenv("CHARCNN_HOME", str(tmp_path / "home"))
    return shutil.copytree(original, registry.trained() / "mine")


def edit_card(folder, path, value):
    card = inner = json.loads((folder / registry.CARD).read_text(encoding="utf-8"))
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = value
    (folder / registry.CARD).write_text(json.dumps(card), encoding="utf-8")


def edit_weights(folder, change):
    with safe_open(folder / registry.WEIGHTS, "pt") as file:
        metadata = file.metadata()
    weights = load_file(folder / registry.WEIGHTS)
    content = save(weights | change(*next(iter(weights.items()))), metadata)
    del weights
    (folder / registry.WEIGHTS).write_bytes(content)


def zipped(folder, tmp_path, extra=None, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(tmp_path / "gift.zip", "w", compression) as archive:
        for file in folder.iterdir():
            archive.write(file, f"../../{file.name}")
        for name, content in (extra or {}).items():
            archive.writestr(name, content)
    return tmp_path / "gift.zip"


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda f: (f / registry.CARD).unlink(), "damaged"),
        (lambda f: (f / registry.CARD).write_text("[" * 100_000), "damaged"),
        (lambda f: (f / registry.WEIGHTS).unlink(), "damaged"),
        (lambda f: os.truncate(f / registry.WEIGHTS, 3000), "damaged"),
        (lambda f: edit_card(f, ["format"], 99), "newer format"),
        (lambda f: edit_card(f, ["arch"], "transformer"), "unknown architecture 'transformer'"),
        (lambda f: edit_card(f, ["metrics", "test"], {}), "metrics.test.rows"),
    ],
)
def test_a_damaged_model_is_reported_by_name(folder, harm, message, capsys):
    harm(folder)
    with pytest.raises(UserError, match=f"'mine'.*{message}"):
        charcnn.load("mine")
    assert cli.main(["models"]) == 0
    out, err = capsys.readouterr()
    assert "'mine'" in err and "mine" not in out
    library.delete("mine")
    assert not list(registry.trained().iterdir())


def places(value, path=()):
    inner = value.items() if type(value) is dict else enumerate(value[:1])
    for key, item in inner:
        yield (*path, key)
        if type(item) in (dict, list):
            yield from places(item, (*path, key))


@settings(
    derandomize=True,
    max_examples=100,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.data(), st.sampled_from([None, "x", "\ud800", -1, 0, 10**30, float("nan"), [], {}]))
def test_a_card_that_passes_breaks_nothing(original, folder, data, value):
    shutil.copy(original / registry.CARD, folder)
    card = json.loads((folder / registry.CARD).read_text(encoding="utf-8"))
    del card["checksum"]  # as in format 1, so that every other check has its turn
    (folder / registry.CARD).write_text(json.dumps(card), encoding="utf-8")
    edit_card(folder, data.draw(st.sampled_from(list(places(card)))), value)
    with suppress(UserError):
        assert "\n".join(report.on_training(registry.read_card(folder))).encode()
        assert charcnn.load("mine").predict_proba(["a falcon", ""]).sum() > 0


def zero_some_weights(folder):
    content = (folder / registry.WEIGHTS).read_bytes()
    (folder / registry.WEIGHTS).write_bytes(content[:-400] + bytes(400))


@pytest.mark.parametrize(
    "harm",
    [
        zero_some_weights,
        lambda f: edit_card(f, ["encoder", "lower"], False),
        lambda f: edit_card(f, ["calibration", "temperatures"], [9.0, 9.0]),
    ],
)
def test_the_checksum_notices_what_would_change_the_answers(folder, tmp_path, harm):
    harm(folder)
    for action in (charcnn.load, lambda name: library.export(name, tmp_path)):
        with pytest.raises(UserError, match="'mine'.*changed since"):
            action("mine")
    registry.seal(folder)
    assert charcnn.load("mine").labels


@pytest.mark.parametrize(
    ("path", "value"),
    [(["encoder", "orders"], [1]), (["encoder", "kind"], "characters"), (["labels", 0], "other")],
)
def test_an_edited_card_of_format_1_gets_a_sentence(tmp_path, path, value):
    folder = shutil.copytree(
        Path(__file__).parent / "stored/format-1/char-ngrams", tmp_path / "old"
    )
    edit_card(folder, path, value)
    with pytest.raises(UserError, match="is damaged"):
        charcnn.load(folder)


def test_a_card_cannot_rename_its_model_or_pass_for_bundled(folder):
    edit_card(folder, ["name"], "other")
    edit_card(folder, ["bundled"], True)
    assert (registry.read_card(folder)["name"], registry.read_card(folder)["bundled"]) == (
        "mine",
        False,
    )


def test_a_model_replaced_or_deleted_on_disk_is_noticed(folder):
    assert store.load_shared("mine") is store.load_shared("mine")
    edit_card(folder, ["training", "seed"], 7)
    os.utime(folder / registry.CARD, (1, 1))
    assert store.load_shared("mine").card["training"]["seed"] == 7
    library.delete("mine")
    with pytest.raises(UserError, match="no model"):
        store.load_shared("mine")


def test_renaming(folder):
    shutil.copytree(folder, folder.with_name("other"))
    for name in ("OTHER", "../out", "", "con", "ag-news-small"):
        with pytest.raises(UserError):
            library.rename("mine", name)
    library.rename("mine", "Mine")
    library.rename("Mine", "评论 2")
    assert set(library.own()) == {"other", "评论 2"} and charcnn.load("评论 2").name == "评论 2"


@pytest.mark.parametrize("name", ["ag-news-small", "..", "../models/mine"])
def test_only_the_users_own_models_can_be_deleted(folder, name):
    with pytest.raises(UserError):
        library.delete(name)
    assert folder.exists()


def test_a_model_travels_without_the_users_rows(folder, tmp_path):
    assert (folder / held_out.FILE).exists()
    path = library.export("mine", tmp_path)
    with zipfile.ZipFile(path) as archive:
        assert archive.namelist() == [f"mine/{registry.CARD}", f"mine/{registry.WEIGHTS}"]
    assert library.import_archive(path) == "mine-2"
    first, second = (charcnn.load(name).predict_proba(["a violin"]) for name in ("mine", "mine-2"))
    assert (first == second).all()


def test_an_import_writes_two_files_and_only_in_its_folder(folder, tmp_path):
    archive = zipped(folder, tmp_path, {"../run.py": "1", str(tmp_path / "planted"): "1"})
    before = {*tmp_path.rglob("*"), paths.home() / "models.lock"}
    new = registry.trained() / library.import_archive(archive)
    assert set(tmp_path.rglob("*")) - before == {new, new / registry.CARD, new / registry.WEIGHTS}


@pytest.mark.parametrize(
    "harm",
    [
        lambda f: edit_card(f, ["options", "layers"], 10**9),
        lambda f: edit_card(f, ["options", "filters"], 1024),
        lambda f: edit_card(f, ["encoder", "length"], 10**9),
        lambda f: edit_card(f, ["encoder", "kind"], "os.system"),
        lambda f: edit_card(f, ["data", "catalogue"], True),  # its name would be opened as a path
        lambda f: edit_weights(f, lambda n, w: {f"{n}:scale": torch.ones(10**5, 1, 1, 1)}),
        lambda f: edit_weights(f, lambda n, w: {n: w * torch.nan}),
        lambda f: edit_weights(f, lambda n, w: {n: w.double()}),
        lambda f: torch.save({}, f / registry.WEIGHTS),
        lambda f: os.truncate(f / registry.CARD, registry.MAX_CARD_BYTES + 1),
        lambda f: (f / registry.CARD).unlink(),
    ],
)
def test_a_bad_archive_is_refused_and_leaves_nothing(folder, tmp_path, harm):
    harm(folder)
    with suppress(OSError, ValueError):
        registry.seal(folder)  # the checksum is not what must catch these
    with pytest.raises(UserError, match="gift"):
        library.import_archive(zipped(folder, tmp_path))
    assert list(registry.trained().iterdir()) == [folder]


def test_a_damaged_zip_gets_a_sentence_or_gives_the_same_model(folder, tmp_path):
    content, rng = library.export("mine", tmp_path).read_bytes(), random.Random(0)
    checksum, refused = registry.read_card(folder)["checksum"], 0
    for at in [*range(0, 30, 6), *range(len(content) - 90, len(content), 2), len(content) // 2]:
        damaged = content[:at] + rng.randbytes(2) + content[at + 2 :]
        (tmp_path / "gift.zip").write_bytes(damaged)
        try:
            name = library.import_archive(tmp_path / "gift.zip")
            assert registry.read_card(registry.find(name))["checksum"] == checksum
        except UserError:
            refused += 1
    assert refused > 10


def test_a_full_disk_leaves_no_zip(folder, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfileobj", full)
    with pytest.raises(UserError, match="disk is full"):
        library.export("mine", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


def test_an_import_keeps_the_name_of_its_zip(folder, tmp_path):
    archive = library.export("mine", tmp_path).rename(tmp_path / "clips v1.2.zip")
    assert library.import_archive(archive) == "clips v1.2"


def test_what_is_not_an_ordinary_zip_is_refused(folder, tmp_path):
    with pytest.raises(UserError, match="not a whole zip"):
        library.import_archive(folder / registry.WEIGHTS)
    with pytest.raises(UserError, match="unusual compression"):
        library.import_archive(zipped(folder, tmp_path, compression=zipfile.ZIP_BZIP2))
