import json
import shutil

import pandas as pd
import pytest

from charcnn import held_out, library, registry, results, store
from charcnn.data.dataset import Split
from charcnn.data.load import load_dataset
from charcnn.errors import UserError
from charcnn.ui.server import access, publishing
from charcnn.ui.server.visitor import Question, Visitor
from charcnn.ui.views import playground
from tests import noisy

TEACHER, STUDENT = Visitor(teacher=True), Visitor()
SECRET_ROWS = Split(["Ann failed"], ["World"], pd.DataFrame({"pupil": ["Ann failed"]}))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("CHARCNN_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("CHARCNN_DATA", raising=False)
    return tmp_path / "home"


def add_model(name="mine", data="marks", public=False, rows=SECRET_ROWS, overwrite=False):
    """The first bundled model, as if it had been trained on the teacher's file."""
    source = registry.BUNDLED / access.FIRST_MODEL
    card = json.loads((source / registry.CARD).read_bytes())
    card["data"] |= {"name": data, "catalogue": public}
    card["data"]["columns"] = {"text": ["pupil"], "label": "verdict"}
    card["training"]["command"] = "charcnn train marks.xlsx --sheet=Year9 --label=verdict"
    files = {registry.CARD: json.dumps(card).encode()}
    files[registry.WEIGHTS] = (source / registry.WEIGHTS).read_bytes()
    return store.add(
        files, name, {held_out.FILE: held_out.serialise(rows)} if rows else {}, overwrite
    )


def test_students_get_a_model_only_while_it_is_published():
    add_model()
    assert access.FIRST_MODEL in access.folders(STUDENT)
    assert "mine" in access.folders(TEACHER) and "mine" not in access.folders(STUDENT)
    publishing.publish("mine")
    model = access.load(STUDENT, "mine")
    assert model is access.load(STUDENT, "mine")
    assert model.predict(["a late goal"]) == access.load(TEACHER, "mine").predict(["a late goal"])
    publishing.unpublish("mine")
    with pytest.raises(UserError, match="There is no model"):
        access.load(STUDENT, "mine")


def test_messages_name_no_private_model():
    (add_model("secret") / registry.CARD).write_text("{")
    assert "secret" in access.models(TEACHER)[1][0]
    assert access.models(STUDENT)[1] == []
    with pytest.raises(UserError) as refusal:
        access.load(STUDENT, "other")
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("visitor", [TEACHER, STUDENT])
def test_a_path_is_no_name(visitor):
    folder = add_model()
    publishing.publish("mine")
    for name in (str(folder), "../models/mine", "mine/", "."):
        with pytest.raises(UserError, match="There is no model"):
            access.load(visitor, name)


def overwrite(folder):
    add_model(overwrite=True)


def delete_and_add(folder):
    library.delete("mine")
    add_model()


def rename_another(folder):
    add_model("other")
    library.rename("mine", "old")
    library.rename("other", "mine")


def copy_weights_in(folder):
    shutil.copyfile(add_model("other") / registry.WEIGHTS, folder / registry.WEIGHTS)


def rename_and_back(folder):
    library.rename("mine", "other")
    library.rename("other", "mine")


@pytest.mark.parametrize(
    "change", [overwrite, delete_and_add, rename_another, rename_and_back, copy_weights_in]
)
def test_a_replaced_model_is_private_again(change):
    folder = add_model()
    publishing.publish("mine")
    change(folder)
    assert "mine" in access.folders(TEACHER)
    assert not set(access.folders(STUDENT)) & set(library.own())


def test_a_model_replaced_while_it_loads_is_refused(monkeypatch):
    add_model()
    publishing.publish("mine")
    monkeypatch.setattr(store, "load_shared", lambda _: store.load(add_model(overwrite=True)))
    with pytest.raises(UserError, match="There is no model"):
        access.load(STUDENT, "mine")


@pytest.mark.parametrize("record", [b"", b"[1]", b"\xff", b'{"mine": []}', b'{"mine": true}'])
def test_a_damaged_record_publishes_nothing_and_can_be_replaced(home, record):
    add_model()
    (home / "published.json").write_bytes(record)
    assert publishing.published() == {}
    publishing.publish("mine")
    assert list(publishing.published()) == ["mine"]


def test_a_published_card_names_no_file_or_column():
    add_model()
    publishing.publish("mine")
    model = access.load(STUDENT, "mine")
    shown = json.dumps([model.card, access.models(STUDENT)[0]["mine"]])
    assert not [word for word in ("marks", "pupil", "verdict", "Year9") if word in shown]
    assert access.load(TEACHER, "mine").card["data"]["name"] == "marks"
    with pytest.raises(UserError):  # even if a page forgets to ask `access`
        held_out.rows_of(model)


@pytest.mark.parametrize("about", [{}, {"data": "keyword", "public": True}])
def test_only_the_teacher_gets_rows_from_a_file(about):
    add_model(**about)
    publishing.publish("mine")
    assert access.rows(TEACHER, access.load(TEACHER, "mine")).texts == SECRET_ROWS.texts
    for loader in (STUDENT, TEACHER):
        with pytest.raises(UserError, match="Only the teacher"):
            access.rows(STUDENT, access.load(loader, "mine"))


def test_students_get_public_rows():
    add_model(data="keyword-200", public=True, rows=None)
    publishing.publish("mine")
    model = access.load(STUDENT, "mine")
    assert access.rows(STUDENT, model).texts == access.rows(TEACHER, model).texts != []


def test_a_student_starts_no_download_and_learns_no_path(tmp_path, monkeypatch):
    add_model(data="ag-news", public=True, rows=None)
    publishing.publish("mine")
    model = access.load(STUDENT, "mine")
    monkeypatch.setattr("charcnn.data.hub._fetch", lambda *_: pytest.fail("a download was started"))
    with pytest.raises(UserError, match="ask the teacher"):
        access.rows(STUDENT, model)
    (tmp_path / "ag-news").mkdir()
    (tmp_path / "ag-news" / "train.csv").touch()
    monkeypatch.setenv("CHARCNN_DATA", str(tmp_path))
    with pytest.raises(UserError, match="ask the teacher"):
        access.rows(STUDENT, model)


@pytest.mark.parametrize("withdraw", [publishing.unpublish, library.delete])
def test_a_download_button_does_not_outlive_its_model(withdraw):
    add_model()
    publishing.publish("mine")
    click = Visitor(text="a late goal"), "mine", Question("input-x-gradient")
    assert "data-scores" in playground.explanation_file(*click)
    withdraw("mine")
    refusal = playground.explanation_file(*click)
    assert "There is no model" in refusal and "data-scores" not in refusal


def test_a_model_in_hand_is_refused_once_another_is_published_under_its_name():
    add_model()
    publishing.publish("mine")
    model = access.load(STUDENT, "mine")
    access.check_model(STUDENT, model)
    add_model(data="keyword", public=True, overwrite=True)
    publishing.publish("mine")
    with pytest.raises(UserError, match="replaced"):
        access.check_model(STUDENT, model)


@pytest.fixture
def write_set(tmp_path, monkeypatch):
    def write_set(name, seed=0, **more_columns):
        folder = tmp_path / "data" / name
        folder.mkdir(parents=True, exist_ok=True)
        table = noisy.table(60 + seed, seed).iloc[:, -2:]
        table.assign(**more_columns).to_csv(folder / "train.csv", index=False)

    monkeypatch.setenv("CHARCNN_DATA", str(tmp_path / "data"))
    return write_set


def is_open(name):
    return access.may_read(STUDENT, name)


@pytest.mark.parametrize("name", ["yelp", "cldr"])
def test_a_folder_with_a_public_name_is_open_only_as_it_was_published(write_set, name):
    write_set(name)
    assert not is_open(name)
    publishing.publish_set(name)
    assert is_open(name)
    write_set(name, seed=1)
    assert not is_open(name)
    publishing.publish_set(name)
    publishing.unpublish_set(name)
    assert not is_open(name)


def test_a_pooled_set_is_open_only_if_all_its_parts_are(write_set):
    for part in ("lid-ntrex", "lid-tatoeba"):
        write_set(part)
    write_set("languages")
    publishing.publish_set("languages")
    publishing.publish_set("lid-ntrex")
    assert not is_open("languages")
    publishing.publish_set("lid-tatoeba")
    assert is_open("languages")


def test_a_file_in_the_working_folder_does_not_pass_for_a_public_set(
    write_set, tmp_path, monkeypatch
):
    write_set("yelp")
    publishing.publish_set("yelp")
    monkeypatch.chdir(tmp_path / "data")
    assert is_open("yelp") and is_open("keyword")
    monkeypatch.chdir(tmp_path)
    for name in ("yelp", "keyword"):
        (tmp_path / name).mkdir()
        assert not is_open(name)


def test_only_a_run_that_comes_with_the_app_vouches_for_rows(write_set, home, monkeypatch):
    write_set("yelp")
    card = access.load(TEACHER, access.FIRST_MODEL).card
    card = card | {"name": "run", "bytes": 1, "data": load_dataset("yelp").about}
    (home / "results").mkdir(parents=True)
    (home / "results" / "run.json").write_text(json.dumps(card))
    assert "run" in access.recorded(TEACHER) and "run" not in access.recorded(STUDENT)
    assert not is_open("yelp")

    monkeypatch.setattr(results, "RECORDED", home / "results")
    access._is_known.cache_clear()
    assert is_open("yelp")
    write_set("yelp", reviewer="Ann")
    assert not is_open("yelp")
