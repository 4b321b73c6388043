"""All that the warehouse holds on one item: its seeds, how it was made and checked, and the replies to it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from duckdb import DuckDBPyConnection

from ..report.document import Tag
from ..schemas.items import Item
from ..schemas.tables.evolution import CandidateRow
from ..schemas.tables.items import ItemRow
from ..schemas.tables.releases import ReleasedItemRow
from ..scoring.grading import split_reasoning
from ..warehouse.connection import connect
from .catalog import scored_purposes
from .site import NotFound, RunEntry, Site

Record = dict[str, Any]

_MOST_REPLIES = 200
_LINEAGE = """
    SELECT id, operator, level, min(version) AS first, max(version) AS last, arg_max(run_id, version) AS run_id,
        bool_and(private) AS private
    FROM released_items WHERE seed_id = ? GROUP BY ALL ORDER BY first, id
"""
_REPLIES = f"""
    SELECT *, run_id = $run AND purpose IN $purposes AS scored FROM responses WHERE item_id = $item
    ORDER BY scored DESC, "sample", model, purpose LIMIT {_MOST_REPLIES}
"""
_CALLS = """
    SELECT key, reply, reasoning FROM calls WHERE subject = ? AND key IN ? AND reply IS NOT NULL AND finish <> 'error'
    ORDER BY called_at
