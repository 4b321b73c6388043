"""A model on a cluster with no network. Its calls go out and come back in files, which `batches` handles."""

from typing import Any

from ...schemas.errors import InputError
from .wire import Completion, Transport


class Files(Transport):
    provider, remote = "files", False

    async def _prepare(self) -> None:
        return

    async def send(self, body: dict[str, Any]) -> Completion:
        raise InputError("it has `batch: files`, so it cannot be called directly.")
