"""`local/…` models, on the embedded engine."""

import asyncio

from ...schemas.settings.models import ModelSpec
from .direct import Direct

# Several models share the processor, and each of them several calls.
_TIMEOUT = 3600


class Local(Direct):
    def __init__(self, spec: ModelSpec) -> None:
        from ..embedded.engine import SLOTS

        super().__init__(spec)
        self.provider = "local"
        self.concurrency = min(spec.concurrency, SLOTS)
        self.timeout = spec.timeout if "timeout" in spec.model_fields_set else _TIMEOUT

    async def _prepare(self) -> None:
        from ..embedded.engine import serve

        self._connect(await asyncio.to_thread(serve, self.spec.model), None)

    async def probe(self) -> None:
        return
