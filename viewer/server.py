"""Listening for browsers."""

import errno
import signal
import socket
import sys
from contextlib import closing, suppress

import uvicorn

from ..schemas.errors import InputError
from ..warehouse.store import Warehouse
from .app import make_app
from .guard import is_loopback, token_for
from .site import Site

DEFAULT_PORT = 8642


def serve(warehouse: Warehouse, host: str, port: int | None, *, private: bool) -> None:
    """Print the address, and answer until Ctrl-C. With no port it takes the default or, if that is in use, any."""
    token = token_for(host, private=private)
    with listen(host, port) as listener, closing(Site(warehouse, private=private)) as site:
        name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        print(f"http://{name}:{listener.getsockname()[1]}/" + f"?token={token}" * bool(token), flush=True)
        shown = "Private items are shown." if private else "Private items are hidden; --private shows them."
        print(f"Open that address to see {warehouse.address}. {shown} Ctrl-C stops the viewer.", file=sys.stderr)
        if not is_loopback(host):
            print("Whoever has the token can review and publish. The connection is not encrypted.", file=sys.stderr)
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # Or uvicorn's exit would skip the site's closing.
        with suppress(KeyboardInterrupt):
            server_of(site, token).run([listener])


def server_of(site: Site, token: str | None) -> uvicorn.Server:
    # The access log is off because a search, which may quote a private item, is part of an address.
    options = {"log_level": "error", "access_log": False, "proxy_headers": False, "timeout_graceful_shutdown": 5}
    return uvicorn.Server(uvicorn.Config(make_app(site, token), loop="asyncio", ws="none", lifespan="off", **options))


def listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, DEFAULT_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return listen(host, 0)
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port or DEFAULT_PORT}: {cause}. Try another --port or --host."
        ) from error
