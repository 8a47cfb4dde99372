import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

import charcnn
from charcnn import held_out
from tests import noisy
from tests.browser.pages import go


@pytest.fixture(scope="module")
def model(app):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CHARCNN_HOME", str(app.home))
        model = charcnn.train(noisy.table(), progress=False, arch="bag-of-words", name="noisy")
    twin = shutil.copytree(model.folder, model.folder.with_name("noisy-twin"))
    yield model
    for folder in (model.folder, twin):
        shutil.rmtree(folder)


def download(page, label, sep=","):
    with page.expect_download() as started:
        page.get_by_role("button", name=label).click()
    return pd.read_csv(started.value.path(), sep=sep, dtype=str, keep_default_na=False)


def test_a_cell_lists_its_texts_and_a_text_shows_its_saliency(page, model):
    counts, rows = model.card["metrics"]["test"]["confusion"], held_out.rows_of(model)
    page.goto("/evaluation?model=noisy")
    errors = download(page, "errors")
    assert len(errors) == sum(map(sum, counts)) - sum(counts[i][i] for i in range(3))
    assert errors.id.tolist() == rows.rows.id[errors.row.astype(int)].tolist()

    at = model.labels.index(noisy.MARKUP)
    plot = page.locator(".nsewdrag")
    box = plot.bounding_box()
    spot = {"x": box["width"] * (at + 0.8) / 3, "y": box["height"] * (at + 0.2) / 3}
    number = page.locator(".textpoint text").first
    ink = number.evaluate("text => getComputedStyle(text).fillOpacity")
    plot.click(position=spot, force=True, delay=100)
    expect(page.get_by_text(f"Cell: {counts[at][at]} of {sum(counts[at])} texts")).to_be_visible()
    expect(page.locator("[role=grid]")).to_have_attribute("aria-rowcount", str(counts[at][at] + 1))
    expect(number).to_have_css("fill-opacity", ink)  # Plotly fades what was not clicked
    expect(page.get_by_text(f"Why {noisy.MARKUP}?")).to_be_visible()

    own = [
        text for text, label in zip(rows.texts, rows.labels, strict=True) if label == noisy.MARKUP
    ]
    sure = dict(zip(own, model.predict_proba(own)[:, at], strict=True))
    first, second = sorted(own, key=lambda text: -sure[text])[:2]
    expect(page.get_by_test_id("saliency")).to_have_text(first)
    page.get_by_test_id("stDataFrame").click(position={"x": 300, "y": 35 * 2.5}, delay=100)
    expect(page.get_by_test_id("saliency")).to_have_text(second)


def test_an_upload_is_labelled_evaluated_and_downloaded(page, model, tmp_path):
    file = tmp_path / "my notes.csv"
    file.write_text("Text;Label\nrobin heron;Birds\n=hammer drill;birds\n球队;007\n", "utf-8")
    page.goto("/evaluation?model=noisy")
    expect(page.get_by_role("button", name="errors")).to_be_visible()
    page.get_by_role("tab", name="Your own file").click()
    page.locator("input[type=file]").set_input_files(file)
    result = download(page, "Download the result", ";")
    assert result.Text.tolist() == ["robin heron", "'=hammer drill", "球队"]
    assert result.prediction.tolist() == ["birds", "007", ""]
    page.get_by_text("Evaluate on it").click()
    expect(page.get_by_text("right on 3 rows")).to_be_visible()
    assert download(page, "Download the result", ";").equals(result)
    go(page, "Compare")
    go(page, "Evaluation")
    expect(page.get_by_text("right on 3 rows")).to_be_visible()  # the file and the job have waited
    page.get_by_text("No header").click()
    expect(page.get_by_text("“Label column”")).to_be_visible()

    page.get_by_role("button", name="Remove my notes.csv").click()
    expect(page.get_by_text("Evaluate on it")).to_be_hidden()  # but it stays chosen
    file = tmp_path / "other.csv"
    file.write_text("text,label\nrobin,fish\n", "utf-8")
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("has the label 'fish', which the model lacks")).to_be_visible()


def test_the_typo_slider_spoils_the_text_for_both_models(page, model):
    page.goto("/compare?model=noisy&text=robin+heron+finch")
    expect(page.get_by_test_id("prediction")).to_have_text(["birds", "birds"])
    page.get_by_role("slider").press("End")
    expect(page.get_by_text("it was birds without the typos")).to_have_count(2)
    left, right = page.get_by_test_id("saliency").all_text_contents()
    assert left == right != "robin heron finch"
    expect(page.locator(".scatterlayer .trace")).to_have_count(2)
