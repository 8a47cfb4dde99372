"""What a student's browser may ask of the server. Whatever is not listed here is refused."""

import re
import sys
from contextlib import suppress

import psutil
import streamlit as st
from google.protobuf.message import DecodeError
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit.proto.BackMsg_pb2 import BackMsg

from charcnn.ui.server import visitor

if sys.platform != "win32":
    import resource

MAX_SOCKETS = 400  # an open page has two
MAX_FILES = 10_240  # an open page takes five file descriptors, and macOS allows 256 by default
SPARE_FILES = 40  # for the teacher, and for reading models
MAX_BYTES = 2**21  # in one message; the longest text fits, however it is spelt
TURN_AWAY = WebSocketClose(1008)
FULL = "The class is full. Try again when someone has closed their page."
_TOO_BIG = 1009
_OPEN = re.compile(
    r"""/?[\w.-]*/?                                       # a page, or the keystroke socket
      | (/[\w.-]+)?/_stcore/(health|host-config|stream)   # the browser tries under its page too
      | /(static|media|_stcore/bidi-components)/.+""",
    re.VERBOSE,
)


def may_ask(scope: Scope) -> bool:
    """Students only read: an upload or an event of Gradio's would be a PUT or a POST."""
    base = st.get_option("server.baseUrlPath").strip("/")
    path = scope["path"].removeprefix(f"/{base}") if base else scope["path"]
    reads = scope.get("method", "GET") in ("GET", "HEAD")
    return reads and bool(_OPEN.fullmatch(path)) and not {"trainer", ".."} & set(path.split("/"))


class Seats:
    """The app, with limits on the number of students' sockets and on what they carry."""

    def __init__(self, app: ASGIApp) -> None:
        self.app, self.taken, self.file_limit = app, 0, _raise_file_limit()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket":
            # A new page is turned away first, so that those let in can open their sockets.
            is_page = "text/html" in Headers(scope=scope).get("accept", "")
            full = is_page and self._is_full(2 * SPARE_FILES)
            return await (PlainTextResponse(FULL, 503) if full else self.app)(scope, receive, send)
        if self._is_full(SPARE_FILES):
            return await TURN_AWAY(scope, receive, send)
        self.taken += 1
        try:
            return await self.app(scope, _screened(receive, send), send)
        finally:
            self.taken -= 1

    def _is_full(self, spare_files: int) -> bool:
        if self.file_limit and psutil.Process().num_fds() + spare_files > self.file_limit:
            return True
        return self.taken >= MAX_SOCKETS


def _raise_file_limit() -> int | None:
    """Ask the system for MAX_FILES. Returns the limit that it leaves us, if that is lower."""
    if sys.platform == "win32":
        return None
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < MAX_FILES:  # Linux spells "no limit" as -1
        with suppress(ValueError, OSError):
            wanted = hard if 0 <= hard < MAX_FILES else MAX_FILES
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            soft = wanted
    return soft if 0 <= soft < MAX_FILES else None


def _screened(receive: Receive, send: Send) -> Receive:
    async def next_message() -> Message:
        while True:
            message = await receive()
            if len(message.get("bytes") or message.get("text") or "") > MAX_BYTES:
                await send({"type": "websocket.close", "code": _TOO_BIG})
                return {"type": "websocket.disconnect", "code": _TOO_BIG}
            if not message.get("bytes") or _is_ordinary(message["bytes"]):
                return message

    return next_message


def _is_ordinary(data: bytes) -> bool:
    """Streamlit would also list a checkout's files, clear caches or install things for anyone."""
    try:
        message = BackMsg.FromString(data)
    except DecodeError:
        return False
    kind = message.WhichOneof("type")
    if kind == "backend_operation_request":
        asked = message.backend_operation_request
        return asked.HasField("deferred_file") or asked.HasField("dataframe_chunk")
    return kind in ("rerun_script", "stop_script", "app_heartbeat")


def hide_error(error: Exception) -> bool:
    """Keep a traceback, which names the teacher's files, off a student's page."""
    if visitor.current().teacher:
        return False
    st.error("Something went wrong; the teacher's terminal says what.")
    return True
