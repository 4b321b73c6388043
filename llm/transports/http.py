"""JSON over HTTP, with each failure named."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from ..faults import Fault, http_fault

_CONNECT_SECONDS = 10
_JSON = "application/json"


class Http:
    """Connections to one server. It must be made inside the event loop."""

    def __init__(self, base: URL, headers: Mapping[str, str]) -> None:
        self._host = f"{base.host}:{base.port}"
        # Looked up once: aiohttp's `trust_env` does it in a thread for every request.
        direct = base.host in ("127.0.0.1", "localhost", "::1") or proxy_bypass(base.host or "")
        self._proxy = None if direct else getproxies().get(base.scheme)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            headers=headers,
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def json(self, url: URL, data: bytes | None = None) -> Any:
        """POST the data, or GET if there is none."""
        method, body = ("POST", aiohttp.BytesPayload(data, content_type=_JSON)) if data else ("GET", None)
        try:
            async with self._session.request(method, url, data=body, proxy=self._proxy) as response:
                text = (await response.read()).decode(errors="replace")
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Fault("unreachable", f"{self._host} cannot be reached ({error}).") from None
        except (aiohttp.ClientError, ConnectionError) as error:
            raise Fault("server", f"The connection to {self._host} broke ({type(error).__name__}).") from None
        if response.status >= 300:
            raise http_fault(response.status, text, response.headers)
        try:
            # Not orjson, which refuses a whole reply for one lone surrogate.
            return json.loads(text, strict=False)
        except ValueError:
            raise Fault("server", f"The reply from {self._host} is not JSON.") from None

    async def aclose(self) -> None:
        await self._session.close()
