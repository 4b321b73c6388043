"""What the stages of a batch read."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from ...schemas.items import Item
from ...schemas.tables.evolution import AbilityRow, CandidateRow, PlanRow, VerdictRow
from ...schemas.tables.items import ItemRow, ResponseRow
from ...warehouse.arrow import R
from ..runner.stage import Context


def batch_seeds(context: Context) -> list[str]:
    return context.column(PlanRow, "seed_id", batch=[context.batch])


def seeds_of(context: Context) -> dict[str, Item]:
    """The shard's seeds, in its order."""
    found = {row.id: row.item for row in context.read(ItemRow, id=context.ids)}
    return {seed_id: found[seed_id] for seed_id in context.ids}


def plans_of(context: Context) -> dict[str, PlanRow]:
    return {row.seed_id: row for row in context.read(PlanRow, seed_id=context.ids)}


def abilities_of(context: Context) -> dict[str, str | None]:
    return {row.seed_id: row.ability for row in context.read(AbilityRow, seed_id=context.ids)}


def by_seed(context: Context, model: type[R], **where: Collection[Any]) -> dict[str, list[R]]:
    """The shard's rows of a table that has a `seed_id`."""
    return grouped(context.read(model, seed_id=context.ids, **where), "seed_id")


def grouped(rows: Iterable[R], column: str) -> dict[str, list[R]]:
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row, column)].append(row)
    return groups


def standing_candidates(context: Context) -> dict[str, list[CandidateRow]]:
    """Each seed's verified candidates that no verdict has struck out. The published method forgets past rounds."""
    verdicts = context.read(VerdictRow, seed_id=context.ids)
    standing = {row.candidate_id for row in verdicts} - {row.candidate_id for row in verdicts if not row.passed}
    rounds = {"round": [context.round]} if context.config.evolution.published_method else {}
    return by_seed(context, CandidateRow, id=standing, **rounds)


def probes_of(context: Context) -> dict[str, list[ResponseRow]]:
    """The probes so far, by candidate."""
    return grouped(context.read(ResponseRow, seed_id=context.ids, purpose=["probe"]), "item_id")


def answers_in(probes: Iterable[ResponseRow]) -> dict[str, bool | None]:
    """Only an `ok` response counts, so that a cut-off or unparsed reply cannot make a candidate look hard."""
    return {probe.model: probe.correct if probe.status == "ok" else None for probe in probes}
