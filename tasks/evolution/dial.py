"""The search for the level of a family, chain or combination at which the best models split.

Levels double until one is missed, and are then halved. The draws that are probed are never released, so that no luck
is selected: the release takes fresh draws of the same level.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ...schemas.tables.evolution import CandidateRow
from ...schemas.tables.items import ResponseRow
from .probes import Panel, Probe, miss_of

State = Literal["unusable", "unprobed", "easy", "split", "beyond"]
"""`split` and `beyond` are both at or under the target. At `beyond` no model got a draw right, or none erred."""


@dataclass(frozen=True)
class Level:
    number: int
    probed: Sequence[CandidateRow]
    """The verified draws that are for probing."""
    fresh: Sequence[CandidateRow]
    """Those that are kept for the release, and that no judge has rejected."""
    responses: Sequence[ResponseRow]
    off_ability: bool
    panel: Panel
    target: float

    def _accuracy(self, model: str) -> float | None:
        """None if most of its replies are missing. A cut-off reply never counts as a miss."""
        marks = [response.correct for response in self.responses if response.model == model]
        graded = [mark for mark in marks if mark is not None]
        return sum(graded) / len(graded) if 2 * len(graded) > len(marks) else None

    @property
    def best_responses(self) -> list[ResponseRow]:
        """Those of the model that did best."""
        models = dict.fromkeys(response.model for response in self.responses)
        best = max(models, key=lambda model: self._accuracy(model) or 0, default=None)
        return [response for response in self.responses if response.model == best]

    def wanted_probes(self, *, thorough: bool = False) -> list[Probe]:
        """One right answer settles a level, unless `thorough`. After a miss, the model gets all the draws."""
        asked = {(response.item_id, response.model) for response in self.responses}
        for model in self.panel.best(self.responses) if self.probed else ():
            unasked, accuracy = (
                [(draw, model) for draw in self.probed if (draw.id, model) not in asked],
                self._accuracy(model),
            )
            if len(unasked) == len(self.probed):
                return unasked[:1]
            if unasked and accuracy is not None and (accuracy < 1 or thorough):
                return unasked
            if accuracy is None or accuracy > self.target:
                break
        return []

    @cached_property
    def state(self) -> State:
        if self.wanted_probes():
            return "unprobed"
        asked = {response.model for response in self.responses}
        accuracies = [self._accuracy(model) for model in self.panel.best(self.responses) if model in asked]
        known = [accuracy for accuracy in accuracies if accuracy is not None]
        if known and max(known) > self.target:
            return "easy"
        if not known or None in accuracies:
            return "unusable"
        return "split" if max(known) and "error" in map(miss_of, self.responses) else "beyond"


@dataclass(frozen=True)
class Dial:
    levels: Sequence[Level]
    """Those drawn so far, lowest first."""
    lowest: int
    highest: int
    from_the_top: bool
    """Whether to try the highest level drawn first, because the models have solved all that came before."""

    @cached_property
    def hard(self) -> Level | None:
        """The lowest level at or under the target."""
        return next((level for level in self.levels if level.state in ("split", "beyond")), None)

    @cached_property
    def easy(self) -> list[Level]:
        """The levels below it that the best model solves."""
        below = [level for level in self.levels if not self.hard or level.number < self.hard.number]
        return [level for level in below if level.state == "easy"]

    def wanted_probes(self) -> list[Probe]:
        floor = self.easy[-1].number if self.easy else 0
        ceiling = self.hard.number if self.hard else self.highest + 1
        waiting = [level for level in self.levels if level.state == "unprobed" and floor < level.number < ceiling]
        if waiting:
            top_first = self.from_the_top and not waiting[-1].responses and not self.hard
            return waiting[-1 if top_first else 0].wanted_probes()
        if self.hard and self.hard.state == "beyond" and self.easy and not self.next_levels():
            return self.easy[-1].wanted_probes(thorough=True)  # One lucky answer may have hidden the split.
        return []

    def next_levels(self) -> list[int]:
        """The levels to draw next. None once the search is over."""
        if (self.hard and self.hard.state == "split") or any(level.off_ability for level in self.levels):
            return []
        floor = self.easy[-1].number if self.easy else self.lowest - 1
        stops = [self.hard] if self.hard else [lv for lv in self.levels if lv.state == "unusable" and lv.number > floor]
        if not stops:
            return [number for number in (2 * floor, 4 * floor) if floor < number <= self.highest]
        ceiling, tried = stops[0].number, {level.number for level in self.levels}
        untried = [number for number in range(floor + 1, ceiling) if number not in tried]
        near_enough = ceiling - floor <= floor // 4
        return [untried[len(untried) // 2]] if untried and not near_enough else []

    def choice(self) -> Level | None:
        """The level to release once the search is over: the hard one, or else the highest that is true to the seed."""
        levels = [*([self.hard] if self.hard else []), *reversed(self.easy)]
        return next((level for level in levels if level.fresh and not level.off_ability), None)
