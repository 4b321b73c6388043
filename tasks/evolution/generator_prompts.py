"""What the generator is told. The part that all calls share comes first, so that a server can cache it."""

import json
from collections.abc import Sequence

from ...schemas.calls import Message
from ...schemas.config import Config
from ...schemas.items import Item
from ...schemas.replies import draft_shape
from ...schemas.tables.evolution import FamilyRow
from ...scoring.sandbox import LIMITS_NOTE
from ..operators import Written
from ..operators.drafts import draft_fields, written_kind
from ..operators.family.draws import LONGEST_QUESTION
from ..prompting import posed, prompt, render
from .history import Try

_OPTIONAL = {"tactic": "one more step", "confidence": 0.9}
"""The fields that a worked example in the config may leave out."""


def family_prompt(
    config: Config, seed: Item, ability: str | None, tries: Sequence[Try] = (), broken: FamilyRow | None = None
) -> list[Message]:
    """Asks for a new family, or for the repair of a `broken` one."""
    return prompt(
        "family",
        item=seed,
        original=posed(seed),
        ability=ability,
        tries=tries,
        theme=None,
        broken=broken and broken.program,
        guidance=config.evolution.guidance,
        longest=LONGEST_QUESTION,
        program_limits=LIMITS_NOTE,
    )


def generation_prompt(
    config: Config,
    written: Written,
    seed: Item,
    ability: str | None,
    tries: Sequence[Try],
    theme: str | None = None,
) -> list[Message]:
    fields = draft_fields(seed, written, keep_context=config.evolution.keep_context)
    turns = []
    for example in config.evolution.examples:
        # An example of another kind of item lacks some field that this one needs.
        if fields - _OPTIONAL.keys() <= example.reply.keys():
            reply = {name: (_OPTIONAL | example.reply)[name] for name in draft_shape(fields).model_fields}
            turns += [_task(example.original, example.theme), json.dumps(reply, ensure_ascii=False)]
    turns.append(_task(posed(seed), theme, seed, ability, tries))
    instructions = render(
        "generate",
        operator=written.name,
        instruction=written.instruction,
        item=seed,
        kind=written_kind(seed, written),
        fields=fields,
        option_count=2 if written.two_options else len(seed.choices or ()),
        guidance=config.evolution.guidance,
        program_limits=LIMITS_NOTE,
    )
    turns[0] = f"{instructions}\n\n{turns[0]}"
    return [{"role": "assistant" if index % 2 else "user", "content": text} for index, text in enumerate(turns)]


def _task(
    original: str,
    theme: str | None,
    seed: Item | None = None,
    ability: str | None = None,
    tries: Sequence[Try] = (),
) -> str:
    return render("original", original=original, theme=theme, item=seed, ability=ability, tries=tries)
