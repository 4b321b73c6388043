"""JSON over HTTP, whole or streamed, with each failure named."""

import json
import os
import ssl
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any, TypeVar
from urllib.request import getproxies, proxy_bypass

import aiohttp
import certifi
import orjson
from yarl import URL

from ...schemas.errors import InputError
from ..faults import Fault, http_fault
from .stream import Stream

T = TypeVar("T")

_CONNECT_SECONDS = 10
_CONNECT_ONLY = aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_SECONDS)
_JSON = "application/json"
UNTRUSTED = "If a private authority signed its certificate, name that authority's file in SSL_CERT_FILE."


class Http:
    """Connections to one server. It must be made inside the event loop.

    A request is given up after `silence` seconds in which no byte came. `trust` replaces the usual certificates.
    """

    def __init__(self, base: URL, headers: Mapping[str, str], silence: float, trust: Any = None) -> None:
        self._host, self._silence = f"{base.host}:{base.port}", silence
        # Looked up once: aiohttp's `trust_env` does it in a thread for every request.
        direct = base.host in ("127.0.0.1", "localhost", "::1") or proxy_bypass(base.host or "")
        proxy = None if direct else getproxies().get(base.scheme) or getproxies().get("all")
        self._proxy = proxy if proxy is None or "://" in proxy else f"http://{proxy}"
        # aiohttp keeps only `Authorization` from the host that a redirect leads to.
        self._redirects = not any(name.endswith("api-key") for name in headers)
        if trust is None:
            named = os.environ.get("SSL_VERIFY", ""), os.environ.get("SSL_CERT_FILE", "")
            trust = _trusted(*named) if base.scheme == "https" else True
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=trust),
            headers=headers,
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_SECONDS, sock_read=silence),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def json(self, url: URL, data: bytes | aiohttp.FormData | None = None, **headers: str) -> Any:
        """POST the data, or GET if there is none. A stream of chat chunks comes back as one completion."""
        return await self._request(url, data, headers, self._read_json)

    async def timed_json(self, url: URL, data: bytes) -> Any:
        """The same, for a caller that limits the whole time. Watching for silence as well would only cost time."""
        return await self._request(url, data, {}, self._read_json, timeout=_CONNECT_ONLY)

    async def read(self, url: URL) -> bytes:
        return await self._request(url, None, {}, aiohttp.ClientResponse.read)

    async def _read_json(self, response: aiohttp.ClientResponse) -> Any:
        if response.content_type == "text/event-stream":
            return await self._streamed(response)
        body = await response.read()
        if body.startswith(b"data:"):  # A stream under another content type.
            return self._events(Stream(), body.split(b"\n")).whole()
        return self._parsed(body)

    async def _request(
        self,
        url: URL,
        data: Any,
        headers: Mapping[str, str],
        read: Callable[[aiohttp.ClientResponse], Awaitable[T]],
        **options: Any,
    ) -> T:
        body = aiohttp.BytesPayload(data, content_type=_JSON) if isinstance(data, bytes) else data
        options |= {"data": body, "headers": headers, "proxy": self._proxy, "allow_redirects": self._redirects}
        billed = "maybe"
        try:
            async with self._session.request("POST" if data else "GET", url, **options) as response:
                if response.status >= 300:
                    raise http_fault(response.status, await response.text(errors="replace"), response.headers)
                billed = "begun"
                return await read(response)
        except aiohttp.ClientHttpProxyError as error:
            raise proxy_fault(error.status) from None
        except aiohttp.ClientConnectorCertificateError as error:
            raise Fault(
                "unreachable", f"{self._host} is not trusted ({error.certificate_error}). {UNTRUSTED}"
            ) from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Fault("unreachable", f"{self._host} cannot be reached ({error}).") from None
        except aiohttp.SocketTimeoutError:
            raise Fault("timeout", f"No reply in {self._silence:g} s.", billed="begun") from None
        except (aiohttp.ClientError, ConnectionError) as error:
            message = f"The connection to {self._host} broke ({type(error).__name__})."
            raise Fault("server", message, billed=billed) from None

    async def _streamed(self, response: aiohttp.ClientResponse) -> dict[str, Any]:
        stream, rest = Stream(), b""
        async for piece in response.content.iter_any():
            *lines, rest = (rest + piece).split(b"\n")
            self._events(stream, lines)
        return self._events(stream, [rest]).whole()

    def _events(self, stream: Stream, lines: list[bytes]) -> Stream:
        for line in lines:
            if line.startswith(b"data:") and (data := line[5:].strip()) and data != b"[DONE]":
                stream.add(self._parsed(data))
            elif line.startswith(b"error:"):  # Older builds of llama.cpp.
                stream.add({"error": self._parsed(line[6:])})
        return stream

    def _parsed(self, body: bytes) -> Any:
        try:
            return parse(body)
        except ValueError:
            raise Fault("server", f"The reply from {self._host} is not JSON.", billed="begun") from None

    async def aclose(self) -> None:
        await self._session.close()


def parse(body: bytes) -> Any:
    try:
        return orjson.loads(body)
    except ValueError:  # orjson refuses a whole reply for one lone surrogate or control character.
        return json.loads(body.decode(errors="replace"), strict=False)


def under(base: URL, path: str) -> URL:
    return (base / path).with_query(base.query)


def proxy_fault(status: int) -> Fault:
    """The proxy would not open a tunnel, so nothing reached the provider."""
    return http_fault(status, "", {}) if status == 407 else Fault("unreachable", f"The proxy answered HTTP {status}.")


@cache
def _trusted(verify: str, cert_file: str) -> ssl.SSLContext | bool:
    """The system's authorities, certifi's, and those in the variables that LiteLLM reads, which `.env` may set."""
    if verify.lower() == "false":
        return False
    context = ssl.create_default_context()
    for path in filter(None, [certifi.where(), "" if verify.lower() == "true" else verify, cert_file]):
        try:
            context.load_verify_locations(Path(path).expanduser())
        except OSError as error:
            raise InputError(f"The certificates in {path} cannot be read ({error.strerror}).") from None
    return context


def check_listed(name: str, listing: Any) -> None:
    """Raise InputError if the list is readable and lacks the name."""
    names: list[str] = []
    with suppress(LookupError, TypeError, AttributeError):
        entries = listing.get("data") or listing["models"]
        # A llama.cpp server with one model answers to any name.
        if len(entries) == 1 and entries[0].get("owned_by") == "llamacpp":
            return
        names = [(entry.get("id") or entry["name"]).removeprefix("models/") for entry in entries]
    # A tag after a colon, such as Ollama's `latest`, may be left out on either side.
    bare = name.removeprefix("models/")
    if names and not {bare, f"{bare}:latest", bare.partition(":")[0]} & set(names):
        nearest = ", ".join(get_close_matches(bare, names, 3, cutoff=0))
        raise InputError(
            f"its endpoint has no model {name!r}. The nearest: {nearest}. If it is unlisted, set `listed: false`."
        )
