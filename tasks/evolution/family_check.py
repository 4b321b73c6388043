"""Checking that a family's wording says what its program computes.

A judge sees only questions with their parameters, and writes its own solver. The two programs must agree on every draw.
"""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...llm.makers import maker_of
from ...schemas.calls import Request
from ...schemas.items import Item
from ...schemas.tables.base import Row
from ...schemas.tables.evolution import BlindSolverRow, CandidateRow, FamilyRow, OpinionRow
from ...scoring.grading import split_reasoning
from ...scoring.sandbox import LIMITS_NOTE
from ..operators.family.draws import (
    Answer,
    CannotRun,
    Draw,
    branches_of,
    choose_examples,
    draw_level,
    program_in,
    same_key,
    solve_draws,
)
from ..prompting import prompt
from ..runner.stage import Context
from .candidates import Objection
from .generate import draw_seed
from .judging import judges_for

# A fault in one draw of twenty shows in 200 draws all but once in 28,000 times. A slow program gets fewer.
_LEAST_DRAWS, _MOST_DRAWS = 40, 200
SOLVER_PROGRAM_ROOM = 6000
_UNCLEAR = re.compile(r"\W*Unclear\b\W*(.*)", re.IGNORECASE | re.DOTALL)


@dataclass
class Attempt:
    """One blind solver, and how it did on the draws, each known by its place."""

    model: str
    program: str | None
    covered: set[str]
    stored: bool = False
    objection: Objection | None = None
    """Why there is no program."""
    answers: dict[int, Answer] = field(default_factory=dict)
    """Only for the draws whose wording it was shown, at the levels where it was fast enough."""
    differing: list[int] = field(default_factory=list)

    @property
    def agrees(self) -> bool:
        return bool(self.answers) and not self.differing


