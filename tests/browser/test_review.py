import pandas as pd
from playwright.sync_api import expect

from tests import topics


def download(page, label):
    with page.expect_download() as started:
        page.get_by_role("button", name=label).click()
    return started.value.path()


def test_the_data_page_finds_a_wrong_label_in_an_upload(page, tmp_path):
    table = topics.table(45)
    table.loc[4] = ["=hammer <i>drill</i> wrench", "birds"]
    table.to_csv(tmp_path / "rows.csv", index=False)
    page.goto("/data?data=Doubtful+labels")
    page.locator("input[type=file]").set_input_files(tmp_path / "rows.csv")
    expect(page.get_by_role("cell", name=table.text[4])).to_be_visible()
    first = pd.read_csv(download(page, "Download them all")).iloc[0]
    assert (first.row, first.text, first.suggested) == (6, f"'{table.text[4]}", "tools")


def test_the_evaluation_page_gives_a_report(page):
    page.goto("/evaluation?model=ag-news-bag-of-words")
    page.get_by_text("Report", exact=True).click()
    expect(page.get_by_role("checkbox", name="Quote some rows")).to_be_disabled()
    page.set_content(download(page, "Download the report").read_text("utf-8"))
    expect(page.get_by_role("heading", name="Confusion matrix")).to_be_visible()
