"""The time and size of `benchwright report` on made-up runs of 10,000 items."""

import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from benchwright.schemas.tables.base import Row
from benchwright.schemas.tables.calls import CallRow
from benchwright.schemas.tables.evolution import AbilityRow, CandidateRow, OutcomeRow, VerdictRow
from benchwright.schemas.tables.items import ItemRow, ResponseRow
from benchwright.schemas.tables.releases import ReleasedItemRow, ReleaseRow
from benchwright.schemas.tables.runs import now
from benchwright.scoring.metrics import change_metrics
from benchwright.tasks.evaluation.compare import comparison_rows
from benchwright.tasks.scores import model_scores, score_row, set_scores, share_matrix
from benchwright.warehouse.arrow import to_arrow
from benchwright.warehouse.layout import folder
from benchwright.warehouse.store import Warehouse
from tests.support.made_up import store_run

ITEMS, CANDIDATES, CALLS_A_SEED = 10_000, 12, 80
MODELS = [f"sim-{n}" for n in range(9)]
SEEDS = [f"s{n}" for n in range(ITEMS)]

_RANDOM = random.Random(0)
_TEXT = " ".join(_RANDOM.randbytes(3).hex() for _ in range(200_000))


def text(length: int) -> str:
    start = _RANDOM.randrange(len(_TEXT) - length)
    return _TEXT[start : start + length]


def item(name: str) -> dict:
    return {"id": name, "question": text(400), "answer": "1", "kind": "numeric"}


def answered(suffix: str, item_set: str, skill: float) -> tuple[list[Row], np.ndarray]:
    """Every model's 1,000-character reply to each item, and their scores."""
    alike = {"purpose": "score", "sample": 0, "status": "ok", "answer": "2"}
    marks = [
        {"item_id": seed + suffix, "seed_id": seed, "model": model, "correct": _RANDOM.random() < skill + place / 30}
        for seed in SEEDS
        for place, model in enumerate(MODELS)
    ]
    frame = pl.DataFrame(marks).with_columns(status=pl.lit("ok"))
    matrix, keys = share_matrix(frame, MODELS, SEEDS), pl.DataFrame([item("any")])
    replies = [ResponseRow(**mark, **alike, reply=text(1000)) for mark in marks]
    return [*replies, *model_scores(frame, keys, item_set, "held out"), *set_scores(matrix, item_set, 0)], matrix


def evaluation() -> Iterator[Row]:
    yield from (
        ItemRow(**item(s), metadata={"subject": f"subject {n % 57}"}, item_set="items") for n, s in enumerate(SEEDS)
    )
    rows, matrix = answered("", "items", 0.6)
    yield from (*rows, *comparison_rows(matrix, MODELS, None, 0.03))


def evolution() -> Iterator[Row]:
    release = {"benchmark": "benchmark", "version": 1}
    for number, seed in enumerate(SEEDS):
        yield ItemRow(**item(seed), item_set="seeds")
        yield AbilityRow(seed_id=seed, ability=text(100), category=f"ability {number % 500}", source="inferred")
        for slot in range(CANDIDATES):
            name, where, reason = (
                f"{seed}~{slot}",
                {"seed_id": seed, "round": 1},
                "wrong_key" if slot % 4 == 3 else None,
            )
            yield CandidateRow(**item(name), **where, operator="rewrite", author="sim")
            yield VerdictRow(candidate_id=name, **where, step="verify", passed=not reason, reason=reason, detail=None)
        yield OutcomeRow(seed_id=seed, outcome="evolved", candidate_id=f"{seed}~0")
        lineage = {"seed_id": seed, "operator": "rewrite", "ability": text(100)}
        yield ReleasedItemRow(**item(f"{seed}~0"), **release, **lineage, evidence={"route": "blind_solve"})
    (old, before), (new, after) = answered("", "seeds", 0.6), answered("~0", "release", 0.3)
    changes = change_metrics(before, after, seed=0).items()
    yield from (*old, *new, *(score_row("change", name, None, found, "held out") for name, found in changes))
    state = {"status": "published", "reason": None, "partial": False, "degraded": None, "path": "", "digest": ""}
    yield ReleaseRow(**release, **state, created_at=now(), items=ITEMS, seeds=ITEMS)


def add_calls(warehouse: Warehouse, run_id: str, files: int) -> None:
    fields = dict.fromkeys(CallRow.model_fields) | dict.fromkeys(("key", "stage", "provider", "draw"), "")
    fields |= {"sample": 0, "finish": "stop", "tries": 1, "seconds": 1, "called_at": now(), "usd": 0.001}
    rows = [CallRow(**fields | {"model": model, "input_tokens": 200, "output_tokens": 250}) for model in MODELS]
    table = pa.concat_tables([to_arrow(CallRow, rows)] * (ITEMS // len(MODELS) + 1)).slice(0, ITEMS).combine_chunks()
    (place := folder(warehouse.root, "calls", run_id)).mkdir(parents=True)
    for number in range(files):
        pq.write_table(table, place / f"{number}.parquet")
    warehouse.settle_calls()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root:
        warehouse = Warehouse.create(root)
        for flow, rows, calls in (("evaluate", evaluation, len(MODELS)), ("evolve", evolution, CALLS_A_SEED)):
            add_calls(warehouse, store_run(warehouse, flow, rows()), calls)
            before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
            command = [sys.executable, "-m", "benchwright", "report", "--warehouse", root]
            page = Path(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip())
            seconds, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
            processor = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
            print(f"{flow}: {seconds:.1f} s ({processor:.1f} s of CPU), {page.stat().st_size / 1000:,.0f} kB")
