"""Driving a real client and journal from a plain test."""

import asyncio

import pyarrow.parquet as pq

from benchwright.llm.client import Client
from benchwright.schemas.calls import Request
from benchwright.schemas.settings.models import Budget, ModelSpec, Retries
from benchwright.warehouse.journal import Journal


def question(text="hi", model="m", **more):
    return Request(model, [{"role": "user", "content": str(text)}], **{"draw": "probe", **more})


def ledger(root):
    """Every sealed call, oldest first."""
    return pq.read_table(root / "store" / "calls").sort_by("called_at").to_pylist()


def questions(count, model="m", **more):
    return [question(f"q{number}", model, **more) for number in range(count)]


class Rig:
    """One attempt of a run. `models` maps names to config entries."""

    def __init__(self, root, *, run="run", budget=None, retries=None, former=None, share=1.0, **models):
        self.root, self.journal = root, Journal(root, run)
        self.client = Client(
            {name: ModelSpec(**entry) for name, entry in models.items()},
            self.journal,
            budget=Budget(**budget or {}),
            retries=Retries(**{"backoff": 0.002, **(retries or {})}),
            former={name: [ModelSpec(**entry)] for name, entry in (former or {}).items()},
            share=share,
        )

    def run(self, work):
        """Run `work(client)` on a loop of its own, then close the client."""

        async def main():
            try:
                return await asyncio.wait_for(work(self.client), 120)
            finally:
                await self.client.aclose()

        return asyncio.run(main())

    def ask(self, requests):
        """Each request's reply, or what it raised."""
        return self.run(lambda client: asyncio.gather(*map(client.ask, requests), return_exceptions=True))

    def rows(self):
        self.journal.seal()
        return ledger(self.root)

    def preflight(self, *names):
        return self.run(lambda client: client.preflight(names or ["m"]))
