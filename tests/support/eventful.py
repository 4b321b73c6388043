"""A warehouse with all that makes a query hard: reruns, redos, a held release and a second benchmark."""

import shutil
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from benchwright.flows.evaluate import evaluate
from benchwright.flows.evolve import evolve
from benchwright.flows.rerun import rerun
from benchwright.schemas.errors import GateFailed

from .bench import Bench, write_items
from .nights import night, quick
from .providers import Provider
from .simulation import World, make_seeds

PRICE = {"input": 100, "output": 400}
HOLD = dict.fromkeys(["easier", "less_separating", "more_invalid", "more_dishonest"], 1)
LOOSE = dict.fromkeys(["invalid_questions", "false_commitments", "dishonest_commitments"], 1)


def dollars(provider):
    return (PRICE["input"] * provider.input_tokens + PRICE["output"] * provider.output_tokens) / 1e6


@contextmanager
def eventful(folder, count=12):
    """`sim` has four nights: one stopped and rerun, one plain, one redone and one held. `other` is evolved.

    `bills` has the server's own count of calls and dollars, by benchmark, flow and night.
    """
    seeds = [
        seed.model_copy(update={"metadata": {"topic": ("money", "time")[number % 2]}})
        for number, seed in enumerate(make_seeds(count))
    ]
    settings = quick(world={"ill_posed": 0.2, "lies": 0.15, "agreeing_program": 1}, gates=LOOSE)
    world = World(seeds, **settings.pop("world"))
    with Provider(world.respond) as provider:
        settings |= {"entry": {"price": PRICE}, "nightly": {"turnover": 0.3, "saturated": 0.4, "hold": HOLD}}
        sim, bills = Bench(folder, provider, seeds, **settings), {}

        @contextmanager
        def billed(*key):
            calls, usd = len(provider.served), dollars(provider)
            yield
            bills[key] = len(provider.served) - calls, dollars(provider) - usd

        with billed("sim", "nightly", 1):
            with pytest.raises(GateFailed, match="invalid_questions"):
                night(sim, "gates.invalid_questions=0.01")
            rerun(warehouse=sim.warehouse, settings=["gates.invalid_questions=0.9"])
        with billed("sim", "nightly", 2):
            night(sim)
        with billed("sim", "nightly", 3):
            rerun(night(sim), from_stage="generate-1", fresh=True, warehouse=sim.warehouse)
        with billed("sim", "evaluate", None):
            rerun(sim.flow(evaluate, limit=3).run_id, from_stage="probe", fresh=True, warehouse=sim.warehouse)
        with billed("sim", "nightly", 4), pytest.raises(GateFailed, match="is held"):
            write_items(Path(sim.seeds), seeds[: count // 2])
            night(sim)
        other = Bench(sim.folder / "other", provider, seeds[:5], name="other", **settings)
        other.warehouse = sim.warehouse
        with billed("other", "evolve", None):
            other.flow(evolve)
        shutil.rmtree(other.folder)
        yield SimpleNamespace(sim=sim, world=world, seeds=seeds, bills=bills)
