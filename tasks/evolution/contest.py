"""One seed's candidates, taken best first until enough of them are confirmed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...schemas.tables.base import Row
from ...schemas.tables.evolution import CandidateRow, OpinionRow
from ...schemas.tables.items import ResponseRow
from ...scoring.selection import merit
from ..runner.stage import Context, each
from ..solving import respond
from .confirm import confirm
from .doubts import Testimony
from .judging import Hearing
from .lookups import answers_in
from .seeds import decisions
from .verify import ACCEPTED, verdict_on

# Three probes cannot tell a hard item from a very hard one, but a later candidate was written from a harder example.
_ROUND_BONUS = 0.1
_ROUNDS_REMEMBERED = 4


@dataclass
class Contest:
    context: Context
    panel: Sequence[str]
    strength: Mapping[str, float]
    probes: dict[str, list[ResponseRow]]
    authors: dict[str, OpinionRow]
    """Each candidate's blind answer by its author, where it has been asked."""
    confirmed: set[str]
    rows: list[Row] = field(default_factory=list)
    """The probes, opinions and verdicts that the contest adds."""

    def worth(self, candidate: CandidateRow) -> float:
        answers = answers_in(self.probes[candidate.id])
        age = self.context.round - (candidate.round if candidate.author else 1)
        bonus = _ROUND_BONUS * max(0, _ROUNDS_REMEMBERED - age) if False in answers.values() else 0
        return merit(answers, self.panel, self.strength) + bonus

    async def winners(self, candidates: Sequence[CandidateRow]) -> list[CandidateRow]:
        evolution = self.context.config.evolution
        waiting, best, doubted = list(candidates), [], []
        while waiting and len(best) < evolution.demonstrations:
            leader = min(waiting, key=lambda row: (-self.worth(row), -row.round, row.id))
            if await self._probe_further(leader):
                continue
            waiting.remove(leader)
            doubts = await self._doubts(leader)
            if doubts and evolution.doubtful != "compete":
                doubted.append((leader, doubts))
            elif leader.id in self.confirmed or await self._confirm(leader, unanimous=bool(doubts)):
                best.append(leader)
        for candidate, doubts in doubted if self.context.round == evolution.rounds else ():
            if best or evolution.doubtful == "never":
                self.rows.append(verdict_on(self.context, candidate, "confirm", ("doubtful", "; ".join(doubts))))
            elif await self._confirm(candidate, unanimous=True):
                best.append(candidate)
        return best

    async def _probe_further(self, candidate: CandidateRow) -> bool:
        """Put a leader that every probe so far has failed to the rest of the panel, and say whether any were left."""
        probes, item = self.probes[candidate.id], candidate.item()
        unasked = [model for model in self.panel if model not in answers_in(probes)]
        if not unasked or candidate.id in self.confirmed or not Testimony(item, probes).all_failed:
            return False
        more = await each(lambda name: respond(self.context, item, name, "probe", seed_id=candidate.seed_id), unasked)
        probes += more
        self.rows += more
        return True

    async def _doubts(self, candidate: CandidateRow) -> list[str]:
        item = candidate.item()
        if candidate.id in self.confirmed or decisions(self.context).accepted(item):
            return []
        heard, judges = Testimony(item, self.probes[candidate.id]), self.context.config.roles.judges
        askable = item.kind != "behaviour" and not item.rubric and (heard.any_failed or judges == [candidate.author])
        if candidate.author and askable and candidate.id not in self.authors and not heard.doubts(None, judges):
            hearing = Hearing(self.context, candidate.author, item, candidate.seed_id)
            self.authors[candidate.id] = await hearing.blind_solve("author_solve")
            self.rows.append(self.authors[candidate.id])
        return heard.doubts(self.authors.get(candidate.id), judges)

    async def _confirm(self, candidate: CandidateRow, *, unanimous: bool) -> bool:
        item = candidate.item()
        panel = await confirm(self.context, item, candidate.seed_id, self.probes[candidate.id], unanimous=unanimous)
        objection, note = (None, ACCEPTED) if decisions(self.context).accepted(item) else (panel.objection, None)
        self.rows += [*panel.opinions, verdict_on(self.context, candidate, "confirm", objection, note)]
        return objection is None
