"""Random sequences of commands and kills on two benchmarks in one warehouse. The promises must hold after each."""

import html
import os
import random
import shlex
import signal
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from prefect import get_client
from prefect.client.schemas.sorting import ArtifactSort

from benchwright.tasks.audit.queue import ReviewQueue
from benchwright.tasks.audit.review_log import ReviewLog
from benchwright.warehouse.store import Warehouse
from support.bench import write_items
from support.crashes import run_until
from support.nights import quick
from support.simulation import make_seeds

pytestmark = pytest.mark.slow

SEQUENCES = int(os.environ.get("BENCHWRIGHT_TEST_SEQUENCES", "1"))
ACTIONS = ["nightly"] * 3 + ["evolve", "cut", "wait", "review", "withdraw"] + ["publish", "export", "rerun"] * 2
SEEDS, BARRED = 6, "sim-2"
COLUMN = "@customers.example"


class Team:
    def __init__(self, bench, rng):
        self.rng, self.benches, self.done = rng, {}, []
        seeds = [seed.model_copy(update={"metadata": {"email": seed.id + COLUMN}}) for seed in make_seeds(2 * SEEDS)]
        self.seeds = {"sim": seeds[:SEEDS], "other": seeds[SEEDS:]}
        nightly = {"private": 0.4, "private_for": 1, "turnover": 0.5, "anchors": 4, "barred": [BARRED]}
        for name, own in self.seeds.items():
            self.benches[name] = bench(own, name=name, **quick(nightly=nightly))
            self.benches[name].warehouse = self.benches["sim"].warehouse
        self.store = Warehouse.create(self.benches["sim"].warehouse)
        self.files, self.published = {}, set()

    def run(self, made, line, kill=None):
        log = made.folder / f"output{len(self.done)}.txt"
        code = run_until(kill, made, [*shlex.split(line), "--warehouse", made.warehouse], log)
        self.done.append((made.settings["name"], line, kill, code))
        assert code in (0, 2, 3, -signal.SIGKILL) and "Traceback" not in log.read_text(), (log.read_text(), self.done)

    def step(self, action, name):
        rng, made = self.rng, self.benches[name]
        releases = self.store.query("FROM releases WHERE benchmark = ? ORDER BY version", [name])
        kill = rng.choice([None] * 5 + ["before", "after", rng.randrange(1, 100)])
        if action in ("nightly", "evolve", "cut", "wait") or not releases:
            write_items(Path(made.seeds), self.seeds[name][: SEEDS // 2 if action == "cut" else None])
            line = {"evolve": "evolve", "wait": "nightly --set nightly.publish=review"}.get(action, "nightly")
            return self.run(made, line, kill)
        fitting = [row for row in releases if (row["status"] == "published") != (action == "publish")]
        release = rng.choice(fitting if fitting and action in ("publish", "withdraw") else releases[-2:])
        run = rng.choice(["latest", release["run_id"]])
        if action in ("publish", "withdraw"):
            self.run(made, f"release {action} {release['version']}" + " --anyway" * (action == "publish"), kill)
        elif action == "export":
            form = rng.choice(["jsonl", "csv", "hf", "lm-eval"])
            self.run(made, f"export {run} --format {form} --out out{len(self.done)}")
            self.run(made, f"report {run}")
        elif action == "rerun":
            self.run(made, f"rerun {run}{rng.choice(['', ' --from score', ' --from release'])}", kill)
        else:
            queue = ReviewQueue(self.store, release["run_id"])
            case = queue.case(rng.choice(sorted(queue.items)), "named")
            ReviewLog(queue).record([queue.decide(case, *rng.choice([("reject", None), ("rekey", "5")]), None, None)])
            self.done.append((name, "review", None, 0))
        return None

    def outside(self):
        """Prefect's summaries, and every file but the tables and the journal of calls. The terminal's output is one."""
        with get_client(sync_client=True) as client:
            summaries = [str(artifact.data) for artifact in client.read_artifacts(sort=ArtifactSort.CREATED_DESC)]
        yield from (("a summary", text) for text in summaries if any(run in text for run in self.store.run_ids()))
        for path in (path for made in self.benches.values() for path in made.folder.rglob("*") if path.is_file()):
            inside = path.is_relative_to(self.store.root)
            table = path.suffix in (".parquet", ".duckdb") or "journal" in path.parts
            if path.name == "seeds.jsonl" or (inside and table):
                continue
            text = str(pq.read_table(path).to_pylist()) if path.suffix == ".parquet" else path.read_text("latin-1")
            yield path, html.unescape(text)

    def check(self):
        releases, rows = self.store.query("FROM releases"), self.store.query("FROM released_items")
        self.published |= {(row["benchmark"], row["version"]) for row in releases if row["status"] == "published"}
        public = {r["question"] for r in rows if not r["private"] and (r["benchmark"], r["version"]) in self.published}
        secret = {row["question"] for row in rows} - public
        for path, text in self.outside():
            leaked = [found for found in (COLUMN, *secret) if found in text]
            assert not leaked, (path, self.done)

        files = {str(p.relative_to(self.store.root)): p.read_bytes() for p in self.store.root.glob("released/*/v*")}
        assert self.files.items() <= files.items(), self.done
        assert files.keys() <= {r["path"] for r in releases if (r["benchmark"], r["version"]) in self.published}
        self.files = files

        private = {r["question"] for r in rows} - {r["question"] for r in rows if not r["private"]}
        served = [asked for made in self.benches.values() for asked in made.provider.served if asked.model == BARRED]
        assert not [q for q in private if any(q in asked.messages[-1]["content"] for asked in served)], self.done
        return len(secret)


@pytest.mark.parametrize("seed", range(SEQUENCES))
def test_nothing_private_leaves_and_no_published_file_changes(bench, seed):
    team = Team(bench, rng := random.Random(seed))
    steps = [(action, rng.choice(["sim", "sim", "other"])) for action in rng.sample(ACTIONS, len(ACTIONS))]
    for action, name in [("nightly", "sim"), ("nightly", "other"), *steps]:
        team.step(action, name)
        secrets = team.check()
    print(*team.done, sep="\n")
    assert secrets and team.files
