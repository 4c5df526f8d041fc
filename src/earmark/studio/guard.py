"""What stands between the network and Gradio, which on its own shares files among all comers."""

import base64
import ipaddress
import json
import secrets
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Any

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

from earmark.studio.visitors import Visitor, Visitors, cookie_for

_API = "/gradio_api/"
_UPLOAD, _EVENT, _FILE = _API + "upload", _API + "queue/join", _API + "file="
_READS = tuple(_API + name for name in ("queue/data", "upload_progress", "heartbeat/", "info"))
_RESTARTS = _API + "app_id"  # changes when the server does, and says nothing of anyone
_EVENT_BYTES = 1_000_000
_FORM_BYTES = 10_000  # what a form adds to its file
_HEADERS = {
    # Gradio needs inline and evaluated scripts. Nothing may come from, or go to, another site.
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:;"
    " form-action 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class Guard:
    visitors: Visitors
    password: str | None
    upload_bytes: int

    async def __call__(
        self, request: Request, proceed: Callable[[Request], Awaitable[Any]]
    ) -> Response:
        if refusal := self._refuse_stranger(request):
            return refusal
        cookie = cookie_for(request.headers.get("host", ""))
        path, token = request.scope["path"], request.cookies.get(cookie)
        if path == "/" and not self.visitors.find(token):
            token = self.visitors.admit()
        visitor = request.state.visitor = self.visitors.find(token)
        if refusal := await self._refuse_request(request, path, visitor):
            return refusal
        response = await proceed(request)
        if path == _UPLOAD and visitor and response.status_code == 200:
            body = b"".join([chunk async for chunk in response.body_iterator])
            visitor.uploads.update(json.loads(body))
            response = Response(body, media_type="application/json")
        if path == "/" and token:
            response.set_cookie(cookie, token, httponly=True, samesite="lax")
        response.headers.update(_HEADERS)
        return response

    def _refuse_stranger(self, request: Request) -> Response | None:
        origin = request.headers.get("origin")
        if origin and origin.partition("://")[2] != request.headers.get("host"):
            return PlainTextResponse("Other sites cannot use the studio.", 403)
        if self.password is None:
            # Another site could point a name of its own at this machine.
            local = is_loopback(request.url.hostname or "")
            return None if local else PlainTextResponse("Open the studio as localhost.", 403)
        if secrets.compare_digest(_password_in(request), self.password.encode()):
            return None
        challenge = {"WWW-Authenticate": 'Basic realm="earmark studio", charset="UTF-8"'}
        return PlainTextResponse("The studio needs its password.", 401, challenge)

    async def _refuse_request(
        self, request: Request, path: str, visitor: Visitor | None
    ) -> Response | None:
        """Only the routes that the page uses are open, and only to a visitor's own files."""
        reading = request.method in ("GET", "HEAD")
        if reading and (path == _RESTARTS or not path.startswith((_API, "/mine/"))):
            return None
        if visitor is None:
            return PlainTextResponse("This visit has ended. Reload the page.", 403)
        if reading:
            allowed = path.startswith((*_READS, "/mine/"))
            allowed |= path.removeprefix(_FILE) in visitor.uploads
        elif allowed := path in (_UPLOAD, _EVENT):
            limit = self.upload_bytes + _FORM_BYTES if path == _UPLOAD else _EVENT_BYTES
            length = request.headers.get("content-length", "")
            if not length.isdecimal() or int(length) > limit:
                return PlainTextResponse(f"The limit is {limit // 10**6} MB.", 413)
            if path == _EVENT:
                allowed = _names_only(await request.body(), visitor.uploads)
        return None if allowed else PlainTextResponse("Not found.", 404)


def _password_in(request: Request) -> bytes:
    try:
        pair = base64.b64decode(request.headers.get("authorization", "").partition(" ")[2])
    except ValueError:
        return b""
    return pair.partition(b":")[2]


def _names_only(event: bytes, uploads: set[str]) -> bool:
    """Gradio would fetch any URL, or hand over any upload, that an event names as a file."""

    def paths(value: object) -> Iterator[str]:
        if isinstance(value, dict):
            yield from [str(value["path"])] if "path" in value else []
            value = list(value.values())
        for part in value if isinstance(value, list) else ():
            yield from paths(part)

    try:
        return uploads.issuperset(paths(json.loads(event)))
    except (ValueError, RecursionError):
        return False
