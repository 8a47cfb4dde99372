"""The gate around a stand-in app, in this process. No socket is opened."""

import socket
import sys

import psutil
import pytest
import streamlit
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient
from starlette.websockets import WebSocket, WebSocketDisconnect
from streamlit.proto.BackMsg_pb2 import BackMsg

from charcnn.ui.server import classroom, gate, students

OWN = "http://127.0.0.1:8501"
PAGE = {"accept": "text/html"}
STREAM = "ws://127.0.0.1:8501/_stcore/stream"


async def echo(scope, receive, send):
    if scope["type"] == "http":
        return await PlainTextResponse("reached")(scope, receive, send)
    connection = WebSocket(scope, receive, send)
    await connection.accept()
    async for data in connection.iter_bytes():
        await connection.send_bytes(data)
    return None


@pytest.fixture
def start(monkeypatch):
    def start(*addresses):
        monkeypatch.setattr(classroom, "ROOM", classroom.Room())
        monkeypatch.setattr(classroom, "listening", lambda: [(a, 8501) for a in addresses])
        return TestClient(gate.Gate(echo), base_url=OWN, follow_redirects=False)

    monkeypatch.delenv(classroom.FORCED, raising=False)
    return start


def connects(client, url=STREAM, **headers):
    try:
        with client.websocket_connect(url, headers=headers):
            return True
    except WebSocketDisconnect:
        return False


def become_teacher(client):
    return client.get("/kernels", params={"text": "a b", "teacher": classroom.ROOM.key})


@pytest.mark.parametrize(
    ("addresses", "status"),
    [(["127.0.0.1"], 200), (["127.0.0.1", "::1"], 200)]
    + [(wider, 403) for wider in (["0.0.0.0"], ["::"], ["127.0.0.1", "192.0.2.7"], [])],
)
def test_where_the_server_listens_decides_who_is_the_teacher(start, addresses, status):
    client = start(*addresses)
    assert client.get("/").text == "reached"
    assert client.post("/trainer/gradio_api/queue/join").status_code == status


def test_the_classroom_option_holds_on_loopback_too(start, monkeypatch):
    monkeypatch.setenv(classroom.FORCED, "1")
    assert start("127.0.0.1").get("/trainer/").status_code == 403


@pytest.mark.parametrize("address", ["127.0.0.1", "0.0.0.0"])
@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.example:8501"},
        {"host": "other.example:8501", "origin": "http://other.example:8501"},
        {"host": "localhost.other.example"},
        {"host": "other.example@localhost"},
        {"host": ""},
        {"origin": "http://other.example"},
        {"origin": "http://127.0.0.1:3000"},
        {"origin": "https://127.0.0.1:8501"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "iframe"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "script"},
    ],
)
def test_other_sites_are_refused_even_in_the_teachers_browser(start, address, headers):
    client = start(address)
    become_teacher(client)
    assert client.post("/trainer/x", headers={"origin": OWN}).text == "reached"
    assert connects(client, origin=OWN)
    assert client.get("/", headers=headers).status_code == 403
    assert client.post("/trainer/x", headers=headers).status_code == 403
    assert not connects(client, **headers)


def test_a_link_from_another_site_opens_pages_only(start):
    client = start("127.0.0.1")
    link = {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}
    page = client.get("/kernels?text=x", headers=link)
    assert page.text == "reached" and page.headers["x-frame-options"] == "SAMEORIGIN"
    assert client.post("/kernels", headers=link).status_code == 403
    assert client.get("/trainer/download/mine", headers=link).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [{"host": "192.0.2.7:8501"}, {"host": "Desk.local:8501"}, {"x-forwarded-for": "192.0.2.9"}],
)
def test_other_machines_are_served_only_in_a_classroom(start, monkeypatch, headers):
    monkeypatch.setattr(socket, "gethostname", lambda: "desk")
    assert start("127.0.0.1").get("/", headers=headers).status_code == 403
    assert start("0.0.0.0").get("/", headers=headers).text == "reached"


