from pathlib import Path

import pytest

from charcnn import paths


@pytest.fixture
def path(tmp_path):
    (tmp_path / "progress.json").write_bytes(b"old")
    return tmp_path / "progress.json"


def test_a_failed_write_leaves_the_old_file_and_no_draft(path):
    with pytest.raises(KeyboardInterrupt), paths.atomic_write(path) as draft:
        draft.write_bytes(b"half")
        raise KeyboardInterrupt
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


def test_a_reader_that_holds_the_file_on_windows_is_waited_for(path, monkeypatch):
    rename, refusals = Path.replace, [PermissionError()] * 2

    def replace(draft, target):
        if refusals:
            raise refusals.pop()
        rename(draft, target)

    monkeypatch.setattr(Path, "replace", replace)
    paths.write_atomically(path, b"new")
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"new"]


def test_a_stamp_changes_when_a_file_is_replaced_or_removed(path):
    stamps = [paths.stamp(path), paths.stamp(path)]
    paths.write_atomically(path, b"new")
    stamps.append(paths.stamp(path))
    path.unlink()
    assert stamps[0] == stamps[1] and len({*stamps, paths.stamp(path)}) == 3
