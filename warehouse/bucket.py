"""A prefix in an object store: requests that are repeated until they work, and errors that hold no credential."""

import hashlib
import os
import re
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeVar
from urllib.parse import urlsplit

from obstore import exceptions
from obstore.store import ObjectStore, from_url

from ..schemas.errors import InputError, StoreError
from .files import in_parallel

T = TypeVar("T")

PATIENCE_SECONDS = 15.0
"""How long a request is repeated, unless the bucket's `patience` is raised."""
_SMALL = 1 << 20
_CAUSES = (
    r"<Code>(\w+)</Code>",
    r"status code: (\d{3}[A-Za-z ]*)",
    r"(?i)(connection refused|connection reset|timed ?out|dns error|certificate|redirect)",
)


class Versioned(NamedTuple):
    content: bytes
    version: Any
    """What a conditional write must name."""


def open_stores(url: str) -> list[ObjectStore]:
    """Two clients: a small request that hangs must not outlast a lease, and a large file needs its time."""
    client: dict[str, Any] = {"connect_timeout": "5s"}
    backoff = {"init_backoff": timedelta(milliseconds=30), "max_backoff": timedelta(seconds=1), "base": 2}
    retries = {"max_retries": 4, "retry_timeout": timedelta(seconds=5), "backoff": backoff}
    options: dict[str, Any] = {"retry_config": retries}
    if url.startswith("s3://"):
        # Alone, obstore knows neither profiles nor single sign-on.
        import boto3
        from obstore.auth.boto3 import Boto3CredentialProvider

        session = boto3.Session(region_name=os.environ.get("AWS_REGION"))
        if not session.get_credentials():
            raise InputError(
                f"There are no credentials for {url}. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "
                "name a profile in AWS_PROFILE, or give the worker a role."
            )
        options["credential_provider"] = Boto3CredentialProvider(session, ttl=timedelta(minutes=10))
        endpoint = session.client("s3").meta.endpoint_url
        if not (urlsplit(endpoint).hostname or "").endswith(".amazonaws.com") or ".vpce." in endpoint:
            options["endpoint"], client["allow_http"] = endpoint, endpoint.startswith("http://")
    clients: list[Any] = [client | {"timeout": timeout} for timeout in ("10s", "10m")]
    return [from_url(url, client_options=own, **options) for own in clients]


class Bucket:
    def __init__(self, url: str) -> None:
        from botocore.exceptions import BotoCoreError

        self.url, self.patience = url, PATIENCE_SECONDS
        self._down_since = float("inf")
        try:
            self._quick, self._slow = open_stores(url)
        except (exceptions.BaseError, BotoCoreError, ValueError) as error:
            raise InputError(f"Cannot open {url}: {str(error).splitlines()[0]}") from None

    def get(self, key: str, unless: Any = None) -> Versioned | None:
        """None if it is missing, or still has the version `unless`."""

        def request() -> Versioned | None:
            with suppress(FileNotFoundError, exceptions.NotModifiedError):
                found = self._quick.get(key, options={"if_none_match": unless["e_tag"]} if unless else {})
                version = _version(found.meta)
                return Versioned(bytes(found.bytes()), version)

        return self._repeat(request)

    def download(self, key: str, file: BinaryIO | None = None) -> str | None:
        """The object's SHA-256, or None if it is missing. It is written to `file` if there is one."""

        def request() -> str | None:
            digest = hashlib.sha256()
            if file:
                file.seek(0)
                file.truncate()
            with suppress(FileNotFoundError):
                for chunk in self._slow.get(key).stream(_SMALL):
                    digest.update(chunk)
                    if file:
                        file.write(chunk)
                return digest.hexdigest()

        return self._repeat(request)

    def put(self, key: str, content: bytes | Path) -> None:
        size = content.stat().st_size if isinstance(content, Path) else len(content)
        self._repeat(lambda: (self._quick if size < _SMALL else self._slow).put(key, content))

    def swap(self, key: str, content: bytes, version: Any) -> Any:
        """Write it only if it has this version (None: if it is missing). Returns the new version, or else None.

        A write whose answer was lost can return None although it took effect.
        """
        with suppress(exceptions.PreconditionError, exceptions.AlreadyExistsError):
            return _version(self._repeat(lambda: self._quick.put(key, content, mode=version or "create")))

    def sizes(self, prefix: str) -> dict[str, int]:
        """Of the objects in a folder, by key."""
        return {meta["path"]: meta["size"] for meta in self._repeat(lambda: self._quick.list(prefix).collect())}

    def delete(self, keys: Collection[str]) -> None:
        def request(key: str) -> None:
            with suppress(FileNotFoundError):
                self._quick.delete(key)

        in_parallel(lambda key: self._repeat(lambda: request(key)), keys)

    def _repeat(self, request: Callable[[], T]) -> T:
        """The library repeats only some failures. Once the store is known to be down, a request gets one try."""
        began = time.monotonic()
        while True:
            try:
                result = request()
            except (exceptions.PreconditionError, exceptions.AlreadyExistsError):
                raise
            except FileNotFoundError:
                raise StoreError(f"The bucket of {self.url} does not exist. Make it, or correct the name.") from None
            except (exceptions.PermissionDeniedError, exceptions.UnauthenticatedError) as error:
                raise StoreError(
                    f"The store at {self.url} refuses these credentials ({_cause(error)}). "
                    "A run needs to read, write, list and delete there."
                ) from None
            except exceptions.BaseError as error:
                self._down_since = min(self._down_since, began)
                if time.monotonic() - min(self._down_since, began) > self.patience:
                    raise StoreError(
                        f"The store at {self.url} does not answer ({_cause(error)}). "
                        "Check its endpoint and region, and try again when it is up."
                    ) from None
                time.sleep(0.2)
            else:
                self._down_since = float("inf")
                return result


def _version(meta: Any) -> Any:
    return {name: meta[name] for name in ("e_tag", "version") if meta[name]}


def _cause(error: Exception) -> str:
    """Never the whole text: a store's answer can quote the key's id and the session token."""
    found = (re.search(pattern, str(error)) for pattern in _CAUSES)
    return next((match[1].strip() for match in found if match), "no connection")
