"""What the generator is told. The part that all calls share comes first, so that a server can cache it."""

import json
from collections.abc import Sequence

from ...schemas.calls import Message
from ...schemas.config import Config
from ...schemas.items import Item
from ...schemas.replies import draft_shape
from ..operators.drafts import draft_fields, kind_of
from ..operators.written import WRITTEN
from ..prompting import posed, render
from ..sandbox import LIMITS_NOTE


def generation_prompt(
    config: Config,
    operator: str,
    seed: Item,
    ability: str | None,
    demonstrations: Sequence[Item],
    theme: str | None = None,
) -> list[Message]:
    written = WRITTEN[operator]
    fields = draft_fields(seed, written)
    turns = []
    for example in config.evolution.examples:
        # An example of another kind of item lacks some field that this one needs.
        if fields - {"confidence"} <= example.reply.keys():
            reply = {name: example.reply.get(name, 0.9) for name in draft_shape(fields).model_fields}
            turns += [_task(example.original, example.theme), json.dumps(reply, ensure_ascii=False)]
    turns.append(_task(posed(seed), theme, seed, ability, demonstrations))
    instructions = render(
        "generate",
        operator=operator,
        item=seed,
        kind=kind_of(seed, written),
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
    demonstrations: Sequence[Item] = (),
) -> str:
    return render("original", original=original, theme=theme, item=seed, ability=ability, demonstrations=demonstrations)