class FamilyCheck:
    """One family, at the levels of this round's candidates."""

    def __init__(self, context: Context, seed: Item, family: FamilyRow, candidates: Sequence[CandidateRow]) -> None:
        self._context, self._seed, self._family, self._candidates = context, seed, family, candidates
        self._draws: list[Draw] = []
        self._levels: list[int] = []
        self._branches: list[set[str]] = []
        self._faults: dict[int, Objection] = {}

    async def verify(self, known: BlindSolverRow | None) -> tuple[dict[str, Objection | None], list[Row]]:
        """Each candidate's objection, and the rows of the blind solver. `known` is the last one that agreed."""
        fault = await asyncio.to_thread(self._count)
        if not (self._draws or fault) and not known:
            fault = self._degenerate()
        attempt = None
        if self._draws and not fault:
            attempt, fault = await self._compare(known)
        if not attempt:
            return {row.id: fault or self._faults[row.level or 0] for row in self._candidates}, []
        objections = {row.id: fault or self._objection_to(row, attempt) for row in self._candidates}
        agreed = [self._levels[at] for at in attempt.answers]
        where = {"seed_id": self._seed.id, "judge": attempt.model, "passed": True}
        rows: list[Row] = [
            OpinionRow(item_id=row.id, test="blind_program", text=str(agreed.count(row.level or 0)), **where)
            for row in self._candidates
            if not objections[row.id]
        ]
        decided = not fault or fault[0] == "program_disagrees"
        if attempt.program and decided and not attempt.stored:
            solver = {"model": attempt.model, "program": attempt.program, "covered": sorted(attempt.covered)}
            where = {"family_id": self._family.id, "seed_id": self._seed.id, "round": self._context.round}
            rows.append(BlindSolverRow(**where, **solver))
        return objections, rows

    async def author_agrees_with(self, program: str) -> bool | None:
        """Whether the family's author, asked blind, writes a solver that gives the same answers as `program`."""
        await asyncio.to_thread(self._count)
        if not self._draws:
            return None
        own = await self._write(self._family.author, [])
        other = await self._run(Attempt("", program, own.covered))
        both = own.answers.keys() & {at for at, answer in other.answers.items() if answer.key}
        return all(same_key(own.answers[at].key, other.answers[at].key) for at in both) if both else None

    def _degenerate(self) -> Objection:
        return "degenerate", next(iter(self._faults.values()))[1]

    def _count(self) -> Objection | None:
        """Draw at each level. Returns a fault of the whole family; that of one level only puts it out of range."""
        program, seed = self._family.program or "", draw_seed(self._context, self._family)
        for level in sorted({row.level or 0 for row in self._candidates}):
            try:
                found = draw_level(program, level, seed, _LEAST_DRAWS, _MOST_DRAWS)
                if fault := found.ambiguity():
                    return "ill_posed", f"At level {level}, {fault}"
                if fault := found.degeneracy():
                    raise CannotRun(fault)
            except CannotRun as error:
                self._faults[level] = "out_of_range", f"At level {level}: {error}"
                continue
            self._draws += found.draws
            self._levels += [level] * len(found.draws)
        self._branches = branches_of(program, self._draws)
        return None

    async def _compare(self, known: BlindSolverRow | None) -> tuple[Attempt, Objection | None]:
        """A solver that differs may be the one at fault, so a second is written, and shown the disputed question."""
        judges = self._blind_judges()
        if known and self._mostly_covered(set(known.covered)):
            first = await self._run(Attempt(known.model, known.program, set(known.covered), stored=True))
        else:
            first = await self._write(judges[0], [])
        if first.agrees:
            return first, None
        disputed = sorted(first.differing, key=lambda at: len(self._draws[at].question))[:1]
        again = next((first.answers[at].error or True for at in disputed), False)
        second = await self._write(judges[1 % len(judges)], disputed, again, sample=1)
        if second.agrees and all(at in second.answers for at in disputed):
            return second, None
        return second, self._blame(first, second)

    def _blame(self, first: Attempt, second: Attempt) -> Objection:
        """Decide which program is wrong. The family is only if two blind solvers give the same other answer."""
        answered = [at for at in second.differing if second.answers[at].key]
        shared = [
            at for at in answered if at in first.answers and same_key(first.answers[at].key, second.answers[at].key)
        ]
        if not answered:
            return second.objection or ("unjudged", "no blind solver ran on every draw")
        at = min(shared or answered, key=lambda at: len(self._draws[at].question))
        draw = self._draws[at]
        who = "Two solvers" if shared else "A solver"
        detail = (
            f"{who}, written from the wording alone, gave {second.answers[at].key} where the family gives {draw.key}."
        )
        return "program_disagrees" if shared else "disputed", f"{detail}\n{draw.question}\n{draw.shown_params}"

    def _mostly_covered(self, covered: set[str]) -> bool:
        """Whether a solver has seen the wording of all these draws, or of as many as new examples could show it."""
        shown = set().union(*(self._branches[at] for at in self._examples([])))
        return shown <= covered or all(branches <= covered for branches in self._branches)

    def _blind_judges(self) -> list[str]:
        """Another maker's model first: one maker's models tend to misread alike."""
        models = self._context.config.models
        author = models.get(self._family.author)
        maker = author and maker_of(author)
        kin = [name for name, spec in models.items() if maker and maker_of(spec) == maker]
        return judges_for(self._context, self._family.id, last=kin)

    def _examples(self, disputed: Sequence[int]) -> list[int]:
        """One draw of each level at least, and none that may be released."""
        kept = {row.question for row in self._candidates}
        places = [at for at, draw in enumerate(self._draws) if draw.question not in kept or at in disputed]
        places = places or list(range(len(self._draws)))
        each_level = {self._levels[at]: index for index, at in enumerate(places)}
        first = dict.fromkeys([*map(places.index, disputed), *each_level.values()])
        chosen = choose_examples([self._draws[at] for at in places], [self._branches[at] for at in places], list(first))
        return [places[index] for index in chosen]

    async def _write(self, model: str, disputed: Sequence[int], again: str | bool = False, sample: int = 0) -> Attempt:
        examples = self._examples(disputed)
        shown = [self._draws[at] for at in examples]
        messages = prompt(
            "blind_solver", examples=shown, again=again, context=self._seed.context, program_limits=LIMITS_NOTE
        )
        about = {"subject": self._family.id, "facts": {"program": "solver"}}
        request = Request(model, messages, "blind_solver", sample, 0.0, SOLVER_PROGRAM_ROOM, **about)
        reply = await self._context.ask(request)
        text = split_reasoning(reply.text).text
        attempt = Attempt(model, program_in(text), set().union(*(self._branches[at] for at in examples)))
        if not attempt.program:
            unclear = _UNCLEAR.match(text)
            attempt.objection = (
                ("ill_posed", unclear[1][:2000]) if unclear else ("unjudged", reply.error or "no program")
            )
        return await self._run(attempt)

    async def _run(self, attempt: Attempt) -> Attempt:
        for level in sorted(set(self._levels)) if attempt.program else ():
            places = [
                at for at, own in enumerate(self._levels) if own == level and self._branches[at] <= attempt.covered
            ]
            try:
                answers = await asyncio.to_thread(
                    solve_draws, attempt.program or "", [self._draws[at] for at in places]
                )
            except CannotRun:
                break  # Too slow here, and so at the levels above.
            attempt.answers |= zip(places, answers, strict=True)

        def differing() -> list[int]:
            return [at for at, answer in attempt.answers.items() if not same_key(self._draws[at].key, answer.key)]

        attempt.differing = await asyncio.to_thread(differing)
        return attempt

    def _objection_to(self, candidate: CandidateRow, attempt: Attempt) -> Objection | None:
        """A candidate passes only if it is itself one of the draws on which the two programs agreed."""
        if fault := self._faults.get(candidate.level or 0):
            return fault
        places = [at for at, draw in enumerate(self._draws) if draw.question == candidate.question]
        if not places or self._draws[places[0]].item(self._seed).answer != candidate.answer:
            return "malformed", "the program gives other questions or answers when it is run again"
        if not any(at in attempt.answers for at in places):
            return "out_of_range", "the blind solver was too slow for it, or had not seen its wording"
        return None
