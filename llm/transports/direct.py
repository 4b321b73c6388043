"""An OpenAI-compatible endpoint, called without LiteLLM."""

from typing import Any

from yarl import URL

from ...schemas.settings.models import ModelSpec
from ..routes import address_of, key_of
from ..text import to_json
from .batch_apis import BatchApi, OpenAIBatches
from .http import Http, check_listed, under
from .wire import Completion, Transport, read_completion


class Direct(Transport):
    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.provider = address_of(spec).partition("://")[2].partition("/")[0]
        self._http: Http | None = None

    async def _prepare(self) -> None:
        self._connect(self.spec.base_url or "", key_of(self.spec))

    def _connect(self, base_url: str, key: str | None) -> None:
        base = URL(base_url)
        base = base.with_path(base.path.rstrip("/").removesuffix("/chat/completions"), keep_query=True)
        if key:
            base = base.with_user(None)
        self._base = base
        self._chat, self._models = (under(base, path) for path in ("chat/completions", "models"))
        self._http = self._http or Http(base, {"Authorization": f"Bearer {key}"} if key else {}, self.timeout)

    async def send(self, body: dict[str, Any]) -> Completion:
        assert self._http
        post = self._http.json if "stream" in body else self._http.timed_json
        return read_completion(await post(self._chat, to_json(self._named(body))))

    def _named(self, body: dict[str, Any]) -> dict[str, Any]:
        return {"model": self.spec.model, **body}

    def batch_api(self) -> BatchApi | None:
        assert self._http
        return OpenAIBatches(self._http, self._base, self._named)

    async def probe(self) -> None:
        assert self._http
        listing = await self._http.json(self._models)
        if self.spec.listed:
            check_listed(self.spec.model, listing)

    async def aclose(self) -> None:
        if self._http:
            await self._http.aclose()
