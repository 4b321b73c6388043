"""`local/…` models, on the embedded engine."""

from functools import partial
from typing import Any

from ...schemas.settings.models import ModelSpec
from ..faults import Fault
from .direct import Direct
from .threads import in_thread
from .wire import DEFAULT_TIMEOUT, Completion

# Several models share the processor, and each of them several calls.
_TIMEOUT = 3600


class Local(Direct):
    remote = False

    def __init__(self, spec: ModelSpec) -> None:
        from ..embedded import engine

        super().__init__(spec)
        self.provider = "local"
        self.concurrency = min(spec.concurrency, engine.SLOTS)
        if spec.timeout == DEFAULT_TIMEOUT:
            self.timeout = _TIMEOUT
        self._serve = partial(engine.serve, spec.model)

    async def _prepare(self) -> None:
        self._connect(await in_thread(self._serve), None)

    async def send(self, body: dict[str, Any]) -> Completion:
        try:
            return await super().send(body)
        except Fault as fault:
            if fault.kind == "unreachable":
                self._started = False  # The server has died, and the next try starts another.
            raise

    async def probe(self) -> None:
        return

    def batch_api(self) -> None:
        return None
