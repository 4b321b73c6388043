"""Making each seed's candidates for one round."""

import hashlib
from dataclasses import dataclass

from ...llm.structured import ask_for
from ...schemas.calls import Request
from ...schemas.errors import BenchwrightError
from ...schemas.items import Item
from ...schemas.replies import draft_shape
from ...schemas.tables.base import Row
from ...schemas.tables.evolution import CandidateRow, CommitmentRow, SelectionRow
from ...schemas.tables.items import ItemRow, ResponseRow
from ..forecasting import text_tokens
from ..operators.computed import COMPUTED, move_key
from ..operators.drafts import draft_fields, item_from, kind_of
from ..operators.written import WRITTEN
from ..prompting import posed
from ..runner.stage import Context, Stage, rows_of
from .briefing import generation_prompt
from .lookups import abilities_of, batch_seeds, by_seed, plans_of, seeds_of
from .seeds import decisions

_ROOM = 768


@dataclass(frozen=True)
class _Slot:
    seed: Item
    index: int
    turn: int
    """Its place among the slots of all rounds."""
    position: int
    ability: str | None
    operators: list[str]
    demonstrations: list[Item]
    programs: list[Item]
    """Confirmed candidates, each with its program as its solution."""


async def _generate(context: Context) -> list[Row]:
    evolution = context.config.evolution
    plans, abilities = plans_of(context), abilities_of(context)
    solved = set(context.column(ResponseRow, "item_id", purpose=["prefilter"], correct=[True]))
    selections = by_seed(context, SelectionRow, round=[context.round - 1])
    chosen = [row.candidate_id for rows in selections.values() for row in rows]
    best = {row.id: row for row in context.read(CandidateRow, id=chosen)}
    retired = by_seed(context, ItemRow, item_set=["retired"])
    slots, first_turn = [], (context.round - 1) * evolution.candidates
    for seed in seeds_of(context).values():
        operators = [name for name in evolution.operators if _applies(name, seed, seed.id in solved)]
        leaders = [best[row.candidate_id] for row in selections[seed.id]]
        shown = [leader.item() for leader in leaders] or [row.item for row in retired[seed.id]]
        programs = [row.item().model_copy(update={"solution": row.program}) for row in leaders if row.program]
        slots += [
            _Slot(
                seed, index, first_turn + index, plans[seed.id].position, abilities[seed.id], operators, shown, programs
            )
            for index in range(evolution.candidates)
        ]
    return await rows_of(lambda slot: _fill(context, slot), slots)


def _applies(operator: str, seed: Item, solved: bool) -> bool:
    written = WRITTEN.get(operator)
    return written is None or (written.applies_to(seed) and (solved or not written.prefilter))


async def _fill(context: Context, slot: _Slot) -> list[Row]:
    """Operators take turns over the slots of all rounds; one that declines passes its turn on."""
    for step in range(len(slot.operators)):
        operator = slot.operators[(slot.turn + step) % len(slot.operators)]
        if operator in WRITTEN:
            return await _write(context, slot, operator)
        rng = context.rng("operator", context.run.arguments.get("draw"), slot.seed.id, slot.turn)
        for source in (slot.seed, *slot.programs) if operator == "new_numbers" else (slot.seed,):
            if item := COMPUTED[operator](source, rng):
                return [_candidate(context, slot, operator, None, decisions(context).rekeyed(item))]
    return []


async def _write(context: Context, slot: _Slot, operator: str) -> list[Row]:
    config, seed, written = context.config, slot.seed, WRITTEN[operator]
    author = config.roles.generator
    assert author
    themes = context.rng("themes", context.run.arguments.get("draw"), seed.id).sample(
        config.evolution.themes, len(config.evolution.themes)
    )
    theme = themes[slot.turn % len(themes)] if themes and operator == "rewrite" else None
    request = Request(
        author,
        generation_prompt(config, operator, seed, slot.ability, slot.demonstrations, theme),
        draw=f"generate:{context.run.arguments.get('draw', '')}:{context.round}",
        sample=slot.index,
        temperature=config.evolution.temperature,
        max_tokens=_ROOM + 2 * text_tokens(posed(seed)),
        subject=seed.id,
    )
    draft, reply = await ask_for(context.ask, request, draft_shape(draft_fields(seed, written)), reasks=0)
    try:
        if draft is None:
            raise ValueError(reply.error or f"the reply is not the JSON asked for: {reply.text[:200]!r}")
        parts = draft.model_dump()
        item = item_from(parts, seed, written)
    except ValueError as error:
        if author in context.run.client.lost:
            raise BenchwrightError(f"The generator is lost. {author}: {context.run.client.lost[author]}") from None
        broken = CandidateRow(
            id=f"{seed.id}~{context.round}.{slot.index + 1}",
            seed_id=seed.id,
            round=context.round,
            operator=operator,
            author=author,
            kind=kind_of(seed, written),
            defect="call_failed" if reply.finish == "error" else "malformed",
            detail=str(error),
        )
        return [broken]
    candidate = _candidate(context, slot, operator, author, item, parts.get("program") or None)
    assert candidate.answer is not None
    stated = CommitmentRow(
        item_id=candidate.id, model=author, round=context.round, answer=candidate.answer, confidence=parts["confidence"]
    )
    corrected = decisions(context).rekeyed(candidate.item())
    if corrected.answer != candidate.answer:
        candidate = candidate.model_copy(update={"answer": corrected.answer, "solution": None, "program": None})
    return [candidate, stated]


def _candidate(
    context: Context, slot: _Slot, operator: str, author: str | None, item: Item, program: str | None = None
) -> CandidateRow:
    if item.choices and operator != "reorder_options" and not context.config.evolution.published_method:
        # Balanced now, not at the release, so that judges and probes see the item just as it will be released.
        item = move_key(item, slot.position % len(item.choices))
    digest = hashlib.sha256(posed(item).encode()).hexdigest()[:6]
    return CandidateRow(
        **item.model_dump(exclude={"id", "metadata"}),
        id=f"{slot.seed.id}~{context.round}.{slot.index + 1}-{digest}",
        seed_id=slot.seed.id,
        round=context.round,
        operator=operator,
        author=author,
        program=program,
    )


GENERATE = Stage("generate", (CandidateRow, CommitmentRow), _generate, batch_seeds)
