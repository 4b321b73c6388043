"""Each run's manifest: the list of its files, with their sizes and digests. A file counts once it is listed.

`manifests/index.json` lists the runs in turn, so that a lost manifest is noticed too.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from ..schemas.errors import Damaged
from .files import digest_of, in_parallel, write_json
from .layout import FORMAT_FILE, INDEX_FILE, MANIFESTS, SNAPSHOTS, STORE, Commit, folder, lock, names_in, token_of
from .remote import REMOTES, Remote, file_key, manifest_key

_NAMED = 5


class Entry(NamedTuple):
    size: int
    digest: str
    rows: int
    pruned: bool = False
    former: tuple[int, str] | None = None
    """While `prune` replaces the file: the size and digest that it may still have."""


class Fault(NamedTuple):
    path: Path
    problem: str

    def __str__(self) -> str:
        return f"{self.path} {self.problem}"


@dataclass(frozen=True)
class Manifest:
    run_id: str
    digest: str = ""
    files: Mapping[str, Mapping[str, list[Any]]] = field(default_factory=dict)
    """By table and name, the fields of an `Entry`. A year has too many to convert them all."""
    benchmark: str | None = None
    running: bool = False
    inherited: list[str] = field(default_factory=list)
    """The tokens of the attempts that were copied from the run that this one redoes."""

    def names(self, table: str) -> list[str]:
        """The table's files, those of replaced attempts included."""
        return sorted(self.files.get(table, ()))

    def entry(self, table: str, name: str) -> Entry:
        return Entry(*self.files[table][name])

    @cached_property
    def commits(self) -> list[Commit]:
        """Each stage's current commit, in the order in which they were made."""
        last = {name.partition(".")[2].rsplit(".", 2)[0]: name for name in self.names("stages")}
        parts = (name.split(".") for name in sorted(last.values()))
        return [Commit(int(position), stage, int(batch), token) for position, stage, batch, token, _ in parts]

    @cached_property
    def tokens(self) -> set[str]:
        return {commit.token for commit in self.commits}

    def current(self, table: str) -> list[str]:
        """The files that hold the table's current rows."""
        names = self.names(table)
        if table in SNAPSHOTS:
            return names[-1:]
        if table == "stages":
            return [commit.file_name for commit in self.commits]
        return names if table == "calls" else [name for name in names if token_of(name) in self.tokens]


def manifest_path(root: Path, run_id: str) -> Path:
    return root / MANIFESTS / f"run_id={run_id}.json"


def read_manifest(root: Path, run_id: str) -> Manifest:
    """That of a run which has stored nothing is empty."""
    if remote := REMOTES.get(root):
        return _from_remote(remote, run_id)
    path = manifest_path(root, run_id)
    try:
        return _parsed(run_id, path.read_bytes())
    except FileNotFoundError:
        if run_id not in _indexed(root):
            return Manifest(run_id)
        if path.exists():  # Its first commit came just now.
            return read_manifest(root, run_id)
        raise damaged(root, [Fault(path, "is missing")]) from None
    except (ValueError, TypeError):
        raise damaged(root, [Fault(path, "cannot be read")]) from None


def _from_remote(remote: Remote, run_id: str) -> Manifest:
    try:
        content = remote.manifest(run_id)
        return Manifest(run_id) if content is None else _parsed(run_id, content)
    except (FileNotFoundError, ValueError, TypeError) as error:
        problem = "is missing" if isinstance(error, FileNotFoundError) else "cannot be read"
        key = manifest_key(run_id, remote.head.runs[run_id].version)
        raise damaged(remote.root, [Fault(Path(key), problem)]) from None


@lru_cache(8)
def _parsed(run_id: str, content: bytes) -> Manifest:
    return Manifest(run_id, hashlib.sha256(content).hexdigest(), **orjson.loads(content))


def _indexed(root: Path) -> list[str]:
    path = root / INDEX_FILE
    try:
        return list(orjson.loads(path.read_bytes())["runs"])
    except FileNotFoundError:
        if not (root / FORMAT_FILE).exists():  # A journal can be used without a warehouse.
            return []
        raise damaged(root, [Fault(path, "is missing")]) from None
    except (ValueError, KeyError, TypeError):
        raise damaged(root, [Fault(path, "cannot be read")]) from None


def listed_ids(root: Path) -> list[str]:
    """The ids of the manifests that are on the disk."""
    return [name[7:-5] for name in names_in(root / MANIFESTS) if name.startswith("run_id=")]


def recorded_ids(root: Path) -> list[str]:
    """Oldest first: the runs, and the records of what people did, such as an export."""
    remote = REMOTES.get(root)
    return sorted(remote.head.runs if remote else {*_indexed(root), *listed_ids(root)})


def ids_with(root: Path, table: str) -> dict[str, str | None]:
    """Those that have written to a table, each with its benchmark."""
    if remote := REMOTES.get(root):
        return {run_id: own.benchmark for run_id, own in sorted(remote.head.runs.items()) if table in own.tables}
    return {manifest.run_id: manifest.benchmark for manifest in manifests(root) if manifest.files.get(table)}


def manifests(root: Path, run_ids: Iterable[str] | None = None) -> Iterator[Manifest]:
    run_ids = recorded_ids(root) if run_ids is None else run_ids
    return iter((in_parallel if root in REMOTES else map)(partial(read_manifest, root), run_ids))


