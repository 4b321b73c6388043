"""Named providers, through LiteLLM."""

import logging
import os
import sys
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
from ..faults import Fault, UnfinishedStream, http_fault
from ..prices import estimate_tokens
from ..routes import address_of, key_of
from .batch_apis import AnthropicBatches, BatchApi, OpenAIBatches
from .http import UNTRUSTED, Http, check_listed, proxy_fault
from .stream import Stream
from .threads import in_thread
from .wire import Completion, Transport, read_completion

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
# The only hosts at which a `base_url` gets the provider's usual credentials.
_OWN_HOSTS = {
    "openai": (".api.openai.com",),
    "anthropic": (".api.anthropic.com",),
    "gemini": (".generativelanguage.googleapis.com",),
    "vertex_ai": ("aiplatform.googleapis.com",),
    "azure": (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com", ".openai.azure.us"),
    "bedrock": (".amazonaws.com", ".api.aws"),
    "sagemaker": (".amazonaws.com",),
}
# These sign with the machine's credentials whatever key they are given.
_ALWAYS_SIGNED = ("vertex_ai", "sagemaker")
_NO_KEY = "none"
# Fields that LiteLLM acts on itself, or that are ours to set.
_NOT_SETTINGS = {"messages", "stream", "stream_options", "seed", "tools", "response_format", "base_model"}
_NOT_SETTINGS |= {"max_tokens", "max_completion_tokens"}
# Ollama's own window may be 4,096 tokens, and it cuts a longer prompt without a word. It answers one call at a time.
_OLLAMA_WINDOW, _OLLAMA_CALLS = 16_384, 2


class Hosted(Transport):
    _users: ClassVar[WeakSet["Hosted"]] = WeakSet()
    """LiteLLM's connections belong to the whole process, so the last user closes them."""

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.provider = spec.model.partition("/")[0]
        self._litellm: Any = None
        self._model = spec.model
        self._defaults: dict[str, Any] = {}
        if spec.model.startswith(("ollama/", "ollama_chat/")):
            # `ollama/` is its older API, which wraps each prompt in its own words and hides cut-offs.
            self._model, self._defaults = f"ollama_chat/{spec.model.partition('/')[2]}", {"num_ctx": _OLLAMA_WINDOW}
            if spec.concurrency == ModelSpec.model_fields["concurrency"].default:
                self.concurrency = _OLLAMA_CALLS
        self._dropped: dict[tuple[Any, ...], list[str]] = {}
        self._batch_api: BatchApi | None = None

    async def _prepare(self) -> None:
        self._key = key_of(self.spec)
        litellm = self._litellm = await in_thread(_load)
        self._users.add(self)
        try:
            self._name, self._vendor, own_key, _ = litellm.get_llm_provider(self._model, api_base=self.spec.base_url)
        except litellm.BadRequestError:
            raise InputError(
                f"LiteLLM knows no provider for {self.spec.model!r}. Write `provider/model`, or give `base_url`."
            ) from None
        self.provider = URL(address_of(self.spec)).authority or self._vendor
        if self._vendor in ("openai", "azure"):
            # LiteLLM knows nothing of a deployment's or a gateway's own names, and would drop these from them.
            self._defaults |= {"allowed_openai_params": ["reasoning_effort"]} if self._is_unlisted() else {}
        if self._is_elsewhere():
            if self._vendor.startswith(_ALWAYS_SIGNED):
                raise InputError(f"LiteLLM would send this machine's {self._vendor} credentials to its `base_url`.")
            self._key = self._key or _NO_KEY
        if self._vendor in _CHECKABLE:
            self._key = self._key or _first_set(_CHECKABLE[self._vendor][0])
        if not self._key and not self._vendor.startswith(_AMBIENT):
            missing = litellm.validate_environment(self._model, api_base=self.spec.base_url)["missing_keys"]
            if missing:
                raise InputError(f"{' or '.join(missing)} is not set. Set it, or name a variable in `api_key_env`.")
        # Left without a key, these fall back on OPENAI_API_KEY.
        if not self._key and (self._vendor in litellm.openai_compatible_providers or self._vendor.startswith("ollama")):
            self._key = own_key or _first_set([f"{self._vendor.removesuffix('_chat').upper()}_API_KEY"]) or _NO_KEY

    def _is_unlisted(self) -> bool:
        return "reasoning_effort" in self.spec.params and self._name not in self._litellm.model_cost

    def _is_elsewhere(self) -> bool:
        """Whether `base_url` is another party's than the provider's."""
        own = next((hosts for vendor, hosts in _OWN_HOSTS.items() if self._vendor.startswith(vendor)), ())
        url = URL(self.spec.base_url or "")
        return bool(url.host) and not (url.scheme == "https" and f".{url.host}".endswith(own))

    async def send(self, body: dict[str, Any]) -> Completion:
        if (window := (self._defaults | body).get("num_ctx")) and estimate_tokens(body["messages"]) > window:
            raise Fault(
                "rejected", f"The prompt is longer than `params.num_ctx` ({window:,}), and Ollama would cut it."
            )
        sent: dict[str, Any] = {}

        def note(details: dict[str, Any]) -> None:
            if isinstance(request := details.get("additional_args", {}).get("complete_input_dict"), dict):
                sent.update(request)

        settings = {"api_key": self._key, "base_url": self.spec.base_url, "logger_fn": note}
        settings |= {"timeout": self.timeout + ("stream" not in body), "max_retries": 0, "num_retries": 0}
        stream = Stream()
        try:
            # A copy, because LiteLLM rewrites messages and schemas in place.
            request = settings | {"drop_params": True} | self._defaults | deepcopy(body)
            response = await self._litellm.acompletion(self._model, **request)
            payload = await _gathered(response, stream) if "stream" in body else response.model_dump(warnings=False)
        except Fault:
            raise
        except Exception as error:
            fault = _fault(error)
            fault.billed = "begun" if stream.begun else fault.billed
            raise fault from None
        completion = read_completion(payload)
        completion.sent = sent
        # Where it gets structured output through a tool call, it reports a cut-off as a stop.
        room = body.get("max_tokens") or body["max_completion_tokens"]
        if "response_format" in body and completion.finish == "stop" and (completion.usage.output or 0) >= room:
            completion.finish = "length"
        return completion

    def dropped(self, body: dict[str, Any]) -> list[str]:
        """Those without which LiteLLM would send the same request."""
        given = {name: value for name, value in body.items() if name not in _NOT_SETTINGS}
        if (known := (*given, given.get("temperature"))) not in self._dropped:
            ours = [name for name in given if name in self._litellm.OPENAI_CHAT_COMPLETION_PARAMS]
            whole = self._mapped(given)
            without = {name: self._mapped({n: v for n, v in given.items() if n != name}) for name in ours}
            self._dropped[known] = [name for name in ours if without[name] == whole and "header" not in name]
        return self._dropped[known]

    def _mapped(self, settings: dict[str, Any]) -> dict[str, Any]:
        """The settings in the provider's own names."""
        base = {"base_model": self.spec.params["base_model"]} if "base_model" in self.spec.params else {}
        asked = deepcopy(self._defaults | base | settings)
        return self._litellm.get_optional_params(
            self._name, custom_llm_provider=self._vendor, drop_params=True, **asked
        )

    def reroute(self, fault: Fault) -> bool:
        """Some of OpenAI's models take tools only through its Responses API."""
        if self._vendor not in ("openai", "azure") or "/v1/responses" not in fault.detail or fault.kind != "rejected":
            return False
        self._model = f"{self._vendor}/responses/{self._name.removeprefix('responses/')}"
        return "chat/completions" in fault.detail

    def batch_api(self) -> BatchApi | None:
        if self._batch_api is None and self._vendor in ("openai", "anthropic"):
            base, http = self._connection(self.timeout)
            kind = AnthropicBatches if self._vendor == "anthropic" else OpenAIBatches
            self._batch_api = kind(http, base, self._native)
        return self._batch_api

    def _native(self, body: dict[str, Any]) -> dict[str, Any]:
        """The request as the provider takes it. Anthropic's has the headers that it needs under `headers`."""
        messages, headers = deepcopy(body["messages"]), {}
        settings = self._mapped({name: value for name, value in body.items() if name != "messages"})
        settings.pop("stream", None)
        if self._vendor == "openai":
            extra = settings.pop("extra_body", None) or {}
            return {"model": self._name, "messages": messages, **settings, **extra}
        request = self._litellm.AnthropicConfig().transform_request(self._name, messages, settings, {}, headers)
        return {name: value for name, value in request.items() if name != "json_mode"} | {"headers": headers}

    def _connection(self, silence: float) -> tuple[URL, Http]:
        """To the provider's own API, trusting the certificates that LiteLLM's calls do."""
        from litellm.llms.custom_httpx.http_handler import get_ssl_configuration

        _, variables, usual, header = _CHECKABLE[self._vendor]
        base = URL((self.spec.base_url or _first_set(variables) or usual).rstrip("/")).with_user(None)
        headers = {header: f"Bearer {self._key}" if header == "Authorization" else self._key or ""}
        if self._vendor == "anthropic":
            base = base.with_path(base.path.removesuffix("/v1/messages")) / "v1"
            headers["anthropic-version"] = "2023-06-01"
        return base, Http(base, headers, silence, get_ssl_configuration() if base.scheme == "https" else None)

    async def probe(self) -> None:
        if self._vendor not in _CHECKABLE or not self._key:
            return
        base, http = self._connection(self.timeout)
        name = self._name.removeprefix("responses/")
        async with aclosing(http):
            try:
                # By name first, since the lists leave out aliases.
                found = await http.json(base / "models" / name)
                self.retires_on = found.get("shutdown_date") if isinstance(found, dict) else None
            except Fault as fault:
                if fault.kind != "unknown_model":
                    raise
                if self.spec.listed:
                    check_listed(name, await http.json(base / "models"))

    async def aclose(self) -> None:
        self._users.discard(self)
        if self._batch_api:
            await self._batch_api.http.aclose()
        if self._litellm and not self._users:
            from litellm.litellm_core_utils.logging_worker import GLOBAL_LOGGING_WORKER

            await GLOBAL_LOGGING_WORKER.stop(discard_pending=True)
            await self._litellm.close_litellm_async_clients()
            self._litellm.in_memory_llm_clients_cache.flush_cache()


@cache
def _load() -> Any:
    # Or its first call to Anthropic downloads a file from GitHub, blocking the event loop meanwhile.
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
    # A model that repeats itself will be cut off. It has not failed.
    os.environ.setdefault("REPEATED_STREAMING_CHUNK_LIMIT", str(sys.maxsize))
    import litellm

    litellm.suppress_debug_info = True
    logging.getLogger("LiteLLM").disabled = "LITELLM_LOG" not in os.environ
    warnings.filterwarnings("ignore", "Pydantic serializer warnings|.* on TypedDict class ")
    return litellm


async def _gathered(response: Any, stream: Stream) -> dict[str, Any]:
    async with aclosing(response):
        async for chunk in response:
            stream.add(chunk.model_dump(exclude_none=True, warnings=False))
    # LiteLLM ends every stream with a finish reason, even if the provider sent none.
    if not (response.received_finish_reason or response.intermittent_finish_reason):
        raise UnfinishedStream(empty=not stream.begun)
    return stream.whole()


def _first_set(variables: list[str]) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in variables)), None)


