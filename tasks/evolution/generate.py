"""Making each seed's candidates for one round: a family, draws at some levels, or rewrites."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...llm.structured import ask_for
from ...schemas.calls import Message, Request
from ...schemas.errors import BenchwrightError
from ...schemas.items import Item
from ...schemas.plugins import PluginError, plugin_errors
from ...schemas.replies import draft_shape
from ...schemas.tables.base import Row
from ...schemas.tables.evolution import BlindSolverRow, CandidateRow, CommitmentRow, FamilyRow
from ...schemas.tables.items import ItemRow
from ...scoring.grading import split_reasoning
from ..audit.withheld import cleared
from ..forecasting import text_tokens
from ..operators import (
    FAMILY,
    REVIEWER_EDIT,
    Computed,
    Join,
    Operator,
    OperatorTools,
    SolutionFirst,
    Written,
    operators_of,
)
from ..operators.computed.options import move_key
from ..operators.drafts import draft_fields, item_from, written_kind
from ..operators.family.draws import CannotRun, draw_level, program_in
from ..overrides import fingerprint
from ..prompting import posed, prompt
from ..runner.stage import Context, Stage, rows_of
from .candidates import candidate_of, defect_of, digest_of, no_candidate, warn_of_plugin
from .climb import Climb, Step
from .generator_prompts import family_prompt, generation_prompt
from .history import Try, tries_of
from .lookups import by_seed, climbs_of, open_seeds
from .parts import Partners, draw_parts
from .seeds import decisions

WRITES = (CandidateRow, CommitmentRow, FamilyRow, BlindSolverRow)
REWRITE_ROOM, FAMILY_ROOM = 768, 8000
_MOST_REPAIRS = 2
_TACTIC = re.compile(r"^\W*Tactic\W*:\W*(.+)", re.IGNORECASE | re.MULTILINE)
_DECLINED = re.compile(r"\W*No family\b", re.IGNORECASE)
_STORED = "SELECT max(run_id) AS run_id FROM blind_solvers WHERE family_id = ? AND run_id <> ?"


class _NoReply(BenchwrightError):
    """An operator's call to the generator gave nothing. Its arguments are the defect and the cause."""


def draw_seed(context: Context, family: FamilyRow) -> str:
    """With the night's label in it, so that a stored family gives new questions each night."""
    return repr((context.config.random_seed, context.run.arguments.get("draw"), family.id))


async def _generate(context: Context) -> list[Row]:
    retired, partners = by_seed(context, ItemRow, item_set=["retired"]), Partners(context)

    async def generate(climb: Climb) -> Sequence[Row]:
        step, writer = climb.step(), Writer(context, climb)
        match step.action:
            case "write_family" | "repair_family":
                return await writer.family(step, tries_of(climb, retired[climb.seed.id]))
            case "reuse_family":
                return await writer.stored_family(step)
            case "verify_edit":
                made_by = {"operator": REVIEWER_EDIT, "author": None}
                return [candidate_of(context, climb.seed, at, item, **made_by) for at, item in enumerate(climb.edits)]
            case "rewrite":
                return await writer.rewrites(tries_of(climb, retired[climb.seed.id]))
            case "draw" if step.family:
                return await asyncio.to_thread(writer.family_draws, step.family, step.levels)
            case "draw":
                return writer.join_draws(step, partners)
        return []

    return await rows_of(generate, climbs_of(context))


