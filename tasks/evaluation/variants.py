"""Making the perturbed copies of the items: one for each operator, and a twin that tests exposure."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any

from ...llm.structured import ask_for
from ...schemas.calls import Request
from ...schemas.config import Config
from ...schemas.errors import InputError
from ...schemas.items import Item
from ...schemas.kinds import kind_of
from ...schemas.replies import draft_shape
from ...schemas.tables.base import Row
from ...schemas.tables.evaluation import VariantRow
from ...schemas.tables.items import ItemRow
from ...schemas.tables.runs import SetAsideRow
from ...scoring.similarity import identical
from ..evolution.checks import gives_key_away
from ..evolution.generator_prompts import generation_prompt
from ..evolution.judging import Verifier
from ..forecasting import text_tokens
from ..operators import Computed, Written, operators_of
from ..operators.drafts import draft_fields, item_from
from ..prompting import posed
from ..runner.stage import Context, Stage, each
from .score import chosen_items

DRAW = "perturb"
_ROOM = 768


@dataclass
class Unsound(Exception):
    reason: str
    text: str


async def reworded(context: Context, item: Item, operator: str) -> Item:
    """The item after an operator that keeps its key. Raises Unsound."""
    config, written = context.config, operators_of(Written)[operator]
    assert config.roles.generator
    messages, room = generation_prompt(config, written, item, None, []), _ROOM + 2 * text_tokens(posed(item))
    request = Request(
        config.roles.generator,
        messages,
        DRAW,
        0,
        config.evolution.temperature,
        max_tokens=room,
        subject=item.id,
        facts={"item": item},
    )
    draft, reply = await ask_for(context.ask, request, draft_shape(draft_fields(item, written)))
    if draft is None:
        raise Unsound(reply.error or "the reply is not the JSON asked for", reply.text)
    try:
        variant = item_from(draft.model_dump(), item, written)
    except ValueError as error:
        raise Unsound(str(error), reply.text) from None
    # Graded just as the original is: a rubric of the generator's own would move the bar.
    variant = variant.model_copy(update={"rubric": item.rubric, "metadata": item.metadata})
    if identical(variant, item):
        raise Unsound("nothing was changed", posed(variant))
    if gives_key_away(variant, item):
        raise Unsound("it gives its key away", posed(variant))
    for judge in config.roles.judges:
        opinion = await Verifier(context, judge, variant, item.id).review(item, None)
        if not opinion.passed:
            raise Unsound(f"{judge}: {opinion.reason}", posed(variant))
    return variant


TWIN = "twin"
COMPUTED, WRITTEN = operators_of(Computed), operators_of(Written)
# The others that a generator carries out ask a new question, whose score cannot be paired with the old one's.
KEEPING_THE_KEY = tuple(name for name, operator in WRITTEN.items() if operator.key == "same")
# Numbers come first, while the worked solution still fits the text.
_DISGUISES = sorted((each for each in COMPUTED.values() if each.disguises), key=lambda each: not each.reads_solution)

Plan = tuple[str, Item, str | None]
"""A variant's name, the item after any computed change, and the operator that a generator is then to apply."""


def perturbations_of(config: Config) -> list[str]:
    names, known = config.portfolio.operators, [*COMPUTED, *KEEPING_THE_KEY]
    if unknown := [name for name in names or () if name not in known]:
        raise InputError(f"portfolio.operators names {unknown[0]!r}. The perturbations are {', '.join(known)}.")
    written = [name for name in names or () if name in WRITTEN]
    if written and not (config.roles.generator and config.roles.judges):
        raise InputError(f"The operator {written[0]} needs roles.generator to write it, and roles.judges to check it.")
    return list(dict.fromkeys(COMPUTED if names is None else names))


def writers(config: Config) -> list[str]:
    """The models that the operators need."""
    written = any(name in WRITTEN for name in perturbations_of(config))
    return [config.roles.generator, *config.roles.judges] if written and config.roles.generator else []


def plans_for(item: Item, config: Config, wanted: Mapping[str, Any], rng: Callable[..., Random]) -> Iterator[Plan]:
    """`wanted` says whether to test `robustness` and `exposure`. An operator may decline an item."""
    if kind_of(item).executed:  # A new name or layout would break its tests, or its query's values.
        return
    operators = perturbations_of(config)
    for name in operators if wanted["robustness"] else ():
        if name in WRITTEN:
            if WRITTEN[name].applies_to(item):
                yield name, item, name
        elif changed := COMPUTED[name].change(item, rng(name, item.id)):
            yield name, changed, None
    if wanted["exposure"]:
        twin = item
        for operator in _DISGUISES:
            twin = operator.change(twin, rng(operator.name, item.id)) or twin
        if "paraphrase" in operators and twin.answer_text == item.answer_text:
            yield TWIN, twin, "paraphrase"
        elif twin != item:
            yield TWIN, twin, None


async def _perturb(context: Context) -> list[Row]:
    async def make(plan: Plan) -> Row:
        name, item, operator = plan
        variant_id = f"{item.id}~{name}"
        try:
            variant = await reworded(context, item, operator) if operator else item
        except Unsound as fault:
            return SetAsideRow(stage=context.stage.label, place=variant_id, reason=fault.reason, content=fault.text)
        return VariantRow.model_validate(vars(variant) | {"id": variant_id, "seed_id": item.id, "operator": name})

    config, wanted = context.config, context.run.arguments
    rows = context.read(ItemRow, id=context.ids)
    return await each(make, [plan for row in rows for plan in plans_for(row.item, config, wanted, context.rng)])


PERTURB = Stage("perturb", (VariantRow, SetAsideRow), _perturb, chosen_items, shard_size=2000)
