"""The real app, started once, and a Chromium page that may talk to nothing else."""

import os
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from charcnn import paths

PATIENCE = 30  # seconds; only a failing test waits this long
expect.set_options(timeout=PATIENCE * 1000)


@dataclass(frozen=True)
class App:
    url: str
    home: Path  # its CHARCNN_HOME
    log: Path


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")  # the settings must hold from any working folder
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    found = App(f"http://127.0.0.1:{port}", folder / "home", folder / "log.txt")
    command = [sys.executable, "-m", "streamlit", "run", str(paths.APP_ROOT / "app.py")]
    command += ["--server.port", str(port), "--server.headless", "true"]
    environment = os.environ | {"CHARCNN_HOME": str(found.home), "HF_HUB_OFFLINE": "1"}
    environment.pop("CHARCNN_DATA", None)
    with found.log.open("wb") as log:
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        wait_until_listening(server, port, found.log)
        yield found
    finally:
        server.terminate()
        try:
            server.wait(10)
        except subprocess.TimeoutExpired:
            server.kill()


def wait_until_listening(server, port, log):
    deadline = time.monotonic() + 4 * PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    pytest.fail(f"The app did not start:\n{log.read_text(encoding='utf-8')}")


@pytest.fixture(scope="session")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    installed = next(filter(None, map(shutil.which, names)), None)  # None means Playwright's own
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=installed)


@pytest.fixture(scope="session")
def context(app, browser):
    """Shared, so that Streamlit's scripts are fetched once. Each page is still a new visitor."""
    context = browser.new_context(base_url=app.url, viewport={"width": 1280, "height": 800})
    context.set_default_timeout(PATIENCE * 1000)
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    return context


@pytest.fixture
def page(app, context):
    """A new visitor. The test fails on an outside request or an exception on the page."""
    page = context.new_page()
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.on("websocket", lambda websocket: asked.append(websocket.url))
    yield page
    exceptions = page.get_by_test_id("stException").all_inner_texts()
    page.close()
    assert not exceptions
    own = urlsplit(app.url).netloc
    assert not [url for url in asked if urlsplit(url).netloc not in ("", own)]  # "" for data:
