"""What the trainer's mount lets through to Gradio."""

import socket

import pytest
from starlette.requests import Request
from starlette.responses import Response
from starlette.testclient import TestClient

from charcnn.ui.trainer import mount


@pytest.fixture
def send_event(tmp_path, monkeypatch):
    """In Gradio's place stands an app that returns the event that it is given."""

    async def echo(scope, receive, send):
        await Response(await Request(scope, receive).body())(scope, receive, send)

    async def serve(ready):
        ready.set_result(echo)

    def send_event(*data):
        return TestClient(mount.LazyGradio()).post("/gradio_api/queue/join", json={"data": data})

    monkeypatch.setenv("CHARCNN_HOME", str(tmp_path))
    monkeypatch.setattr(mount, "_serve", serve)
    return send_event


def file_at(path):
    return {"path": str(path), "meta": {"_type": "gradio.FileData"}}


def test_an_upload_and_a_typed_address_reach_gradio_unchanged(send_event):
    data = [file_at(mount._uploads() / "1f" / "rows.csv"), "see http://localhost/", None]
    assert send_event(*data).json() == {"data": data}


def test_no_other_path_does_in_any_field(send_event, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/rows.csv"
        for path in (address, address.upper(), tmp_path / "rows.csv"):
            for field in (file_at(path), [file_at(path)], {"value": file_at(path)}):
                assert send_event("cnn-a", field).status_code == 400
