"""Who may ask: only this viewer's own pages, and with a token only those who have it."""

import ipaddress
import secrets
from urllib.parse import urlencode

from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def token_for(host: str, *, private: bool) -> str | None:
    """Other accounts on this machine can reach loopback too, so showing private items also needs one."""
    return None if is_loopback(host) and not private else secrets.token_urlsafe(24)


class Guard(BaseHTTPMiddleware):
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        super().__init__(app)
        self._token = token

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        response = _other_site(request) or self._stranger(request) or await call_next(request)
        response.headers.update(_HEADERS)
        return response

    def _stranger(self, request: Request) -> Response | None:
        if self._token is None:
            # Another site can point its own name at 127.0.0.1, and would then count as the same origin.
            known = is_loopback(request.url.hostname or "")
            return None if known else PlainTextResponse("Open the viewer as localhost or 127.0.0.1.", 403)
        cookie = f"benchwright-token-{request.url.port}"
        if self._is_token(request.query_params.get("token")) and request.method == "GET":
            # The token leaves the address, so that the address can be passed on.
            rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
            response = RedirectResponse("/" + request.url.path.lstrip("/\\") + f"?{rest}" * bool(rest), 303)
            response.set_cookie(cookie, self._token, httponly=True, samesite="lax")
            return response
        if self._is_token(request.cookies.get(cookie)):
            return None
        return PlainTextResponse("This viewer needs its token. Open the address that `benchwright view` printed.", 403)

    def _is_token(self, given: str | None) -> bool:
        return bool(given and self._token and secrets.compare_digest(given.encode(), self._token.encode()))


def _other_site(request: Request) -> Response | None:
    """Another site may link to a page. It may not read one, frame one or send a form."""
    headers = request.headers
    foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    follows_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    other_origin = "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")
    if other_origin or (foreign and not follows_link):
        return PlainTextResponse("The viewer takes no request from another site.", 403)
    return None
