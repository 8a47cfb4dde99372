import io
import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import charcnn
from charcnn import experiments, held_out
from charcnn.cli import main
from charcnn.training.run import quote

NEWS = "ag-news-small"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("CHARCNN_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    def run(*words):
        assert main(list(map(str, words))) == 0
        out = capsys.readouterr().out
        return json.loads(out) if "--json" in words else out

    return run


def test_listing_loads_no_heavy_library():
    code = "import sys, charcnn.cli as c; c.main(['models']); print(*sys.modules)"
    words = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert NEWS in words
    assert not {"torch", "pandas", "streamlit"} & set(words)


def test_explaining_does_not_load_torchs_compiler():
    code = f"import sys, charcnn; charcnn.load({NEWS!r}).explain('Oil'); print(*sys.modules)"
    words = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "captum" in words
    assert not {"torch._dynamo", "sympy"} & set(words)


def test_predict_and_explain_agree_with_python(run):
    model, text = charcnn.load(NEWS), "Oil prices push shares lower"
    (answer,) = run("predict", NEWS, "--json", text)
    assert answer["label"] == "Business"
    assert list(answer["probabilities"].values()) == pytest.approx(model.predict_proba([text])[0])
    why = run("explain", NEWS, text, "--target=Sports", "--against=World", "--json")
    assert why["scores"] == pytest.approx(
        model.explain(text, target="Sports", against="World").scores
    )
    assert "Why Business" in run("explain", NEWS, text)


def test_every_interface_names_a_model_that_sees_chinese(capsys, caplog):
    text = "中国队赢得比赛"
    for command in ("predict", "explain"):
        assert main([command, NEWS, text, "--json"]) == 0
        out, err = capsys.readouterr()
        assert '"label": null' in out
        assert "can see none" in err and "chinese-news" in err
    model = charcnn.load(NEWS)
    assert model.predict([text]) == [None]
    assert "chinese-news" in caplog.text
    assert model.predict_proba([text])[0] == pytest.approx(model.card["class_shares"])


def test_an_explanation_keeps_markup_as_text(run, tmp_path):
    run("explain", NEWS, "<script>x</script>", "--html", "why.html")
    assert "<script>x" not in (tmp_path / "why.html").read_text("utf-8")
    assert main(["explain", NEWS, "goal", "--html", "why.html"]) == 1
    run("explain", NEWS, "goal", "--html", "why.html", "--overwrite")
    assert "data-scores" in charcnn.load(NEWS).explain("goal")._repr_html_()


def test_a_table_keeps_its_rows_and_columns_and_is_safe_to_open(run, tmp_path):
    (tmp_path / "in.csv").write_text(
        "id;prediction;text\n007;a;=oil prices\n2;b;\n3;NA;cup final\n"
    )
    out = run("predict", NEWS, "--file", "in.csv")
    table = pd.read_csv(io.StringIO(out), dtype=str, keep_default_na=False)
    assert table.iloc[:, :3].to_numpy().tolist() == [
        ["007", "a", "'=oil prices"],
        ["2", "b", ""],
        ["3", "NA", "cup final"],
    ]
    assert table.iloc[:, 3].tolist() == ["Business", "", "Sports"]
    labels = [answer["label"] for answer in run("predict", NEWS, "--file", "in.csv", "--json")]
    assert labels == ["Business", None, "Sports"]
    assert main(["predict", NEWS, "--file", "in.csv", "--out", "in.csv"]) == 1


def test_predict_says_how_it_read_a_file_and_how_many_texts_it_cut(tmp_path, capsys):
    (tmp_path / "in.txt").write_text(f"Title#\nSatz#Nr\n@oil#1\n{'oil ' * 999}#2\n")
    assert main(["predict", NEWS, "--file=in.txt", "--sep=#", "--header-row=2", "--raw"]) == 0
    out, err = capsys.readouterr()
    assert out.splitlines()[1].startswith("@oil,1,")
    how, cut = err.splitlines()[-2:]
    assert "Read 2 rows of in.txt (header in row 2" in how and "text from 'Satz'" in how
    assert cut.endswith("characters: 1.")


def test_a_second_label_column_is_refused(capsys):
    with pytest.raises(SystemExit):
        main(["audit", "own.csv", "--label=a", "--label=b"])
    assert "one label a text" in capsys.readouterr().err


@pytest.mark.parametrize("word", ["a b", "it's", "a;b", "c:\\my files", "$x", 'say "no"', ""])
def test_a_quoted_word_stays_one_word(word):
    if os.name != "nt":
        assert subprocess.check_output(f"printf %s {quote(word)}", shell=True, text=True) == word
    assert quote(word) == f'"{word}"' or set(word) & set('$"')  # which cmd.exe reads too


def test_audit_train_evaluate_and_compare_a_spreadsheet(run, tmp_path):
    rng = np.random.default_rng(0)
    rows = [(word, f"{rng.integers(10**6)} {word}") for word in ("red", "blue") * 150]
    pd.DataFrame(rows + rows[:3], columns=["label", "text"]).to_csv("own.csv", index=False)
    assert run("audit", "own.csv", "--json")["duplicates"] == 3
    assert "largest class" in run(
        "train", "own.csv", "--name=a", "--epochs=2", "--arch=ngram-convnet"
    )
    run("train", "own.csv", "--name=b", "--arch=bag-of-words")
    scores = run("evaluate", "a", "own.csv", "--json")
    assert scores["accuracy"] == 1
    assert scores["trained_on"] == 303 - scores["rows"] > 200
    assert "Recall" in run("evaluate", "a")
    assert run("compare", "a", "b", "--json")["rows"] == len(held_out.rows_of(charcnn.load("a")))
    assert str(tmp_path) not in json.dumps(run("models", "--json"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["predict", "nobody", "x"], "no model 'nobody'"),
        (["predict", NEWS], "Give either"),
        (["explain", NEWS, "x", "--target=Cooking"], "no class 'Cooking'"),
        (["explain", NEWS, "x", "--method=magic"], "no saliency method"),
        (["train", "missing.csv"], "no file or data set"),
        (["train", "keyword", "--arch=transformer"], "no architecture"),
        (["train", "keyword", "--name=../x"], "cannot name a model"),
        (["train", "keyword", "--epochs=0"], "at least 1"),
        (["reproduce", "everything"], "no stage"),
    ],
)
def test_a_mistake_is_one_line(words, cause, capsys):
    assert main(words) == 1
    out, err = capsys.readouterr()
    assert not out
    assert cause in err and err.count("\n") == 1


def test_reproduce_keeps_cards_and_skips_what_is_done(run, tmp_path, monkeypatch):
    monkeypatch.setitem(
        experiments.STAGES, "trial", [experiments._run("keyword-20", "bag-of-words")]
    )
    assert "keyword-20-bag-of-words: 100.0%" in run("reproduce", "trial")
    (card,) = (tmp_path / "home" / "results").iterdir()
    written = card.stat().st_mtime_ns
    run("reproduce", "trial")
    assert card.stat().st_mtime_ns == written
    assert all(model["bundled"] for model in run("models", "--json"))
    assert "| Bag of words | 100.0" in run("reproduce", "--table")
