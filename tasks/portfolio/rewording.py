"""Variants that a generator writes. A broken one would pass for a model's drop, so every judge must accept it."""

from dataclasses import dataclass

from ...llm.structured import ask_for
from ...schemas.calls import Request
from ...schemas.items import Item
from ...schemas.replies import draft_shape
from ...scoring.similarity import identical
from ..evolution.briefing import generation_prompt
from ..evolution.judging import Hearing
from ..evolution.screening import gives_key_away
from ..forecasting import text_tokens
from ..operators import Written, operators_of
from ..operators.drafts import draft_fields, item_from
from ..prompting import posed
from ..runner.stage import Context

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
        opinion = await Hearing(context, judge, variant, item.id).review(item, None)
        if not opinion.passed:
            raise Unsound(f"{judge}: {opinion.reason}", posed(variant))
    return variant