@dataclass(frozen=True)
class Writer:
    """Makes one seed's candidates."""

    context: Context
    climb: Climb

    def _request(self, messages: list[Message], room: int, sample: int = 0, **facts: object) -> Request:
        config, seed = self.context.config, self.climb.seed
        assert config.roles.generator
        return Request(
            config.roles.generator,
            messages,
            draw=f"generate:{self.context.run.arguments.get('draw', '')}:{self.context.round}",
            sample=sample,
            temperature=config.evolution.temperature,
            max_tokens=room + 2 * text_tokens(posed(seed)),
            subject=seed.id,
            facts=facts,
        )

    async def family(self, step: Step, tries: Sequence[Try]) -> list[Row]:
        context, seed = self.context, self.climb.seed
        messages = family_prompt(context.config, seed, self.climb.ability.ability, tries, step.family)
        request = self._request(messages, FAMILY_ROOM, program="family")
        reply = await context.ask(request)
        text = split_reasoning(reply.text).text
        program, tactic = program_in(text) if reply.finish == "stop" else None, _TACTIC.search(text)
        family = FamilyRow(
            id=f"{seed.id}~{context.round}.family-{digest_of(program or text)}",
            seed_id=seed.id,
            round=context.round,
            author=request.model,
            origin="repaired" if step.family else "written",
            tactic=tactic[1][:300] if tactic else step.family and step.family.tactic,
            program=program,
        )
        if not program:
            defect = "declined" if _DECLINED.match(text) else defect_of(context, family.author, reply)
            cause = "the reply was cut off" if reply.finish == "length" else f"there is no program in {text[:200]!r}"
            columns = _of_family(family) | {"level": step.levels[0]}
            return [family, no_candidate(context, seed, 0, defect, reply.error or cause, **columns)]
        draws = await asyncio.to_thread(self.family_draws, family, step.levels)
        if all(row.defect for row in draws):
            draws = [row.model_copy(update={"defect": "malformed"}) for row in draws[:1]]
        stated = {"model": family.author, "round": context.round, "answer": "its program", "confidence": None}
        return [family, CommitmentRow(item_id=family.id, **stated), *draws]

    async def stored_family(self, step: Step) -> list[Row]:
        """A family of an earlier night, with the blind solver that agreed with it."""
        context, warehouse = self.context, self.context.run.warehouse
        assert self.climb.due
        name, now = self.climb.due.family_id, {"round": context.round, "seed_id": self.climb.seed.id}
        run_id = warehouse.query(_STORED, [name, context.run.id], brief=True)[0]["run_id"]
        family = warehouse.read(run_id, FamilyRow, id=[name])[0].model_copy(update=now | {"origin": "stored"})
        solver = warehouse.read(run_id, BlindSolverRow, family_id=[name])[-1].model_copy(update=now)
        return [family, solver, *await asyncio.to_thread(self.family_draws, family, step.levels)]

    def family_draws(self, family: FamilyRow, levels: Sequence[int]) -> list[CandidateRow]:
        def draws(level: int, count: int) -> list[tuple[Item, None]]:
            found = draw_level(family.program or "", level, draw_seed(self.context, family), count)
            if found.same_as_lower:
                raise CannotRun("it gives the same questions as a lower level")
            return [(draw.item(self.climb.seed), None) for draw in found.draws]

        return self._draws(draws, levels, _of_family(family))

    def join_draws(self, step: Step, partners: Partners) -> list[CandidateRow]:
        assert step.operator
        seed, join = self.climb.seed, operators_of(Join)[step.operator]

        def draws(level: int, count: int) -> list[tuple[Item, list[str]]]:
            rng = self.context.rng(step.operator, self.context.run.arguments.get("draw"), seed.id, level)
            others, found = partners.of(seed, join, level - 1), {}
            for _ in range(4 * count):
                parts = draw_parts(seed, others, level, join, rng) if len(found) < count else None
                if parts and (item := join.join(parts, rng)):
                    found[item.question] = item, list(dict.fromkeys(part.id for part in parts))
            if not found:
                raise CannotRun("too few seeds can be joined with it")
            return list(found.values())

        return self._draws(draws, step.levels, {"operator": step.operator, "author": None})

    def _draws(
        self, draw: Callable[[int, int], Sequence[tuple[Item, list[str] | None]]], levels: Sequence[int], columns: dict
    ) -> list[CandidateRow]:
        """At each level: the draws to probe, those to release, and one to spare."""
        context, seed, rows = self.context, self.climb.seed, []
        for level in levels:
            try:
                for item, parts in draw(level, context.config.evolution.draws + self.climb.plan.items + 1):
                    rows.append(candidate_of(context, seed, len(rows), item, level=level, parts=parts, **columns))
            except CannotRun as error:
                why = f"At level {level}: {error}"
                rows.append(no_candidate(context, seed, len(rows), "out_of_range", why, level=level, **columns))
        return rows

    async def rewrites(self, tries: Sequence[Try]) -> list[Row]:
        return await rows_of(lambda slot: self._rewrite(slot, tries), range(self.climb.settings.candidates))

    async def _rewrite(self, slot: int, tries: Sequence[Try]) -> list[Row]:
        """Operators take turns over the slots of all rounds; one that declines passes its turn on."""
        context, seed = self.context, self.climb.seed
        operators, turn = self.climb.rewriters, len(self.climb.rewrites) + slot
        if accepted := self._cleared_in_review()[turn : turn + 1]:
            made_by = accepted[0].model_dump(include={"operator", "author", "program", "tactic"})
            return [candidate_of(context, seed, slot, accepted[0].item(), **made_by)]
        for step in range(len(operators)):
            operator = operators[(turn + step) % len(operators)]
            if isinstance(operator, Written):
                return await self._written(slot, turn, operator, tries)
            if isinstance(operator, SolutionFirst):
                return [await self._solution_first(slot, operator, tries)]
            if candidate := await self._applied(slot, turn, operator):
                return [candidate]
        name = operators[0].name if operators else self.climb.settings.operators[0]
        return [no_candidate(context, seed, slot, "declined", "no operator applies", operator=name, author=None)]

    def _cleared_in_review(self) -> list[CandidateRow]:
        """The seed's candidates that an earlier run withheld and a reviewer accepted, unless a night has used them."""
        context, seed = self.context, self.climb.seed
        if cleared not in context.run.memo:
            context.run.memo[cleared] = cleared(context.run.warehouse, context.config.name)
        rows = context.run.memo[cleared].get(fingerprint(seed), [])
        used = {posed(row) for row in context.read(ItemRow, seed_id=[seed.id])} if rows else set()
        return [row for row in rows if posed(row.item()) not in used]

    async def _applied(self, slot: int, turn: int, operator: Operator) -> CandidateRow | None:
        context, seed, asked = self.context, self.climb.seed, list[Request]()

        async def ask(prompt: str) -> str:
            if not operator.needs_generator:
                raise ValueError("An operator that calls `tools.ask` must set `needs_generator = True`.")
            asked.append(self._request([{"role": "user", "content": prompt}], REWRITE_ROOM, slot))
            reply = await context.ask(asked[-1])
            if reply.finish != "stop":
                raise _NoReply(defect_of(context, asked[-1].model, reply), reply.error or "the reply was cut off")
            return split_reasoning(reply.text).text

        sources = [seed]
        if isinstance(operator, Computed) and operator.reads_solution:
            sound = [row for row in self.climb.rewrites if row.program and not self.climb.rejections([row])]
            sources += [row.item().model_copy(update={"solution": row.program}) for row in sound]
        rng = context.rng("operator", context.run.arguments.get("draw"), seed.id, turn)
        try:
            with plugin_errors(f"operator {operator.name}"):
                for source in sources:
                    if item := await operator.apply(source, OperatorTools(rng, self.climb.ability.ability, ask)):
                        item = decisions(context).rekeyed(Item.model_validate(vars(item)))
                        return self._rewritten(slot, item, operator, author=asked[0].model if asked else None)
        except _NoReply as failure:
            return no_candidate(context, seed, slot, *failure.args, operator=operator.name, author=asked[0].model)
        except PluginError as error:
            warn_of_plugin(context, error)
            return no_candidate(context, seed, slot, "plugin_failed", error.trace, operator=operator.name, author=None)
        return None

    async def _solution_first(self, slot: int, operator: SolutionFirst, tries: Sequence[Try]) -> CandidateRow:
        """What execution finds wrong with a reply is shown to the generator, which may mend it."""
        context, seed, guidance = self.context, self.climb.seed, self.climb.settings.guidance
        shown = {"item": seed, "ability": self.climb.ability.ability, "tries": tries, "guidance": guidance}
        messages = prompt(f"operators/{operator.name}", **shown, **await asyncio.to_thread(operator.briefing, seed))
        repairs = 0
        while True:
            request = self._request(messages, FAMILY_ROOM, slot)
            reply, made_by = await context.ask(request), {"operator": operator.name, "author": request.model}
            if reply.finish != "stop":
                defect, cause = defect_of(context, request.model, reply), reply.error or "the reply was cut off"
                return no_candidate(context, seed, slot, defect, cause, **made_by)
            text = split_reasoning(reply.text).text
            try:
                item = await asyncio.to_thread(operator.build, text, seed)
            except ValueError as fault:
                if (repairs := repairs + 1) > _MOST_REPAIRS:
                    return no_candidate(context, seed, slot, "malformed", str(fault), **made_by)
                told: Message = {"role": "user", "content": f"{fault}\nMend that, and give all the parts again."}
                messages = [*messages, {"role": "assistant", "content": text}, told]
                continue
            tactic = re.search(r"<tactic>(.{1,300}?)</tactic>", text, re.DOTALL)
            return candidate_of(context, seed, slot, item, tactic=tactic and tactic[1].strip(), **made_by)

    async def _written(self, slot: int, turn: int, written: Written, tries: Sequence[Try]) -> list[Row]:
        context, seed, settings = self.context, self.climb.seed, self.climb.settings
        themes = context.rng("themes", context.run.arguments.get("draw"), seed.id).sample(
            settings.themes, len(settings.themes)
        )
        theme = themes[turn % len(themes)] if themes and written.takes_theme else None
        messages = generation_prompt(context.config, written, seed, self.climb.ability.ability, tries, theme)
        request = self._request(messages, REWRITE_ROOM, slot, item=seed)
        shape = draft_shape(draft_fields(seed, written, keep_context=settings.keep_context))
        draft, reply = await ask_for(context.ask, request, shape, reasks=0)
        made_by = {"operator": written.name, "author": request.model}
        try:
            if draft is None:
                cut_off = "the reply was cut off" if reply.finish == "length" else None
                raise ValueError(reply.error or cut_off or f"the reply is not the JSON asked for: {reply.text[:200]!r}")
            parts = draft.model_dump()
            item = item_from(parts, seed, written)
        except ValueError as error:
            defect = defect_of(context, request.model, reply)
            return [
                no_candidate(context, seed, slot, defect, str(error), kind=written_kind(seed, written).name, **made_by)
            ]
        told = {name: parts.get(name) or None for name in ("program", "tactic")}
        candidate = self._rewritten(slot, item, written, author=request.model, **told)
        assert candidate.answer is not None
        stated = {"model": request.model, "answer": candidate.answer, "confidence": parts["confidence"]}
        commitment = CommitmentRow(item_id=candidate.id, round=context.round, **stated)
        corrected = decisions(context).rekeyed(candidate.item())
        if corrected.answer != candidate.answer:
            candidate = candidate.model_copy(update={"answer": corrected.answer, "solution": None, "program": None})
        return [candidate, commitment]

    def _rewritten(self, slot: int, item: Item, operator: Operator, **columns: str | None) -> CandidateRow:
        if item.choices and not operator.places_key and not self.climb.settings.published_method:
            # Balanced now, not at the release, so that judges and probes see the item just as it will be released.
            item = move_key(item, self.climb.plan.position % len(item.choices))
        return candidate_of(self.context, self.climb.seed, slot, item, operator=operator.name, **columns)


def _of_family(family: FamilyRow) -> dict:
    return {"operator": FAMILY, "author": family.author, "family_id": family.id, "tactic": family.tactic}


GENERATE = Stage("generate", WRITES, _generate, open_seeds)
