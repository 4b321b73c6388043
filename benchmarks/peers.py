"""`benchwright evaluate` beside lm-evaluation-harness and Inspect: whole processes, against one simulated server.

Each tool asks the same questions, grades the replies and stores them. The peers must be on the PATH.
"""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchwright.warehouse.store import Warehouse
from tests.support.providers import KEY, ROUTES, Provider

CONCURRENCY = 128
QUESTION = (
    "A shop packs {} boxes of twelve pens on Monday. It sells a third of the pens on Tuesday, and gives none away. "
    "How many pens are left on Wednesday morning?"
)
INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.scorer import match
from inspect_ai.solver import generate

@task
def pens():
    dataset = json_dataset("items.jsonl", FieldSpec(input="question", target="answer"))
    return Task(dataset=dataset, solver=generate(), scorer=match(numeric=True))
"""
LM_EVAL_TASK = {
    "task": "pens",
    "dataset_path": "json",
    "dataset_kwargs": {"data_files": {"test": "items.jsonl"}},
    "test_split": "test",
    "output_type": "generate_until",
    "doc_to_text": "question",
    "doc_to_target": "answer",
    "generation_kwargs": {"until": ["</s>"], "do_sample": False, "max_gen_toks": 2048},
    "filter_list": [
        {
            "name": "last",
            "filter": [{"function": "regex", "regex_pattern": r"Answer: (\d+)"}, {"function": "take_first"}],
        }
    ],
    "metric_list": [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}],
}


def respond(model: str, messages: list[dict], body: dict) -> str:
    """Right on three questions in four."""
    boxes = int(re.findall(r"\d+", messages[-1]["content"])[0])
    left = 8 * boxes + (boxes % 4 == 0)
    return f"There are {boxes} x 12 = {12 * boxes} pens. A third is {4 * boxes}, which leaves {left}.\nAnswer: {left}"


@dataclass
class Timing:
    seconds: float
    processor: float
    megabytes: float


class Track:
    """A new folder of items for one tool, so that none finds anything cached."""

    def __init__(self, folder: str, server: Provider, count: int, patience: float = 3600) -> None:
        self.patience = patience
        self.folder, self.server, self.count = Path(tempfile.mkdtemp(dir=folder)), server, count
        rows = ({"id": f"q{n}", "question": QUESTION.format(n), "answer": str(8 * n)} for n in range(1, count + 1))
        (self.folder / "items.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    def time(self, label: str, *command: object, **variables: str) -> Timing:
        # Without the user's Prefect server, so that starting the temporary one is counted.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
        environment |= {name: str(self.folder / "home") for name in ("PREFECT_HOME", "HF_HOME", "XDG_DATA_HOME")}
        environment |= {"HF_HUB_OFFLINE": "1", **variables}
        log, before, started = self.folder / "log", self.server.requests, time.perf_counter()
        with log.open("w") as out:
            process = subprocess.Popen(
                list(map(str, command)), cwd=self.folder, env=environment, stdout=out, stderr=out
            )
            (limit := threading.Timer(self.patience, os.kill, [process.pid, signal.SIGKILL])).start()
            _, process.returncode, usage = os.wait4(process.pid, 0)
            limit.cancel()
        # The processor time takes in the child processes. The memory is that of the largest process.
        timing = Timing(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
        asked = self.server.requests - before
        if timing.seconds >= self.patience:
            print(f"{label} was stopped after {asked:,} items, so the figures below are floors.")
        else:
            assert (process.returncode, asked) == (0, self.count), log.read_text()[-3000:]
        self.server.served.clear()
        print(f"{label:24} {self.count:8,} items {timing.seconds:7.1f} s, {timing.processor:7.1f} s of CPU, ", end="")
        print(f"{timing.megabytes:5.0f} MB", flush=True)
        return timing

    def benchwright(self, route: str = "direct", python: str = sys.executable) -> Timing:
        config = {"models": {"m": self.server.entry(route, concurrency=CONCURRENCY)}}
        (self.folder / "benchwright.yaml").write_text(json.dumps(config))
        label = f"benchwright, {route}" if python == sys.executable else "the other version"
        timing = self.time(label, python, "-m", "benchwright", "evaluate", "items.jsonl")
        assert self.value("SELECT value FROM scores WHERE metric = 'accuracy'") == 0.75
        return timing

    def value(self, query: str) -> float:
        (row,) = Warehouse(self.folder / "benchwright-data").query(query)
        return next(iter(row.values()))

    def lm_eval(self) -> Timing:
        (self.folder / "pens.yaml").write_text(json.dumps(LM_EVAL_TASK))
        model = f"model=m,base_url={self.server.url}/v1/chat/completions,num_concurrent={CONCURRENCY}"
        options = ["--model", "local-chat-completions", "--model_args", model, "--apply_chat_template"]
        options += ["--include_path", ".", "--tasks", "pens", "--log_samples", "--output_path", "out"]
        timing = self.time("lm-evaluation-harness", "lm-eval", "run", *options, OPENAI_API_KEY=KEY)
        results = json.loads(next(self.folder.rglob("results_*.json")).read_text())["results"]
        assert results["pens"]["exact_match,last"] == 0.75
        return timing

    def inspect(self) -> Timing:
        (self.folder / "pens.py").write_text(INSPECT_TASK)
        options = ["--model", "openai-api/lab/m", "--max-connections", CONCURRENCY, "--display", "none"]
        address = {"LAB_API_KEY": KEY, "LAB_BASE_URL": f"{self.server.url}/v1"}
        return self.time("Inspect", "inspect", "eval", "pens.py", *options, **address)


def side_by_side(folder: str, server: Provider, count: int, peers: list[str], patience: float, turns: int) -> None:
    """The tools take turns, so that a slow spell of the machine falls on all. A stopped one sits the rest out."""
    if missing := [peer for peer in peers if not shutil.which(peer)]:
        sys.exit(f"Not on the PATH: {', '.join(missing)}.")
    ours, theirs = [], {peer: [] for peer in peers}
    for _ in range(turns):
        ours.append(Track(folder, server, count).benchwright().seconds)
        for peer, times in theirs.items():
            if max(times, default=0) < patience:
                times.append(getattr(Track(folder, server, count, patience), peer.replace("-", "_"))().seconds)
    for peer, times in theirs.items():
        print(f"By the medians, Benchwright is {median(times) / median(ours):.2f} times as fast as {peer}.")


def against_version(folder: str, server: Provider, count: int, python: str, turns: int) -> None:
    """This version and the one that `python` has installed, in turns."""
    both = (sys.executable, python)
    pairs = [[Track(folder, server, count).benchwright(python=each) for each in both] for _ in range(turns)]
    for name in ("seconds", "processor"):
        ours, theirs = (median(getattr(pair[side], name) for pair in pairs) for side in (0, 1))
        print(f"Median {name}: {ours:.1f} against {theirs:.1f}, or {ours / theirs:.2f} times.")


def with_latency(folder: str, server: Provider, count: int, routes: list[str]) -> None:
    server.latency = 1.0
    for route in routes:
        (track := Track(folder, server, count)).benchwright(route)
        rate = count / track.value("SELECT seconds FROM stages WHERE stage = 'probe'")
        print(f"  The probe stage makes {rate:.1f} calls a second: {rate / CONCURRENCY:.1%} of the most possible.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", default="peers", choices=["peers", "routes", "latency", "scale"])
    parser.add_argument("--items", type=int, default=20_000, help="A multiple of 4.")
    parser.add_argument("--peers", nargs="*", default=["lm-eval", "inspect"], choices=["lm-eval", "inspect"])
    parser.add_argument("--routes", nargs="*", default=list(ROUTES), choices=ROUTES)
    parser.add_argument("--patience", type=float, default=3600, help="Seconds after which a peer is stopped.")
    parser.add_argument("--against", metavar="PYTHON", help="Compare with the Benchwright of this interpreter.")
    parser.add_argument("--turns", type=int, default=5)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Provider(respond) as server:
        if asked.against:
            against_version(folder, server, asked.items, asked.against, asked.turns)
        elif asked.part == "peers":
            side_by_side(folder, server, asked.items, asked.peers, asked.patience, asked.turns)
        elif asked.part == "latency":
            with_latency(folder, server, asked.items, asked.routes)
        elif asked.part == "routes":
            for route in asked.routes:
                Track(folder, server, asked.items).benchwright(route)
        else:
            small, large = (Track(folder, server, count).benchwright() for count in (asked.items, 10 * asked.items))
            print(f"  Ten times the items take {large.seconds / small.seconds:.1f} times as long.")


if __name__ == "__main__":
    main()
