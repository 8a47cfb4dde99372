"""Install a wheel in a scratch folder, and use its commands and its app from there.

Its dependencies are the ones already installed, so that torch is not fetched twice.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.serving import chromium, serve_command


def main(wheel: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, site = Path(scratch), Path(scratch, "site")
        install = ["install", "-q", "--no-deps", "--no-compile", "--target", str(site), wheel]
        subprocess.run([sys.executable, "-m", "pip", *install], check=True)
        os.environ.update(
            PYTHONPATH=str(site), PYTHONDONTWRITEBYTECODE="1", CHARCNN_HOME=str(folder / "home")
        )
        installed = set(site.rglob("*"))

        def run(*words: str) -> str:
            return subprocess.check_output([sys.executable, *words], cwd=folder, text=True)

        assert str(site) in run("-c", "from charcnn import paths; print(paths.ASSETS)")
        charcnn = str(site / "bin" / "charcnn")
        answers = json.loads(run(charcnn, "predict", "ag-news-small", "Oil prices rise", "--json"))
        assert answers[0]["label"] == "Business"
        run(charcnn, "train", "keyword-20", "--epochs=1", "--name=mine")
        assert "mine" in run(charcnn, "models")

        with serve_command([sys.executable, charcnn, "app"], folder) as app, chromium() as browser:
            page = browser.new_page()
            page.goto(app.url)
            expect(page.get_by_test_id("saliency")).not_to_be_empty(timeout=60_000)
            page.goto(f"{app.url}/lessons")
            expect(page.get_by_role("heading", name="Lessons")).to_be_visible(timeout=60_000)
        assert set(site.rglob("*")) == installed, "something was written into the package"
    print("The wheel works.")


if __name__ == "__main__":
    main(sys.argv[1])
