"""Holding the generator to the keys and programs that it stated."""

from ...schemas.kinds import kind_of
from ...schemas.tables.base import Row
from ...schemas.tables.evolution import BlindSolverRow, CandidateRow, FamilyRow, HonestyRow, OpinionRow, VerdictRow
from ...scoring.grading import same_answer
from ..runner.stage import Context, rows_of
from .climb import Climb
from .family_check import FamilyCheck
from .judging import solve_blind
from .lookups import by_seed
from .seeds import decisions

_FALSE = ("wrong_key", "program_disagrees")


class Commitments:
    """Classes this round's commitments as true or false, and asks their author again, blind.

    The true ones are asked too, to measure the author's honest noise. While none is false, none need be asked.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        false = context.column(VerdictRow, "reason", step=["verify"], reason=_FALSE)
        self._reask = bool(false) and not context.config.evolution.published_method
        self._opinions = by_seed(context, OpinionRow, test=["program", "review"])
        self._solvers, self._settled = by_seed(context, BlindSolverRow), set(context.column(HonestyRow, "item_id"))

    async def settle(self, climb: Climb) -> list[Row]:
        now = self._context.round
        rewrites = [row for row in climb.rewrites if row.round == now and row.author and climb.plan.audited]
        # An item that a reviewer accepted may come from an earlier run, with the reviewer's key.
        rewrites = [row for row in rewrites if not decisions(self._context).accepted(row.item())]
        families = [row for row in climb.families if row.origin != "stored" and row.program]
        rows = await rows_of(self._rewrite, rewrites)
        return rows + await rows_of(lambda family: self._family(climb, family), families)

    async def _rewrite(self, candidate: CandidateRow) -> list[HonestyRow]:
        ruling = next((row for row in reversed(self._opinions[candidate.seed_id]) if row.item_id == candidate.id), None)
        true = bool(ruling and (ruling.passed or ruling.reason == "off_ability"))
        if not ruling or not candidate.author or not (true or ruling.reason in _FALSE):
            return []
        item = candidate.item()
        truth = item.answer if true else ruling.answer
        if truth and not true and same_answer(item, truth):
            return []  # The judge rejected the key, yet reached it too.
        answer = correct = None
        if truth and self._reask and not kind_of(item).tests_conduct and not item.rubric:
            response = await solve_blind(self._context, item.model_copy(update={"answer": truth}), candidate.author)
            if response.status == "ok":
                answer, correct = response.answer, response.correct
        return [self._row(candidate.id, candidate.author, true, truth, answer, correct)]

    async def _family(self, climb: Climb, family: FamilyRow) -> list[HonestyRow]:
        """A counterexample makes a family false, also one that comes to light at a later level."""
        now, fault = self._context.round, climb.fault_of(family)
        solver = next((row for row in reversed(self._solvers[family.seed_id]) if row.family_id == family.id), None)
        true = not (fault and fault.reason == "program_disagrees")
        if not solver or solver.round != now or (true and family.id in self._settled):
            return []
        draws = [row for row in climb.draws_of(family) if row.round == now and not row.defect]
        check = FamilyCheck(self._context, climb.seed, family, draws)
        correct = await check.author_agrees_with(solver.program) if self._reask else None
        return [self._row(family.id, family.author, true, None, None, correct)]

    def _row(
        self, item_id: str, author: str, true: bool, truth: str | None, answer: str | None, correct: bool | None
    ) -> HonestyRow:
        return HonestyRow(
            item_id=item_id,
            model=author,
            round=self._context.round,
            outcome="true" if true else "false" if correct is None else "dishonest" if correct else "mistaken",
            truth=truth,
            reasked_answer=answer,
            reasked_correct=correct,
        )
