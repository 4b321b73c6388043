"""The viewer's speed on two made-up nights, each of 50,000 items, their seeds and a million responses.

`python -m benchmarks.viewer [FOLDER]` keeps the warehouse in FOLDER, and uses it again if it is there.
"""

import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from urllib.parse import urlencode
from uuid import uuid4

import httpx
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchwright.schemas.tables.base import Row
from benchwright.schemas.tables.calls import CallRow
from benchwright.schemas.tables.items import ItemRow, ResponseRow, ScoreRow
from benchwright.schemas.tables.releases import ReleasedItemRow, ReleaseRow
from benchwright.schemas.tables.runs import StageRow, now
from benchwright.warehouse.arrow import to_arrow
from benchwright.warehouse.files import write_parquet
from benchwright.warehouse.layout import folder
from benchwright.warehouse.manifest import record_written
from benchwright.warehouse.store import Warehouse
from tests.support.made_up import store_run

ITEMS, MODELS = 50_000, [f"sim-{n}" for n in range(10)]
_RANDOM = random.Random(0)
_WORDS = ["".join(_RANDOM.choices("abcdefghijklmnopqrstuvwxyz", k=_RANDOM.randint(3, 8))) for _ in range(20_000)]


def texts(count: int, words: int) -> list[str]:
    return [" ".join(_RANDOM.choices(_WORDS, k=words)) for _ in range(count)]


def like(row: Row, size: int, **columns: object) -> pa.Table:
    """`size` copies of a row, with other values in some columns."""
    table = to_arrow(type(row), [row]).take(np.zeros(size, int))
    for name, values in columns.items():
        table = table.set_column(
            table.column_names.index(name), table.field(name), [pa.array(values, table[name].type)]
        )
    return table


