"""What every night needs to know of all earlier ones, as one small file a table in a remote warehouse.

Without them, a worker with an empty disk would fetch some files of each night. They are only caches.
"""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import duckdb

from ..schemas.items import Item
from ..schemas.tables.calls import REPLAYED_DRAW
from .files import digest_of
from .layout import SUMMARIES as FOLDER
from .manifest import fetch, manifests
from .remote import Head, Remote
from .views import View, literal, read_parquet, select_stored, stored_files, stored_names, views

KEY_LENGTH = 8
"""Of the start of a call's key. Two calls that share it only cost a needless download."""


@dataclass(frozen=True)
class Summary:
    columns: tuple[str, ...] = ()
    """All of them, if none is named."""
    order: str = "run_id"
    """Rows that repeat take no room if they lie together."""
    rows: str = ""


SUMMARIES = {
    "releases_as_made": Summary(),
    "release_decisions": Summary(),
    "disclosures": Summary(order="benchmark, item_id, run_id"),
    "sightings": Summary(),
    "blind_solvers": Summary(("run_id", "family_id")),
    "released_items": Summary(
        ("run_id", "benchmark", "version", "first_version", "seed_id", "private", *Item.model_fields),
        "benchmark, first_version, seed_id, id, version",
    ),
}
# A night replays the pool's votes, and the rulings on them, from whichever night bought them.
_CALLS = Summary(
    ("run_id", "attempt_id AS file", f"left(key, {KEY_LENGTH}) AS key"),
    "run_id, file, key",
    f"QUALIFY bool_or(draw LIKE '{REPLAYED_DRAW}:%') OVER (PARTITION BY attempt_id)",
)


def select_runs(remote: Remote, view: View, run_ids: Iterable[str], *, attempts: bool = False) -> str | None:
    """A view's rows in these runs, whose files are fetched side by side."""
    root, table, listings = remote.root, view.model.table, remote.head.runs
    found = list(manifests(root, [run for run in run_ids if run in listings and table in listings[run].tables]))
    named = [(own, table, name) for own in found for name in stored_names(view, own)]
    fetch(root, [(own, table, name) for own, _, name in named if own.entry(table, name).rows])
    files = [file for manifest in found for file in stored_files(root, view, manifest)]
    return select_stored(view, files, attempts=attempts) if files else None


def select_summary(remote: Remote, view: View) -> str | None:
    """The summary's rows as of now: those of its file, and those of the runs that have changed since."""
    summary, head = SUMMARIES.get(view.name, _CALLS), remote.head
    path = _fetched(remote, view.name, head.summaries.get(view.name))
    run_ids = head.unsummarised if path or view.name not in head.summaries else sorted(head.runs)
    parts = []
    if path:
        changed = ", ".join(map(literal, ["", *run_ids]))
        parts.append(f"FROM {read_parquet([str(path)])} WHERE run_id NOT IN ({changed})")
    if rest := select_runs(remote, view, run_ids, attempts=True):
        parts.append(f"SELECT {listed(view)} FROM ({rest}) {summary.rows}")
    return " UNION ALL BY NAME ".join(f"({part})" for part in parts) or None


def listed(view: View) -> str:
    summary = SUMMARIES.get(view.name, _CALLS)
    return ", ".join(name if " " in name else f'"{name}"' for name in summary.columns) or view.listed


def _key(name: str, digest: str) -> str:
    return f"{FOLDER}/{name}.{digest[:12]}.parquet"


def _fetched(remote: Remote, name: str, digest: str | None) -> Path | None:
    if not digest:
        return None
    path = remote.root / _key(name, digest)
    return path if path.exists() or not remote.fetch(_key(name, digest), path, digest) else None


def reusable_calls(remote: Remote) -> dict[str, list[tuple[str, str]]]:
    """By the start of its key, the runs and files that may hold a call which any later night can replay."""
    found: dict[str, list[tuple[str, str]]] = {}
    if select := select_summary(remote, next(view for view in views() if view.name == "calls")):
        with _database() as database:
            for key, run_id, file in database.execute(f"SELECT key, run_id, file FROM ({select})").fetchall():
                found.setdefault(key, []).append((run_id, file))
    return found


def _database() -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    return database.execute("SET enable_progress_bar = false")


def refresh_summaries(remote: Remote) -> None:
    """Take in the runs that have changed. If another worker does so first, its files stand."""
    before = remote.head
    idle = {run_id for run_id in before.unsummarised if not before.holder_of(f"run-{run_id}")}
    if not idle:
        return
    # A run that `verify` gave up may have had rows in any of them.
    tables = {table for run in idle for table in (before.runs[run].tables if run in before.runs else before.summaries)}
    stale = [view for view in views() if view.name in tables and view.name in (*SUMMARIES, "calls")]
    digests = before.summaries | {view.name: _write(remote, view) for view in stale}
    digests = {name: digest for name, digest in digests.items() if digest}

    def change(head: Head) -> None:
        if head.summaries == before.summaries:
            head.summaries = digests
            taken = {run_id for run_id in idle if head.runs.get(run_id) == before.runs.get(run_id)}
            head.unsummarised = [run_id for run_id in head.unsummarised if run_id not in taken]

    remote.update(change)
    now = remote.head.summaries
    replaced = [_key(name, digest) for name, digest in before.summaries.items() if now.get(name) != digest]
    remote.bucket.delete(replaced)
    for key in replaced:
        (remote.root / key).unlink(missing_ok=True)


def _write(remote: Remote, view: View) -> str | None:
    if not (select := select_summary(remote, view)):
        return None
    order = SUMMARIES.get(view.name, _CALLS).order
    (remote.root / FOLDER).mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=remote.root / FOLDER) as scratch, _database() as database:
        path = Path(scratch, "summary.parquet")
        options = "FORMAT parquet, PARQUET_VERSION v2, COMPRESSION zstd, COMPRESSION_LEVEL 9, WRITE_BLOOM_FILTER false"
        database.execute(f"COPY (FROM ({select}) ORDER BY {order}) TO {literal(str(path))} ({options})")
        key = _key(view.name, digest := digest_of(path))
        remote.bucket.put(key, path)
        path.replace(remote.root / key)
    return digest
