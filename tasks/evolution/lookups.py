"""What the stages of a batch read."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from ...schemas.items import Item
from ...schemas.kinds import kind_of
from ...schemas.tables.evolution import AbilityRow, CandidateRow, ClimbRow, FamilyRow, PlanRow, VerdictRow
from ...schemas.tables.items import ItemRow, ResponseRow
from ...schemas.tables.nightly import QueueRow
from ...scoring.grading import has_formula
from ...scoring.sandbox import sandbox_fault
from ...warehouse.arrow import R
from ..edits import edits_to_verify
from ..operators import FAMILY, OPERATORS, Join
from ..overrides import fingerprint
from ..runner.run import Run
from ..runner.stage import Context
from .climb import Climb
from .panels import strengths
from .parts import known_seeds
from .probes import Panel


def batch_seeds(context: Context) -> list[str]:
    return context.column(PlanRow, "seed_id", batch=[context.batch])


def still_climbing(run: Run, batch: int, round_: int) -> list[str]:
    """The batch's seeds whose climb goes on into this round."""

    def seeds(model: type[PlanRow | ClimbRow], **where: Collection[Any]) -> list[str]:
        return run.warehouse.arrow(run.id, model, where=where, columns=["seed_id"])["seed_id"].to_pylist()

    ended = set(seeds(ClimbRow, next_step=["release", "give_up"], round=range(round_)))
    return [seed_id for seed_id in seeds(PlanRow, batch=[batch]) if seed_id not in ended]


def open_seeds(context: Context) -> list[str]:
    return still_climbing(context.run, context.batch, context.round)


def seeds_of(context: Context) -> dict[str, Item]:
    """The shard's seeds, in its order."""
    found = {row.id: row.item for row in context.read(ItemRow, id=context.ids)}
    return {seed_id: found[seed_id] for seed_id in context.ids}


def by_seed(context: Context, model: type[R], **where: Collection[Any]) -> dict[str, list[R]]:
    """The shard's rows of a table that has a `seed_id`."""
    return grouped(context.read(model, seed_id=context.ids, **where), "seed_id")


def grouped(rows: Iterable[R], column: str) -> dict[str, list[R]]:
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row, column)].append(row)
    return groups


def climbs_of(context: Context) -> list[Climb]:
    """The climb of each of the shard's seeds, from the stages that are committed."""
    plans, abilities, queue = by_seed(context, PlanRow), by_seed(context, AbilityRow), by_seed(context, QueueRow)
    families, candidates = by_seed(context, FamilyRow), by_seed(context, CandidateRow)
    verdicts, probes = by_seed(context, VerdictRow), by_seed(context, ResponseRow, purpose=["probe"])
    prefiltered = set(context.column(ResponseRow, "item_id", purpose=["prefilter"], correct=[True]))
    strength, known, climbs = strengths(context), known_seeds(context), []
    for seed in seeds_of(context).values():
        (plan,), (ability,) = plans[seed.id], abilities[seed.id]
        due = max(queue[seed.id], key=lambda row: row.solved or 0, default=None)
        climbs.append(
            Climb(
                context.config.evolution,
                seed,
                plan,
                ability,
                Panel({model: strength[seed.id][model] for model in plan.panel}),
                _operators_for(context, seed, ability, solved=seed.id in prefiltered, known=seed.id in known),
                due,
                families[seed.id],
                candidates[seed.id],
                verdicts[seed.id],
                probes[seed.id],
                _edits_of(context, seed),
            )
        )
    return climbs


def _edits_of(context: Context, seed: Item) -> list[Item]:
    run = context.run
    if edits_to_verify not in run.memo:
        found = edits_to_verify(run.warehouse, run.config.name, run.lineage, carries_on=run.flow.continues)
        run.memo[edits_to_verify] = found
    return run.memo[edits_to_verify].get(fingerprint(seed), [])


def _operators_for(context: Context, seed: Item, ability: AbilityRow, *, solved: bool, known: bool) -> list[str]:
    """`solved` says that the generator answers the seed rightly, and `known` that the pool has confirmed its key."""
    names = context.config.evolution.operators

    def applies(name: str) -> bool:
        if name == FAMILY:
            # Where the generator has not said, the key's form decides. Named alone, a family is tried on every seed.
            computable = (
                kind_of(seed).is_number or has_formula(seed) if ability.computable is None else ability.computable
            )
            closed = not (kind_of(seed).tests_conduct or kind_of(seed).executed) and not seed.rubric
            return closed and (computable or names == [FAMILY]) and not sandbox_fault()
        operator = OPERATORS[name]
        ready = known if isinstance(operator, Join) else solved or not operator.prefilter
        return ready and operator.applies_to(seed)

    return list(filter(applies, names))
