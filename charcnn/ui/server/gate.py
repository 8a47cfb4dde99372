"""Every request passes here first, whether it is for Streamlit, Gradio or a route of our own."""

import re
import socket
from ipaddress import ip_address

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from charcnn.ui.server import classroom, students

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d{1,5})?", re.ASCII)
_PROXIED = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
# Over plain HTTP to another machine, browsers do not say which site a GET is from. These
# headers have the browser keep the answer from other sites instead.
_OWN_PAGES_ONLY = {
    "x-frame-options": "SAMEORIGIN",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
}
FOREIGN_HOST = (
    "charcnn does not answer to this name. Use the address that it printed, or start it with "
    "`charcnn app --classroom --server.allowedHosts NAME`."
)
OTHER_SITE = "charcnn does not answer pages from other sites."
TEACHER_ONLY = "This is for the teacher, whose private link is printed when the app starts."
OLD_LINK = "This private link is not valid. The app prints a new one each time it starts."


class Gate:
    """An ASGI middleware. It must be the outermost one."""

    def __init__(self, app: ASGIApp) -> None:
        self.app, self.room, self.seats = app, classroom.ROOM, students.Seats(app)
        self.serving = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            if classroom.listening():  # Streamlit has bound its port by now; uvicorn alone has not
                self.room.look_around()
                self.room.announce()
            return await self.app(scope, receive, send)
        if not self.serving:
            self.room.look_around()
            self.room.announce()
            self.serving = True
        request, send = HTTPConnection(scope), _for_own_pages(send)
        return await self._route(request)(_past_streamlits_check(scope), receive, send)

    def _route(self, request: HTTPConnection) -> ASGIApp:
        if not _is_for_us(request, self.room.shared):
            return _refusal(request, FOREIGN_HOST)
        if _is_from_elsewhere(request):
            return _refusal(request, OTHER_SITE)
        if classroom.LINK in request.query_params and request.scope["type"] == "http":
            return self._admit_teacher(request)
        if self.room.is_teacher(request.cookies):
            return self.app
        return self.seats if students.may_ask(request.scope) else _refusal(request, TEACHER_ONLY)

    def _admit_teacher(self, request: HTTPConnection) -> ASGIApp:
        """Swap the key for a cookie, so that no page ever has it in its address."""
        if not self.room.opens_to(request.query_params[classroom.LINK]):
            return _refusal(request, OLD_LINK)
        address = request.url.remove_query_params(classroom.LINK)
        response = RedirectResponse(address, 303, {"cache-control": "no-store"})
        name = f"charcnn-teacher-{address.port}"  # browsers share cookies between ports
        secure = address.is_secure
        response.set_cookie(name, self.room.key, httponly=True, samesite="strict", secure=secure)
        return response


def _is_for_us(request: HTTPConnection, shared: bool) -> bool:
    """Whether the Host is ours. Any site can point a name of its own at this machine."""
    if not (host := _HOST.fullmatch(request.headers.get("host", "").lower())):
        return False
    if not shared and any(header in request.headers for header in _PROXIED):
        return False  # a proxy would make teachers of all its visitors
    name = host[1] or host[2]
    try:
        return ip_address(name).is_loopback or shared  # a number cannot be pointed elsewhere
    except ValueError:
        return name == "localhost" or (shared and name in _own_names())


def _own_names() -> set[str]:
    machine = socket.gethostname()
    given = [st.get_option("browser.serverAddress"), *st.get_option("server.allowedHosts")]
    return {name.lower() for name in (machine, f"{machine.split('.')[0]}.local", *given)}


def _past_streamlits_check(scope: Scope) -> Scope:
    """Given `--server.allowedHosts`, Streamlit opens its socket to those names and no others.

    That would shut out the addresses that we print. The gate has judged Host and Origin already.
    """
    allowed = st.get_option("server.allowedHosts")
    if scope["type"] != "websocket" or not allowed:
        return scope
    headers = [header for header in scope["headers"] if header[0] not in (b"host", b"origin")]
    return {**scope, "headers": [*headers, (b"host", allowed[0].encode())]}


def _is_from_elsewhere(request: HTTPConnection) -> bool:
    """Whether a page of another site, or of another port, made the request."""
    headers = request.headers
    own = f"{'https' if request.url.is_secure else 'http'}://{headers['host']}"
    if headers.get("origin", own) != own:
        return True
    if headers.get("sec-fetch-site", "none") in ("none", "same-origin"):
        return False
    followed_a_link = (
        headers.get("sec-fetch-dest") == "document"
        and request.scope.get("method") == "GET"
        and students.may_ask(request.scope)
    )
    return not followed_a_link


def _refusal(request: HTTPConnection, why: str) -> ASGIApp:
    if request.scope["type"] == "websocket":
        return students.TURN_AWAY
    return PlainTextResponse(why, 403)


def _for_own_pages(send: Send) -> Send:
    async def marked(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).update(_OWN_PAGES_ONLY)
        await send(message)

    return marked
