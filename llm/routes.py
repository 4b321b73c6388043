"""Where a model entry's calls go."""

import os
from hashlib import blake2b
from typing import Literal
from urllib.parse import parse_qsl, unquote, urlsplit

from ..schemas.errors import InputError
from ..schemas.settings.models import ModelSpec
from .text import to_json

Route = Literal["direct", "litellm", "local", "python", "files", "mock"]


def route_of(spec: ModelSpec) -> Route:
    if spec.batch == "files":
        return "files"
    if spec.base_url:
        return "litellm" if spec.transport == "litellm" else "direct"
    if spec.model.startswith("local/"):
        return "local"
    if spec.is_mock:
        return "mock"
    return "python" if spec.model.startswith("python/") else "litellm"


def address_of(spec: ModelSpec) -> str:
    """The endpoint without its credentials or query, so that a new password keeps the journalled calls."""
    url = urlsplit(spec.base_url or "")
    return f"{url.scheme}://{url.netloc.rpartition('@')[2].lower()}{url.path.rstrip('/')}" if spec.base_url else ""


def system_of(spec: ModelSpec) -> str:
    """Entries with the same one write replies of the same lengths."""
    return blake2b(to_json([spec.model, address_of(spec), sorted(spec.params.items())]), digest_size=8).hexdigest()


def endpoint_of(spec: ModelSpec) -> tuple[str, str | None]:
    """Entries with the same endpoint share its rate limits."""
    if route_of(spec) in ("local", "python", "mock"):
        return spec.model, None
    return address_of(spec) or spec.model.partition("/")[0], spec.api_key_env


def key_of(spec: ModelSpec) -> str | None:
    if spec.api_key_env is None:
        return None
    if key := os.environ.get(spec.api_key_env, "").strip():
        return key
    # A key pasted where its variable's name belongs must not be printed.
    named = spec.api_key_env.isidentifier() and spec.api_key_env.isupper()
    variable = spec.api_key_env if named else "The variable that `api_key_env` names"
    raise InputError(f"{variable} is not set. Put the model's key in that environment variable.")


def secrets_of(spec: ModelSpec) -> list[str]:
    """Every value that an error from this model might echo and must not."""
    url = urlsplit(spec.base_url or "")
    found = [url.password or url.username or "", os.environ.get(spec.api_key_env or "", "").strip()]
    found += [unquote(found[0]), *(value for _, value in parse_qsl(url.query))]
    found += [value for name, value in os.environ.items() if name.endswith(("_KEY", "_TOKEN")) and len(value) >= 8]
    return [secret for secret in found if secret]