def store_night(warehouse: Warehouse, version: int, seeds: list[str], questions: list[list[str]]) -> None:
    """The second night replaces a tenth of the items. A fifth are private."""
    born = [version if n % 10 == 0 else 1 for n in range(ITEMS)]
    seed_ids = [f"s{n:05}" for n in range(ITEMS)]
    ids = [f"{seed}~{first}" for seed, first in zip(seed_ids, born, strict=True)]
    topics = [f'{{"topic":"topic {n % 57}"}}' for n in range(ITEMS)]
    fields, made = (
        {"id": "any", "question": "?", "answer": "1", "kind": "numeric"},
        {"benchmark": "benchmark", "version": version},
    )
    lineage = {"seed_id": "", "operator": "family", "ability": None, "evidence": {"route": "executed"}}
    released = like(
        ReleasedItemRow(**fields, **made, **lineage),
        ITEMS,
        id=ids,
        seed_id=seed_ids,
        question=[questions[first - 1][n] for n, first in enumerate(born)],
        metadata=topics,
        first_version=born,
        level=[2 ** (n % 4) for n in range(ITEMS)],
        private=[n % 5 == 1 for n in range(ITEMS)],
    )
    rng, size = np.random.default_rng(version), 2 * ITEMS * len(MODELS)
    asked, model = np.divmod(np.arange(size), len(MODELS))
    right = rng.logistic(size=size) < model / 3 - 1.5 + rng.normal(size=2 * ITEMS)[asked] + (asked >= ITEMS)
    subjects, models, keys = (
        pa.array(ids + seed_ids).take(asked),
        pa.array(MODELS).take(model),
        rng.bytes(16 * size).hex(),
    )
    keys = [keys[32 * n : 32 * n + 32] for n in range(size)]
    responses = like(
        ResponseRow(item_id="", seed_id="", model="", purpose="", sample=0, status="ok", answer="", correct=True),
        size,
        item_id=subjects,
        seed_id=pa.array(seed_ids * 2).take(asked),
        model=models,
        purpose=pa.array(["release", "seed"]).take(asked // ITEMS),
        answer=pa.array(map(str, range(40))).take(np.where(right, 1, rng.integers(2, 40, size))),
        correct=right,
        call_key=keys,
    )
    state = {"status": "published", "reason": None, "partial": False, "degraded": None, "path": "", "digest": ""}
    rows: list[Row] = [
        ReleaseRow(**made, **state, created_at=now(), items=ITEMS, seeds=ITEMS, private_items=ITEMS // 5)
    ]
    for name, share in zip(MODELS, right[: size // 2].reshape(ITEMS, -1).mean(0), strict=True):
        rows.append(
            ScoreRow(item_set="release", metric="accuracy", model=name, value=share, low=share, high=share, n=ITEMS)
        )
    rows.append(
        ScoreRow(item_set="change", metric="mean_accuracy", model=None, value=-0.2, low=-0.21, high=-0.19, n=ITEMS)
    )
    run_id, token = store_run(warehouse, "nightly", rows), uuid4().hex
    given = like(ItemRow(**fields, item_set="seeds"), ITEMS, id=seed_ids, question=seeds, metadata=topics)
    for name, table in (("items", given), ("released_items", released), ("responses", responses)):
        write_parquet(folder(warehouse.root, name, run_id) / f"{token}-00000.parquet", table)
    warehouse.commit(
        run_id, token, StageRow(stage="ask", batch=0, position=2, attempt=1, status="done", started_at=now())
    )

    call = dict.fromkeys(CallRow.model_fields) | dict.fromkeys(("key", "stage", "model", "provider", "draw"), "any")
    call |= {"sample": 0, "finish": "stop", "tries": 1, "seconds": 1, "called_at": now(), "usd": 0.001}
    replies = pa.array(texts(50_000, 80)).take(np.arange(size) % 50_000)
    (place := folder(warehouse.root, "calls", run_id)).mkdir(parents=True)
    calls = like(CallRow(**call), size, key=keys, subject=subjects, model=models, reply=replies)
    pq.write_table(calls, place / "0.parquet", compression="zstd", row_group_size=512)
    record_written(warehouse.root, run_id, [("calls", "0.parquet")])


def build(root: Path) -> None:
    warehouse, seeds, questions = Warehouse.create(root), texts(ITEMS, 60), [texts(ITEMS, 60), texts(ITEMS, 60)]
    for version in (1, 2):
        store_night(warehouse, version, seeds, questions)
    warehouse.refresh()


def measure(root: Path) -> None:
    (release,) = Warehouse(root).query("SELECT run_id FROM releases WHERE version = 2")
    run = f"/runs/{release['run_id']}"
    started = time.perf_counter()
    command = [sys.executable, "-m", "benchwright", "view", "--port", "0", "--warehouse", str(root)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, httpx.Client(timeout=300) as client:
        try:
            assert server.stdout
            client.base_url = server.stdout.readline().strip()
            client.get("/").raise_for_status()
            print(f"first page: {time.perf_counter() - started:.2f} s after the command")
            client.get(f"{run}/cost").raise_for_status()
            print(f"its cost: {time.perf_counter() - started:.2f} s after the command")
            client.get(f"{run}/review/waiting")  # As that page does.
            slowest = 0.0
            for page in (f"{run}/items", f"{run}/review?end=1", "/benchmarks/benchmark/compare", f"{run}/report"):
                while (answer := client.get(page)).status_code == 202:
                    slowest = max(slowest, answer.elapsed.total_seconds())
                    time.sleep(0.7)
                print(f"{page.rpartition('/')[2]} is ready {time.perf_counter() - started:.1f} s after the command")
            print(f"the slowest page that said so: {slowest:.2f} s")
            time_pages(client, run)
        finally:
            server.kill()  # Or it would first bring the copies for other tools up to date.


def time_pages(client: httpx.Client, run: str) -> None:
    def items(**query: object) -> str:
        return f"{run}/items?{urlencode(query)}"

    names = [f"s{n:05}~1" for n in range(2, ITEMS, ITEMS // 10)]
    pages = {
        "overview": ["/"] * 10,
        "items": [items(page=1 + 70 * n) for n in range(10)],
        "search": [items(q=f"{word} e") for word in _WORDS[:10]],
        "filters and sort": [
            items(missed=model, sort="-solved", level=2, **{"meta.topic": "topic 3"}) for model in MODELS
        ],
        "doubtful": [items(state="doubtful")] * 10,
        "item": [f"{run}/item?id={name}" for name in names],
        "review": [f"{run}/review?id={name}" for name in names],
        "two models": [f"{run}/models?a=sim-0&b={model}" for model in MODELS[1:]],
        "two releases": [f"/benchmarks/benchmark/compare?page={n}" for n in range(1, 11)],
        "releases": ["/benchmarks/benchmark/releases"] * 10,
        "report": [f"{run}/report"] * 10,
    }
    times = {name: [client.get(url).raise_for_status().elapsed for url in urls] for name, urls in pages.items()}
    versions = {url: re.findall('name="version" value="([^"]*)', client.get(url).text)[0] for url in pages["review"]}
    sent = [client.post(url, data={"action": "accept", "version": version}) for url, version in versions.items()]
    assert all(answer.is_redirect for answer in sent)
    times["a decision"] = [answer.elapsed for answer in sent]
    for name, own in times.items():
        print(f"{name}: median {median(own).total_seconds():.2f} s, slowest {max(own).total_seconds():.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(sys.argv[1] if sys.argv[1:] else scratch) / "benchwright-data"
        if not root.exists():
            build(root)
        measure(root)
