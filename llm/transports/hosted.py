"""Named providers, through LiteLLM."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import aclosing
from copy import deepcopy
from functools import cache
from typing import Any, ClassVar
from weakref import WeakSet

import aiohttp
from yarl import URL

from ...schemas.errors import InputError
from ...schemas.settings.models import ModelSpec
from ..faults import Fault, http_fault
from ..routes import address_of, key_of
from .http import Http
from .listing import check_listed
from .threads import in_thread
from .wire import BROKEN_OFF, Completion, Transport, read_completion

# Providers whose key and model can be checked for free: the variables that LiteLLM reads for the key and for the
# address, the usual address, and the key's header.
_CHECKABLE = {
    "openai": (
        ["OPENAI_API_KEY"],
        ["OPENAI_BASE_URL", "OPENAI_API_BASE"],
        "https://api.openai.com/v1",
        "Authorization",
    ),
    "anthropic": (
        ["ANTHROPIC_API_KEY"],
        ["ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"],
        "https://api.anthropic.com",
        "x-api-key",
    ),
    "gemini": (
        ["GOOGLE_API_KEY", "GEMINI_API_KEY"],
        ["GEMINI_API_BASE"],
        "https://generativelanguage.googleapis.com/v1beta",
        "x-goog-api-key",
    ),
}
# These also find credentials in files and from the machine's role, so a missing variable proves nothing.
_AMBIENT = ("bedrock", "sagemaker", "vertex_ai", "azure", "ollama")


class Hosted(Transport):
    _users: ClassVar[WeakSet["Hosted"]] = WeakSet()
    """LiteLLM's connections belong to the whole process, so the last user closes them."""

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.provider = spec.model.partition("/")[0]
        self._litellm: Any = None

    async def _prepare(self) -> None:
        self._key = key_of(self.spec)
        litellm = self._litellm = await in_thread(_load)
        self._users.add(self)
        try:
            self._name, self._vendor, _, _ = litellm.get_llm_provider(self.spec.model, api_base=self.spec.base_url)
        except litellm.BadRequestError:
            raise InputError(
                f"LiteLLM knows no provider for {self.spec.model!r}. Write `provider/model`, or give `base_url`."
            ) from None
        self.provider = URL(address_of(self.spec)).authority or self._vendor
        if self._vendor in _CHECKABLE:
            self._key = self._key or _first_set(_CHECKABLE[self._vendor][0])
        if self.spec.base_url and self._vendor == "openai":
            self._key = self._key or "none"  # OpenAI's library insists on a key, though the server may not.
        if not self._key and not self._vendor.startswith(_AMBIENT):
            missing = litellm.validate_environment(self.spec.model, api_base=self.spec.base_url)["missing_keys"]
            if missing:
                raise InputError(f"{' or '.join(missing)} is not set. Set it, or name a variable in `api_key_env`.")

    async def send(self, body: dict[str, Any]) -> Completion:
        settings = {"api_key": self._key, "base_url": self.spec.base_url, "timeout": self.timeout + 1}
        settings |= {"max_retries": 0, "num_retries": 0, "drop_params": True}
        try:
            # A copy, because LiteLLM rewrites messages and schemas in place.
            response = await self._litellm.acompletion(self.spec.model, **(settings | deepcopy(body)))
        except Exception as error:
            raise _fault(error) from None
        payload = response.model_dump(warnings=False)
        for choice in payload["choices"]:
            # LiteLLM reports a reply that was broken off as one that ended well.
            native = (choice.get("provider_specific_fields") or {}).get("native_finish_reason")
            if str(native).lower() in BROKEN_OFF:
                choice["finish_reason"] = native
        completion = read_completion(payload)
        # Where it gets structured output through a tool call, it reports a cut-off as a stop too.
        room = body.get("max_tokens") or body["max_completion_tokens"]
        if "response_format" in body and completion.finish == "stop" and (completion.output_tokens or 0) >= room:
            completion.finish = "length"
        return completion

    async def probe(self) -> None:
        if self._vendor not in _CHECKABLE or not self._key:
            return
        _, variables, usual, header = _CHECKABLE[self._vendor]
        base = URL((self.spec.base_url or _first_set(variables) or usual).rstrip("/"))
        headers = {header: f"Bearer {self._key}" if header == "Authorization" else self._key}
        if self._vendor == "anthropic":
            base = base.with_path(base.path.removesuffix("/v1/messages")) / "v1"
            headers["anthropic-version"] = "2023-06-01"
        async with aclosing(Http(base, headers)) as http:
            try:
                # By name first, since the lists leave out aliases.
                await http.json(base.with_user(None) / "models" / self._name)
            except Fault as fault:
                if fault.kind != "unknown_model":
                    raise
                if self.spec.listed:
                    check_listed(self._name, await http.json(base.with_user(None) / "models"))

    async def aclose(self) -> None:
        self._users.discard(self)
        if self._litellm and not self._users:
            from litellm.litellm_core_utils.logging_worker import GLOBAL_LOGGING_WORKER

            await GLOBAL_LOGGING_WORKER.stop(discard_pending=True)
            await self._litellm.close_litellm_async_clients()
            self._litellm.in_memory_llm_clients_cache.flush_cache()


@cache
def _load() -> Any:
    # Or its first call to Anthropic downloads a file from GitHub, blocking the event loop meanwhile.
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
    import litellm

    litellm.suppress_debug_info = True
    logging.getLogger("LiteLLM").disabled = "LITELLM_LOG" not in os.environ
    warnings.filterwarnings("ignore", "Pydantic serializer warnings|.* on TypedDict class ")
    return litellm


def _first_set(variables: list[str]) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in variables)), None)


def _fault(error: Exception) -> Fault:
    """Named from its causes. LiteLLM's own classes call a TypeError a connection error, and bad JSON a bad request."""
    import httpx

    causes = list(_causes(error))
    for cause in reversed(causes):
        if isinstance(cause, httpx.HTTPStatusError):
            return http_fault(cause.response.status_code, cause.response.text, cause.response.headers)
        if isinstance(cause, aiohttp.ClientConnectorError | httpx.ConnectError | httpx.ConnectTimeout):
            return Fault("unreachable", f"The endpoint cannot be reached ({cause}).")
        if isinstance(cause, httpx.TimeoutException):
            return Fault("timeout", "No reply in time.")
        if isinstance(cause, httpx.TransportError):
            return Fault("server", f"The connection broke ({type(cause).__name__}).")
        if type(cause).__name__ == "JSONDecodeError":
            return Fault("server", "The reply is not JSON.")
    root = causes[-1]
    if isinstance(status := getattr(root, "status_code", None), int):
        return http_fault(status, str(root), getattr(error, "litellm_response_headers", None) or {})
    if "Invalid response object" in str(error):
        return Fault("server", "The reply is not a chat completion.")
    return Fault("rejected", f"{type(root).__name__}: {root}")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