def test_the_link_becomes_a_cookie_and_leaves_the_address(start):
    client = start("0.0.0.0")
    assert client.get("/?teacher=old").status_code == 403 and not client.cookies
    answer = become_teacher(client)
    assert answer.headers["location"] == f"{OWN}/kernels?text=a+b"
    assert "HttpOnly" in answer.headers["set-cookie"]
    assert "SameSite=strict" in answer.headers["set-cookie"]
    assert client.put("/_stcore/upload_file/a/b").text == "reached"
    restarted = start("0.0.0.0")
    restarted.cookies = client.cookies
    assert restarted.get("/trainer/").status_code == 403


@settings(derandomize=True, max_examples=40, suppress_health_check=list(HealthCheck), deadline=None)
@given(st.binary(max_size=60))
def test_no_other_cookie_or_key_makes_a_teacher(start, value):
    client = start("0.0.0.0")
    cookie = {"cookie": b"charcnn-teacher-8501=" + value}
    assert client.get("/trainer/", headers=cookie).status_code == 403
    assert client.get("/", params={"teacher": value.decode("latin-1")}).status_code == 403


def test_students_read_pages_and_nothing_else(start):
    client = start("0.0.0.0")
    for path in ("/", "/kernels", "/kernels/_stcore/health", "/static/js/a.js", "/media/a.html"):
        assert client.get(path).text == "reached"
        assert {client.request(verb, path).status_code for verb in ("PUT", "POST")} == {403}
    closed = ["/trainer", "/trainer/", "/%74rainer/config", "/trainer/_stcore/health"]
    closed += ["/static/%2e%2e/x", "/_stcore/metrics", "/_stcore/upload_file/a/b", "/new/route"]
    assert {client.get(path).status_code for path in closed} == {403}
    assert not connects(client, "ws://127.0.0.1:8501/trainer/x")


def test_students_messages_are_screened(start):
    rerun = BackMsg(rerun_script={"query_string": "text=a"}).SerializeToString()
    install = BackMsg(backend_operation_request={"install_skills": {}})
    with start("0.0.0.0").websocket_connect(STREAM) as stream:
        for other in (BackMsg(load_git_info=True), BackMsg(clear_cache=True), install):
            stream.send_bytes(other.SerializeToString())
        stream.send_bytes(b"\xff")
        stream.send_bytes(rerun)
        assert stream.receive_bytes() == rerun
        stream.send_bytes(bytes(students.MAX_BYTES + 1))
        assert stream.receive()["code"] == 1009


def test_a_full_room_still_admits_the_teacher_and_frees_its_seats(start, monkeypatch):
    monkeypatch.setattr(students, "MAX_SOCKETS", 1)
    client = start("0.0.0.0")
    with client.websocket_connect(STREAM):
        assert not connects(client)
        assert client.get("/", headers=PAGE).text == students.FULL
        assert connects(client, cookie=f"charcnn-teacher-8501={classroom.ROOM.key}")
    assert connects(client)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such limit")
def test_the_limit_on_files_is_raised_or_else_students_are_told(start, monkeypatch):
    in_use, limits = psutil.Process().num_fds(), []
    monkeypatch.setattr("resource.setrlimit", lambda _, new: limits.append(new))
    monkeypatch.setattr("resource.getrlimit", lambda _: (in_use, 2**63 - 1))
    assert start("0.0.0.0").get("/", headers=PAGE).text == "reached"
    assert limits == [(students.MAX_FILES, 2**63 - 1)]

    monkeypatch.setattr("resource.getrlimit", lambda _: (in_use, in_use + 10))
    client = start("0.0.0.0")
    assert client.get("/", headers=PAGE).text == students.FULL and not connects(client)
    become_teacher(client)
    assert client.get("/", headers=PAGE).text == "reached"


def test_an_allowed_name_is_served_beside_our_own_and_no_other_is(start, monkeypatch):
    options = streamlit.get_option
    given = {"server.allowedHosts": ["nets.example"]}
    monkeypatch.setattr(streamlit, "get_option", lambda name: given.get(name) or options(name))
    client = start("0.0.0.0")
    assert connects(client) and connects(client, host="nets.example")
    assert not connects(client, host="other.example")
    assert not connects(client, host="nets.example", origin="http://other.example")