def _fault(error: Exception) -> Fault:
    """Named from its causes. LiteLLM's own classes call a TypeError a connection error, and bad JSON a bad request."""
    import httpx

    causes = list(_causes(error))
    for cause in reversed(causes):
        if isinstance(cause, httpx.HTTPStatusError):
            # The body of a refused stream is read by the library above, and may be gone by now.
            body = cause.response.text if hasattr(cause.response, "_content") else str(error)
            return http_fault(cause.response.status_code, body, cause.response.headers)
        if isinstance(cause, aiohttp.ClientHttpProxyError):
            return proxy_fault(cause.status)
        if isinstance(cause, aiohttp.ClientConnectorCertificateError):
            return Fault("unreachable", f"The endpoint is not trusted ({cause.certificate_error}). {UNTRUSTED}")
        if isinstance(cause, aiohttp.ClientConnectorError | httpx.ConnectError | httpx.ConnectTimeout):
            return Fault("unreachable", f"The endpoint cannot be reached ({cause}).")
        if isinstance(cause, httpx.TimeoutException | aiohttp.SocketTimeoutError):
            return Fault("timeout", "No reply in time.", billed="begun")
        if isinstance(cause, httpx.TransportError):
            return Fault("server", f"The connection broke ({type(cause).__name__}).", billed="maybe")
        if type(cause).__name__ == "JSONDecodeError":
            return Fault("server", "The reply is not JSON.", billed="begun")
    root = causes[-1]
    if isinstance(root, StopAsyncIteration):
        return UnfinishedStream()
    if isinstance(status := getattr(root, "status_code", None), int):
        return http_fault(status, str(root), getattr(error, "litellm_response_headers", None) or {})
    if type(error).__name__ == "MidStreamFallbackError":
        filtered = http_fault(400, str(root), {})
        return filtered if filtered.kind == "filtered" else http_fault(502, str(root), {})
    if "Invalid response object" in str(error):
        return Fault("server", "The reply is not a chat completion.", billed="maybe")
    return Fault("rejected", f"{type(root).__name__}: {root}")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
