"""Named providers, through LiteLLM."""

from typing import Any

from ..faults import http_fault
from ..routes import key_of
from .wire import Completion, Transport, read_completion


class Hosted(Transport):
    provider = "litellm"

    async def _prepare(self) -> None:
        self._key = key_of(self.spec)

    async def send(self, body: dict[str, Any]) -> Completion:
        import litellm

        try:
            response: Any = await litellm.acompletion(
                self.spec.model, api_key=self._key, base_url=self.spec.base_url, max_retries=0, drop_params=True, **body
            )
        except Exception as error:
            raise http_fault(getattr(error, "status_code", 400), str(error), {}) from None
        return read_completion(response.model_dump())
