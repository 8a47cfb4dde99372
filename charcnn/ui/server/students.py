"""What a student's browser may ask of the server. Whatever is not listed here is refused."""

import re

import streamlit as st
from google.protobuf.message import DecodeError
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit.proto.BackMsg_pb2 import BackMsg

from charcnn.ui.server import visitor

MAX_SOCKETS = 400  # an open page has two
MAX_BYTES = 2**21  # in one message; the longest text fits, however it is spelt
TURN_AWAY = WebSocketClose(1008)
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
        self.app, self.taken = app, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket":
            return await self.app(scope, receive, send)
        if self.taken >= MAX_SOCKETS:
            return await TURN_AWAY(scope, receive, send)
        self.taken += 1
        try:
            return await self.app(scope, _screened(receive, send), send)
        finally:
            self.taken -= 1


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
