import errno
import os
from pathlib import Path

import pandas as pd
import pytest

from charcnn.data.export import write_table
from charcnn.data.layout import Reading
from charcnn.data.tables import Table, read_table
from charcnn.errors import UserError
from charcnn.labelling import project as projects
from charcnn.labelling.project import JOURNAL, Project
from tests import topics


def start(frame, name="sheet.csv", **options):
    write_table(frame, name)
    table = Table(name, Reading(**options))
    return Project(projects.start(table, table.read()))


@pytest.fixture
def project():
    project = start(topics.table(20)[["text"]])
    for name in topics.WORDS:
        project.add_class(name)
    return project


def test_labels_skips_and_undoing_outlast_the_process_and_a_second_upload(project):
    first = project.next_row()
    project.answer(first, "fruit")
    project.answer(first, "tools")  # a late key press
    second = project.next_row()
    project.answer(second, None)
    project.add_class("  Tpyo ")
    assert project.progress().classes[-1] == "Tpyo"
    project.undo()
    project.undo()
    assert project.next_row() == second != first
    again = start(topics.table(20)[["text"]], "renamed.csv")
    assert again.progress().answers == {first: "fruit"}
    assert again.progress().classes == list(topics.WORDS)
    assert projects.projects() == {project.folder: "renamed.csv"}


def test_a_crash_at_any_byte_of_a_label_loses_no_other(project):
    project.answer(0, "fruit")
    file = project.folder / JOURNAL
    saved = file.stat().st_size
    project.answer(1, "tools")
    whole = file.read_bytes()
    for end in range(saved, len(whole)):
        file.write_bytes(whole[:end])
        project.answer(2, "birds")
        assert project.progress().answers == {0: "fruit", 2: "birds"}


def test_on_a_full_disk_a_label_is_refused_and_its_row_stays(project, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    row = project.next_row()
    with monkeypatch.context() as patch, pytest.raises(UserError, match="not saved .No space"):
        patch.setattr(os, "fsync", full)
        project.answer(row, "fruit")
    assert (project.progress().answers, project.next_row()) == ({}, row)
    project.answer(row, "fruit")
    assert project.progress().answers == {row: "fruit"}


@pytest.mark.parametrize("name", ["", " ", "FRUIT.", "a novel " * 10_000], ids=len)
def test_a_bad_name_for_a_class_gets_a_sentence(project, name):
    with pytest.raises(UserError, match="class"):
        project.add_class(name)
    assert project.progress().classes == list(topics.WORDS)


@pytest.mark.parametrize("kind", [".csv", ".xlsx", ".parquet"])
def test_the_result_is_the_sheet_with_who_gave_each_label(kind):
    truth = topics.table(45)
    frame = truth.assign(id=[f"{i:03}" for i in range(45)])
    frame.loc[30:, "label"] = ""
    frame.loc[0, "label"] = "Tools "  # wrong, and spelt otherwise
    frame.loc[[43, 44], "text"] = ["", "球队"]
    project = start(frame, f"sheet{kind}", label="label")
    project.answer(30, "fruit")
    project.answer(31, None)
    project.write(f"out{kind}")

    result = read_table(f"out{kind}").reset_index(drop=True)
    assert result[list(frame)].to_dict() == frame.to_dict()
    assert result["label (2)"].tolist() == ["tools", *truth.label[1:43], "", ""]
    assert result["labelled by"].tolist() == ["user"] * 31 + ["model"] * 12 + [""] * 2
    assert result.confidence[31:43].astype(float).between(0.7, 1).all()
    marks = result.check[result.check != ""].to_dict()
    assert marks == {0: "or fruit?", 31: "skipped", 44: "unreadable"}

    assert projects.likely_label_column(result) == "label (2)"
    again = start(result, label="label (2)")
    assert sorted(again.loop.given) == list(range(31))  # the model's labels are not the user's


def test_with_one_class_the_result_has_only_the_users_labels(project):
    project.answer(3, "fruit")
    project.write("out.csv")
    assert read_table("out.csv").label.tolist() == [""] * 3 + ["fruit"] + [""] * 16


def test_a_sheet_with_nothing_to_label_is_refused_and_not_kept():
    with pytest.raises(UserError, match="No row"):
        start(topics.table(9), label="label")
    with pytest.raises(UserError, match="only one column"):
        start(pd.DataFrame({"text": ["a b", "c d"]}), label="text")
    assert not Path("home").exists()
