import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from charcnn import TextClassifier, paths
from charcnn.errors import UserError

PLACES = ["here", "there", "at home", "in town", "by the sea", "on a hill"]
TEXTS = [f"{words} {place}" for words in ("a kitten purrs", "rockets fly") for place in PLACES]
Y = np.repeat([0, 1], len(PLACES))
NEW = ["my kitten purrs", "two rockets fly"]


@pytest.fixture(autouse=True)
def nothing_is_written(tmp_path, monkeypatch):
    monkeypatch.setenv("CHARCNN_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    yield
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("arch", ["pretrained-convnet", "bag-of-words"])
@pytest.mark.parametrize("labels", [(10, 9), (True, False), ("spam", "Spam"), ("1.0", "1")])
def test_labels_come_back_as_they_were_given(arch, labels):
    model = TextClassifier(arch).fit(TEXTS, [labels[i] for i in Y])
    predicted = model.predict(NEW).tolist()
    assert predicted == list(labels) and type(predicted[0]) is type(labels[0])
    assert model.classes_.tolist() == sorted(labels)
    assert model.predict_proba(NEW).argmax(axis=1).tolist() == [1, 0]


def test_columns_follow_classes_past_ten_of_them():
    words = "apple brick cloud drum eagle fudge grape honey igloo jazz kiwi lynx".split()  # noqa: SIM905
    texts = [f"{word} {place}" for word in words for place in PLACES]
    model = TextClassifier("bag-of-words").fit(texts, np.arange(12).repeat(len(PLACES)))
    assert model.predict(words).tolist() == list(range(12))


def test_every_text_gets_a_label_and_any_column_will_do():
    y = pd.Series(Y, index=range(12, 0, -1), dtype="Int64")
    model = TextClassifier().fit(pd.Series(TEXTS, index=y.index, dtype="string"), y)
    assert model.predict(np.array(["", "Привет", NEW[1]])).tolist() == [0, 0, 1]
    assert model.predict_proba(("", NEW[0])).sum(axis=1) == pytest.approx(1)
    assert model.predict([]).shape == (0,) and model.classes_.dtype.kind == "i"


def test_it_works_with_the_tools_of_scikit_learn():
    assert is_classifier(TextClassifier())
    pipeline = make_pipeline(ColumnTransformer([("t", "passthrough", ["text"])]), TextClassifier())
    table = pd.DataFrame({"text": TEXTS, "id": range(12)})
    assert cross_val_score(pipeline, table, Y, cv=2, scoring="roc_auc").tolist() == [1, 1]
    grid = {"arch": ["bag-of-words", "char-ngrams"], "seed": np.arange(1)}
    search = GridSearchCV(TextClassifier(), grid, cv=2, error_score="raise").fit(TEXTS, Y)
    assert search.predict(NEW).tolist() == [0, 1]
    with pytest.raises(NotFittedError):
        clone(search.best_estimator_).predict(NEW)


@pytest.mark.parametrize("arch", ["pretrained-convnet", "cnn-b"])
def test_a_pickle_and_a_clone_give_the_same_answers(arch):
    model = TextClassifier(arch, seed=3, epochs=1).fit(TEXTS, Y)
    expected = model.predict_proba(NEW)
    for other in (pickle.loads(pickle.dumps(model)), clone(model).fit(TEXTS, Y)):
        np.testing.assert_array_equal(other.predict_proba(NEW), expected)


@pytest.mark.parametrize(
    ("texts", "y", "sentence"),
    [
        ("ab", [0, 1], "list of texts"),
        ([["a", "b"], ["c", "d"]], [0, 1], "one column"),
        (["a", None], [0, 1], "not strings"),
        (["a", "b"], ["x", None], "missing"),
        (["a", "b"], ["x", np.nan], "missing"),
        (["a", "b"], [1, 1], "two classes"),
    ],
)
def test_bad_input_gets_a_sentence(texts, y, sentence):
    with pytest.raises(UserError, match=sentence):
        TextClassifier().fit(texts, y)


def test_importing_charcnn_loads_neither_torch_nor_scikit_learn():
    code = "import sys, charcnn; assert not {'torch', 'sklearn'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=paths.APP_ROOT)
