"""Inferring the ability behind each seed, once."""

from ...schemas.items import Item
from ...schemas.replies import Ability
from ...schemas.tables.evolution import AbilityRow
from ...schemas.tables.nightly import QueueRow
from ...warehouse.suites import Gate
from ..runner.stage import Context, Stage, each
from ..solving import ask_judge
from .lookups import batch_seeds, seeds_of


async def _infer(context: Context) -> list[AbilityRow]:
    config = context.config
    stored = {row.seed_id: row.ability for row in context.read(QueueRow, seed_id=context.ids) if row.family_id}

    async def infer(seed: Item) -> AbilityRow:
        if stated := config.evolution.abilities.get(seed.id):
            return AbilityRow(seed_id=seed.id, ability=stated, category=None, source="config")
        if known := stored.get(seed.id):  # A night that redraws a family calls no generator.
            return AbilityRow(seed_id=seed.id, ability=known, category=None, source="stored", computable=True)
        found, reply = await ask_judge(
            context, config.roles.generator or config.roles.judges[0], "ability", Ability, seed
        )
        if found and found.ability:
            inferred = {"ability": found.ability, "category": found.category.lower()}
            computable = found.computable and found.computable == "yes"
            return AbilityRow(seed_id=seed.id, **inferred, source="inferred", computable=computable)
        source = "call_failed" if reply.finish == "error" else "unreadable"
        return AbilityRow(seed_id=seed.id, ability=None, category=None, source=source)

    return await each(infer, seeds_of(context).values())


def _gates(context: Context) -> list[Gate]:
    sources = context.column(AbilityRow, "source", source=["inferred", "unreadable"])
    return [
        Gate(
            "unreadable_replies",
            [source == "unreadable" for source in sources],
            context.config.gates.unreadable_replies,
            "The generator's replies are empty, cut off or not the JSON asked for, so nothing can be released.",
            "gates.unreadable_replies",
            "select subject, finish, reply from calls where draw like 'ability%' order by called_at desc",
        )
    ]


ABILITY = Stage("ability", (AbilityRow,), _infer, batch_seeds, _gates)