def describe(path: Path) -> Entry:
    import pyarrow.parquet as pq

    return Entry(path.stat().st_size, digest_of(path), pq.read_metadata(path).num_rows)


def record(root: Path, run_id: str, files: Mapping[tuple[str, str], Entry | None], **changes: Any) -> None:
    """List these files, each by its table and name, in one step. None takes a file off the list."""
    if remote := REMOTES.get(root):
        upload(remote, run_id, {file: entry for file, entry in files.items() if entry})
        remote.commit(run_id, lambda old: changed(_parsed(run_id, old) if old else Manifest(run_id), files, changes))
        return
    with lock(root, "manifests"):
        before, known = read_manifest(root, run_id), _indexed(root)
        write_json(manifest_path(root, run_id), changed(before, files, changes))
        if run_id not in known:
            write_json(root / INDEX_FILE, {"runs": [*known, run_id]})


def changed(before: Manifest, files: Mapping[tuple[str, str], Entry | None], changes: dict[str, Any]) -> dict[str, Any]:
    listed: dict[str, dict[str, Any]] = {table: dict(own) for table, own in before.files.items()}
    for (table, name), entry in files.items():
        if entry:
            listed.setdefault(table, {})[name] = entry
        else:
            listed[table].pop(name, None)
    kept = {"benchmark": before.benchmark, "running": before.running, "inherited": before.inherited}
    return kept | changes | {"files": listed}


def upload(remote: Remote, run_id: str, files: Mapping[tuple[str, str], Entry]) -> None:
    def one(file: tuple[str, str]) -> None:
        table, name = file
        remote.bucket.put(file_key(run_id, *file, files[file].digest), folder(remote.root, table, run_id) / name)

    in_parallel(one, files)


def fetch(root: Path, wanted: Iterable[tuple[Manifest, str, str]], *, digests: bool = False) -> list[Fault]:
    """Bring these files of a remote warehouse to its folder. Returns those that the store does not have whole."""
    if not (remote := REMOTES.get(root)):
        return []

    def one(file: tuple[Manifest, str, str]) -> Fault | None:
        manifest, table, name = file
        run_id, digest = manifest.run_id, manifest.entry(table, name).digest
        key = file_key(run_id, table, name, digest)
        if not (problem := remote.fetch(key, folder(root, table, run_id) / name, digest)):
            return None
        remote.pull()
        now = read_manifest(root, run_id)  # `prune` may have replaced it.
        replaced = name in now.files[table] and now.entry(table, name).digest != digest
        return one((now, table, name)) if replaced else Fault(Path(key), problem)

    def lacking(manifest: Manifest, table: str, name: str) -> str | None:
        path = f"{root}/{STORE}/{table}/run_id={manifest.run_id}/{name}"
        return problem_of(path, manifest.files[table][name], digests=digests)

    return list(filter(None, in_parallel(one, [file for file in wanted if lacking(*file)])))


def record_written(root: Path, run_id: str, files: Iterable[tuple[str, str]], **changes: Any) -> None:
    entries = {(table, name): describe(folder(root, table, run_id) / name) for table, name in files}
    record(root, run_id, entries, **changes)


def faults_of(
    root: Path, manifest: Manifest, table: str, names: Iterable[str], *, digests: bool = False
) -> list[Fault]:
    """Those of the files that are not as they were recorded. Without `digests`, only their sizes are compared."""
    if root in REMOTES:
        return fetch(root, [(manifest, table, name) for name in names], digests=digests)
    place, entries, found = f"{root}/{STORE}/{table}/run_id={manifest.run_id}/", manifest.files.get(table, {}), []
    for name in names:
        if problem_of(place + name, entries[name], digests=digests):
            # `prune` may have replaced it since the manifest was read.
            now = read_manifest(root, manifest.run_id).files[table].get(name, entries[name])
            if problem := problem_of(place + name, now, digests=digests):
                found.append(Fault(Path(place + name), problem))
    return found


def problem_of(path: str, entry: Any, *, digests: bool = False) -> str | None:
    """How a file differs from the fields of its `Entry`."""
    try:
        size = os.stat(path).st_size  # noqa: PTH116
    except (FileNotFoundError, NotADirectoryError):
        return "is missing"
    if size == entry[0] and not digests:
        return None
    recorded = Entry(*entry)
    possible = [digest for length, digest, *_ in (recorded, recorded.former or recorded) if length == size]
    if not possible:
        return f"has {size:,} bytes, not {recorded.size:,}" if recorded.size >= 0 else "cannot be read"
    return "has changed since it was written" if digests and digest_of(path) not in possible else None


def require_whole(root: Path, manifest: Manifest, table: str, names: Iterable[str]) -> None:
    """In a remote warehouse, this fetches those that have rows."""
    if root in REMOTES:
        names = [name for name in names if manifest.entry(table, name).rows]
    if faults := faults_of(root, manifest, table, names):
        raise damaged(root, faults)


def damaged(root: Path, faults: list[Fault]) -> Damaged:
    named = "; ".join(map(str, faults[:_NAMED])) + (f"; and {len(faults) - _NAMED:,} more" * (len(faults) > _NAMED))
    where = f" at {REMOTES[root].url}" if root in REMOTES else ""
    return Damaged(
        f"The warehouse{where} is damaged: {named}. Restore {'it' if len(faults) == 1 else 'them'} from a "
        "backup. `benchwright verify` checks every file.",
        faults,
    )
