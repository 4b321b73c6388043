"""One seed's climb: all that has been tried for it, and the step that follows. It makes no call.

A seed tries families, then rewrites, then a chain or combination, and stops once it has enough hard items.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ...schemas.items import Item
from ...schemas.settings.evolution import Evolution
from ...schemas.tables.evolution import (
    INVALID,
    AbilityRow,
    Action,
    CandidateRow,
    FamilyRow,
    PlanRow,
    Result,
    VerdictRow,
)
from ...schemas.tables.items import ResponseRow
from ...schemas.tables.nightly import QueueRow
from ...scoring.similarity import similarity
from ..operators import FAMILY, OPERATORS, REVIEWER_EDIT, Dialled, Join, Operator, operators_of
from .dial import Dial, Level
from .probes import Panel, Probe, missed_share

FIRST_LEVELS = (2, 4, 8)
_HIGHEST_LEVEL = 32
"""A level should double the work, so a family that is still solved here needs another tactic, not a higher level."""
_MOST_TACTICS = 2
_MOST_REPAIRS = 2
_PATIENCE = 3
"""Rounds in a row whose rewrites every probed model solves, after which the generator is asked for no more."""


@dataclass(frozen=True)
class Step:
    action: Action
    operator: str | None = None
    family: FamilyRow | None = None
    levels: Sequence[int] = ()
    picks: Sequence["Pick"] = ()


@dataclass(frozen=True)
class Pick:
    """A candidate that could be released, with what the probes found of it or of its level."""

    candidate: CandidateRow
    result: Result
    missed: float


@dataclass
class Climb:
    settings: Evolution
    seed: Item
    plan: PlanRow
    ability: AbilityRow
    panel: Panel
    operators: Sequence[str]
    """Those of the config that apply to this seed."""
    due: QueueRow | None = None
    """In a night, what the seed is to replace."""
    families: list[FamilyRow] = field(default_factory=list)
    candidates: list[CandidateRow] = field(default_factory=list)
    verdicts: list[VerdictRow] = field(default_factory=list)
    probes: list[ResponseRow] = field(default_factory=list)
    edits: Sequence[Item] = ()
    """Reviewers' edits of the seed's earlier items. They are tried first, and a sound one is kept, hard or not."""

    def step(self) -> Step:
        if self.edits and not self.candidates:
            return Step("verify_edit")
        picks = self._picks()[: self.plan.items]
        hard = [pick for pick in picks if pick.result == "hard" or pick.candidate.operator == REVIEWER_EDIT]
        following = self._next_try() if len(hard) < self.plan.items else None
        judged = {verdict.candidate_id for verdict in self.verdicts if verdict.step == "confirm"}
        if unjudged := [pick for pick in (hard if following else picks) if pick.candidate.id not in judged]:
            return Step("judge", picks=unjudged)
        return following or Step("release" if picks else "give_up", picks=picks)

    def wanted_probes(self) -> list[Probe]:
        dials = [probe for dial in self._dials() for probe in dial.wanted_probes()]
        return dials + [probe for rewrite in self._sound(self.rewrites) for probe in self._rewrite_probes(rewrite)]

    def has_only(self, candidate: CandidateRow) -> bool:
        """Whether the seed has nothing else to release, and nothing left to try."""
        return [pick.candidate for pick in self._picks()] == [candidate] and not self._next_try()

    @property
    def rewrites(self) -> list[CandidateRow]:
        """The candidates that stand alone, with no dial."""
        return [row for row in self.candidates if row.level is None]

    @property
    def rewriters(self) -> list[Operator]:
        """The operators that make those."""
        return [OPERATORS[name] for name in self.operators if not isinstance(OPERATORS[name], Dialled)]

    @cached_property
    def _joins(self) -> list[str]:
        return [name for name in self.operators if isinstance(OPERATORS[name], Join)]

    def responses_to(self, candidates: Sequence[CandidateRow]) -> list[ResponseRow]:
        ids = {row.id for row in candidates}
        return [probe for probe in self.probes if probe.item_id in ids]

    def rejections(self, candidates: Sequence[CandidateRow]) -> list[VerdictRow]:
        ids = {row.id for row in candidates}
        return [verdict for verdict in self.verdicts if verdict.candidate_id in ids and not verdict.passed]

    def draws_of(self, source: FamilyRow | str) -> list[CandidateRow]:
        """Those of a family, or of the operator with this name."""
        if isinstance(source, str):
            return [row for row in self.candidates if row.operator == source]
        return [row for row in self.candidates if row.family_id == source.id]

    def fault_of(self, family: FamilyRow) -> VerdictRow | None:
        """The verdict that rules out every draw of the family."""
        faults = (*INVALID, "disputed", "other_language")
        return next((row for row in self.rejections(self.draws_of(family)) if row.reason in faults), None)

    def dial_of(self, source: FamilyRow | str) -> Dial:
        draws, by_level = self.draws_of(source), defaultdict(list)
        for row in draws:
            by_level[row.level].append(row)
        levels = [self._level(number, by_level[number]) for number in sorted(by_level)]
        before = self.responses_to([row for row in self.candidates if draws and row.round < draws[0].round])
        from_the_top = bool(before) and not missed_share(before)
        if isinstance(source, str):
            join = operators_of(Join)[source]
            lowest, highest = join.lowest, join.highest
        else:
            lowest = levels[0].number if levels and source.origin == "stored" else 1
            highest = max(_HIGHEST_LEVEL, 4 * lowest)
        return Dial(levels, lowest, min(highest, self.settings.max_level or highest), from_the_top)

    def _level(self, number: int, draws: Sequence[CandidateRow]) -> Level:
        passed = {row.candidate_id for row in self.verdicts if row.step == "verify" and row.passed}
        verified = [row for row in draws if row.id in passed]
        count = min(self.settings.draws, max(len(verified) - self.plan.items, len(verified) // 2))
        off_ability = any(row.reason == "off_ability" for row in self.rejections(draws))
        probed, fresh = verified[:count], self._sound(verified[count:])
        return Level(number, probed, fresh, self.responses_to(probed), off_ability, self.panel, self.settings.target)

    def _dials(self) -> list[Dial]:
        sound = [family for family in self.families if not self.fault_of(family)]
        return [self.dial_of(source) for source in (*sound, *operators_of(Join)) if self.draws_of(source)]

    def _sound(self, candidates: Sequence[CandidateRow]) -> list[CandidateRow]:
        """Those that are verified, and that no later verdict has rejected."""
        ids = {row.candidate_id for row in self.verdicts} - {row.candidate_id for row in self.rejections(candidates)}
        return [row for row in candidates if row.id in ids]

    def _rewrite_probes(self, rewrite: CandidateRow) -> list[Probe]:
        """The strongest model first. If it misses, all the others; if not, the weakest, which may still miss."""
        responses = self.responses_to([rewrite])
        ranked, marks = self.panel.ranked(responses), {response.model: response.correct for response in responses}
        wanted = ranked[:1] if not ranked or ranked[0] not in marks else ranked if not marks[ranked[0]] else ranked[-1:]
        return [(rewrite, model) for model in wanted if model not in marks]

    def _rewrite_pick(self, rewrite: CandidateRow) -> Pick:
        """Only an `ok` response counts: with no program behind the key, a give-up may mean a broken question."""
        responses = self.responses_to([rewrite])
        answered = [response for response in responses if response.status == "ok"]
        marks = {response.model: response.correct for response in answered}
        best = [marks.get(model) for model in self.panel.best(responses)]
        # A rewrite has one draw. If weaker models solve what the best one missed, that miss was probably luck.
        missed = missed_share(answered)
        hard = best and None not in best and 1 - missed <= self.settings.target
        return Pick(rewrite, "mastered" if True in best else "hard" if hard else "unmeasured", missed)

    def _picks(self) -> list[Pick]:
        """All that could be released, best first."""
        picks = [self._rewrite_pick(rewrite) for rewrite in self._sound(self.rewrites)]
        for dial in self._dials():
            if not dial.next_levels() and (level := dial.choice()):
                result = "hard" if level is dial.hard else "mastered"
                picks += [Pick(draw, result, missed_share(level.best_responses)) for draw in level.fresh]

        def rank(pick: Pick) -> tuple[float, ...]:
            row = pick.candidate
            shared_text = similarity(row.item(), self.seed) if row.level is None else 0
            return pick.result != "hard", -pick.missed, row.operator in self._joins, row.level is None, shared_text

        return sorted(picks, key=lambda pick: (pick.candidate.operator != REVIEWER_EDIT, rank(pick)))

    def _next_try(self) -> Step | None:
        written = {family.round for family in self.families if family.origin != "stored"}
        may_try = (
            len(written | {row.round for row in self.rewrites if row.operator != REVIEWER_EDIT}) < self.settings.rounds
        )
        step = self._family_step(may_try) or (self._rewrite_step() if may_try else None) or self._join_step()
        if step and (top := self.settings.max_level):
            return replace(step, levels=sorted({min(level, top) for level in step.levels}))
        return step

    def _family_step(self, may_write: bool) -> Step | None:
        if FAMILY not in self.operators:
            return None
        if not self.families:
            if self.due and self.due.family_id and self.due.level:
                return Step("reuse_family", FAMILY, levels=(self.due.level, 2 * self.due.level))
            return Step("write_family", FAMILY, levels=FIRST_LEVELS)
        last = self.families[-1]
        fault = self.fault_of(last)
        if not fault and last.program and (levels := self.dial_of(last).next_levels()):
            return Step("draw", FAMILY, last, levels)
        origins = [family.origin for family in self.families]
        if not may_write or not last.program:
            return None
        if fault:
            return (
                Step("repair_family", FAMILY, last, FIRST_LEVELS) if origins.count("repaired") < _MOST_REPAIRS else None
            )
        return Step("write_family", FAMILY, levels=FIRST_LEVELS) if origins.count("written") < _MOST_TACTICS else None

    def _rewrite_step(self) -> Step | None:
        """Rewrites are for what no program can answer, so a seed whose sound family was mastered gets none."""
        if not self.rewriters or any(not self.fault_of(row) and self.dial_of(row).choice() for row in self.families):
            return None
        rewrites, rounds = self.rewrites, defaultdict(list)
        for rewrite in self._sound(rewrites):
            rounds[rewrite.round] += self.responses_to([rewrite])
        recent = list(rounds.values())[-_PATIENCE:]
        stuck = len(recent) == _PATIENCE and all(probe.correct for probes in recent for probe in probes)
        return None if stuck or (rewrites and rewrites[-1].defect == "declined") else Step("rewrite")

    def _join_step(self) -> Step | None:
        for name in self._joins:
            if levels := self.dial_of(name).next_levels() if self.draws_of(name) else FIRST_LEVELS:
                return Step("draw", name, levels=levels)
        return None