"""
_OPINIONS = "FROM opinions WHERE item_id = ? AND run_id = ?"
_CLIMB = "FROM climbs WHERE seed_id = ? AND run_id = ? ORDER BY round"
_CANDIDATE = "SELECT program, family_id FROM candidates WHERE id = ? AND run_id = ?"
_FAMILY = "SELECT program, author FROM families WHERE id = ? AND run_id = ?"
_SOLVER = "SELECT program, model FROM blind_solvers WHERE family_id = ? AND run_id = ? ORDER BY round DESC LIMIT 1"
_STATUSES = {"no_answer": "no answer found", "truncated": "cut off", "error": "call failed", "ok": "not graded"}


@dataclass
class ItemRecord:
    id: str
    item: Item | None
    """None if only responses to it were imported."""
    made: ReleasedItemRow | CandidateRow | None = None
    seeds: list[Item] = field(default_factory=list)
    lineage: list[Record] = field(default_factory=list)
    """Every item that its seed has had."""
    climb: list[Record] = field(default_factory=list)
    opinions: list[Record] = field(default_factory=list)
    programs: dict[str, str] = field(default_factory=dict)
    hidden_programs: bool = False
    replies: list[Record] = field(default_factory=list)

    @property
    def more_replies(self) -> bool:
        return len(self.replies) == _MOST_REPLIES

    @property
    def answers(self) -> list[tuple[str, bool, list[str]]]:
        """What the scored replies were read as, whether that is right, and who said it. The commonest is first."""
        said = defaultdict(list)
        for reply in self.replies:
            if reply["scored"] and reply["answer"] and reply["correct"] is not None:
                said[reply["answer"], reply["correct"]].append(reply["model"])
        return sorted(((*answer, models) for answer, models in said.items()), key=lambda one: -len(one[2]))

    @property
    def released(self) -> ReleasedItemRow | None:
        return self.made if isinstance(self.made, ReleasedItemRow) else None


def find_item(site: Site, run: RunEntry, item_id: str, shown: Collection[str] | None) -> ItemRecord:
    """The item and its seeds alone. `shown` are the ids that may be shown."""
    if shown is not None and item_id not in shown:
        raise NotFound(f"This run has no item {item_id}, or it is private. `benchwright view --private` shows those.")
    read = site.warehouse.read
    if released := read(run.id, ReleasedItemRow, id=[item_id]):
        record, seeds = ItemRecord(item_id, released[0].item, released[0]), released[0].seeds
    elif given := read(run.id, ItemRow, id=[item_id], item_set=["seeds", "items"]):
        return ItemRecord(item_id, given[0].item)
    elif candidates := read(run.id, CandidateRow, id=[item_id]):
        record, seeds = ItemRecord(item_id, candidates[0].item(), candidates[0]), [candidates[0].seed_id]
    else:
        return ItemRecord(item_id, None)
    rows = read(run.id, ItemRow, id=[name for name in seeds if shown is None or name in shown], item_set=["seeds"])
    record.seeds = [row.item for row in sorted(rows, key=lambda row: seeds.index(row.id))]
    return record


def full_record(site: Site, run: RunEntry, item_id: str, shown: Collection[str] | None) -> ItemRecord:
    record = find_item(site, run, item_id, shown)
    releases = {other.version: other.id for other in site.runs(run.benchmark) if other.version}
    origin = releases.get(record.released.first_version, run.id) if record.released else run.id
    with _connection(site, run.id, origin).cursor() as connection:

        def query(sql: str, parameters: Any) -> list[Record]:
            names = [column[0] for column in connection.execute(sql, parameters).description]
            return [dict(zip(names, row, strict=True)) for row in connection.fetchall()]

        record.replies = query(_REPLIES, {"run": run.id, "item": item_id, "purposes": scored_purposes(run.flow)})
        # A night stores a reply's text only with its call, which may be one that an earlier run paid for.
        keys = {row["call_key"] for row in record.replies if row["reply"] is None and row["status"] != "error"} - {None}
        calls = {row["key"]: row for row in (query(_CALLS, [item_id, list(keys)]) if keys else ())}
        if record.made:
            record.opinions = query(_OPINIONS, [item_id, origin])
            record.climb = query(_CLIMB, [record.made.seed_id, origin])
            for candidate in query(_CANDIDATE, [item_id, origin]):
                _add_programs(record, candidate, lambda sql, family: query(sql, [family, origin]), shown is not None)
    if keys := keys - calls.keys():
        calls |= {row["key"]: row for row in site.warehouse.query(_CALLS, [item_id, list(keys)])}
    for reply in record.replies:
        if reply["reply"] is None and (call := calls.get(reply["call_key"])):
            parts = split_reasoning(call["reply"])
            reply |= {"reply": parts.text, "reasoning": call["reasoning"] or parts.reasoning}
        reply["verdict"] = _verdict(reply)
    if not record.item and not record.replies:
        raise NotFound(f"This run has no item {item_id}.")
    if releases and record.item:
        seed_id = record.made.seed_id if record.made else item_id
        record.lineage = site.warehouse.query(_LINEAGE, [seed_id], runs=releases.values())
    return record


def _connection(site: Site, *runs: str) -> DuckDBPyConnection:
    """It is kept, because reading the index of a million calls takes longer than finding an item's."""

    def open_one() -> DuckDBPyConnection:
        queries = " ".join([_REPLIES, _CALLS, _OPINIONS, _CLIMB, _CANDIDATE, _FAMILY, _SOLVER])
        return connect(site.warehouse.root, queries, runs).execute("SET GLOBAL parquet_metadata_cache = true")

    return site.kept("connection", runs, tuple(site.stamp(run_id=run_id) for run_id in runs), open_one)


def _add_programs(record: ItemRecord, candidate: Record, query: Any, hides_families: bool) -> None:
    if candidate["program"]:
        record.programs["The program that gives the key"] = candidate["program"]
    if candidate["family_id"] and hides_families:  # A family can draw the private items again.
        record.hidden_programs = True
    elif family := candidate["family_id"]:
        record.programs |= {f"Its family, by {row['author']}": row["program"] for row in query(_FAMILY, family)}
        record.programs |= {f"The second program, by {row['model']}": row["program"] for row in query(_SOLVER, family)}


def _verdict(reply: Record) -> Tag:
    status = _STATUSES.get(reply["status"]) or reply["status"]
    if reply["correct"] is None:
        return Tag(status)
    if reply["correct"]:
        return Tag("right", "good")
    return Tag("wrong" if reply["status"] == "ok" else f"wrong: {status}", "bad")
