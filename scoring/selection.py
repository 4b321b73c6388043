"""Which of a seed's candidates to probe next, and which is best.

A few right-or-wrong answers say little, so each candidate is read through a two-parameter item response model
(Birnbaum 1968): its answers update a prior over how hard and how discriminating it is, and its merit is the worth
expected under that posterior. Candidates probed unequally are then on one scale, and luck is shrunk towards the prior.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import exp, log
from statistics import fmean, pstdev

Answers = Mapping[str, bool | None]
"""Model to correct. None: asked, but the response was not `ok`. Absent: not asked."""
Results = Mapping[str, Answers]
"""Candidate id to its answers."""

SEPARATION_WEIGHT = 1.0
PROBE_COST = 0.004
"""The gain in the winner's expected merit that a probe must promise."""

_SLOPES = (0.3, 0.8, 1.4)
_DIFFICULTIES = tuple(step * 0.75 for step in range(-6, 7))
_DIFFICULTY_SPREAD = 2.0
_LOOKAHEAD = 2

_Pattern = tuple[int, ...]
_UNASKED, _RIGHT, _WRONG, _LOST = range(4)


def published_loss(answers: Answers) -> float:
    """ArenaBencher's mean 0/1 loss (arXiv 2510.08569) over the models asked. A lost response counts as no loss."""
    return sum(correct is False for correct in answers.values()) / len(answers) if answers else 0.0


def merit(answers: Answers, panel: Sequence[str], strength: Mapping[str, float]) -> float:
    """A candidate's expected difficulty and separation; higher is better. Answers from outside `panel` are ignored."""
    models = sorted(set(panel))
    return _panel(_abilities(models, strength)).merit(_pattern(answers, models))


def next_probes(results: Results, panel: Sequence[str], strength: Mapping[str, float]) -> list[tuple[str, str]]:
    """The (candidate, model) probes worth buying now, at most one a candidate. Empty once the winner is settled.

    Every candidate needs an entry in `results`, empty if it is unprobed, and gets at least one probe.
    """
    models = sorted(set(panel))
    reader = _panel(_abilities(models, strength))
    patterns = {candidate: _pattern(results[candidate], models) for candidate in sorted(results)}
    if not models:
        return []
    if fresh := [candidate for candidate, pattern in patterns.items() if not any(pattern)]:
        return [(candidate, models[reader.most_telling(patterns[candidate])]) for candidate in fresh]
    merits = {candidate: reader.merit(pattern) for candidate, pattern in patterns.items()}
    probes = []
    for candidate, pattern in patterns.items():
        rivals = [value for other, value in merits.items() if other != candidate]
        if rivals and reader.worth_probing(pattern, max(rivals)):
            probes.append((candidate, models[reader.most_telling(pattern)]))
    return probes


def _pattern(answers: Answers, models: Sequence[str]) -> _Pattern:
    codes = {True: _RIGHT, False: _WRONG, None: _LOST}
    return tuple(codes[answers[model]] if model in answers else _UNASKED for model in models)


def _abilities(models: Sequence[str], strength: Mapping[str, float]) -> tuple[float, ...]:
    known = [strength[model] for model in models if model in strength]
    usual = fmean(known) if known else 0.5
    shares = (min(max(strength.get(model, usual), 0.03), 0.97) for model in models)
    return tuple(1.5 * log(share / (1 - share)) for share in shares)


def _chance(ability: float, slope: float, difficulty: float) -> float:
    return 1 / (1 + exp(difficulty - slope * ability))


class _Panel:
    """The item response model for one set of abilities, remembering each pattern that it has read."""

    def __init__(self, abilities: tuple[float, ...]) -> None:
        centre = fmean(abilities) if abilities else 0.0
        spread = max(pstdev(abilities) if abilities else 0.0, 1.0)
        grid = [(slope, difficulty) for slope in _SLOPES for difficulty in _DIFFICULTIES]
        self._prior = [exp(-((difficulty / _DIFFICULTY_SPREAD) ** 2) / 2) for _, difficulty in grid]
        self._right = [[_chance(ability, *point) for point in grid] for ability in abilities]
        self._worth = []
        for point in grid:
            weak, strong = _chance(centre - spread, *point), _chance(centre + spread, *point)
            self._worth.append(1 - strong + SEPARATION_WEIGHT * (strong - weak) * 1.5)
        self.merit = lru_cache(4096)(self._merit)
        self.most_telling = lru_cache(4096)(self._most_telling)
        self._outcomes = lru_cache(4096)(self._branch)

    def _posterior(self, pattern: _Pattern) -> list[float]:
        weights = self._prior
        for code, right in zip(pattern, self._right, strict=True):
            if code in (_RIGHT, _WRONG):
                weights = [w * (p if code == _RIGHT else 1 - p) for w, p in zip(weights, right, strict=True)]
        total = sum(weights)
        return [weight / total for weight in weights]

    def _merit(self, pattern: _Pattern) -> float:
        value = sum(w * worth for w, worth in zip(self._posterior(pattern), self._worth, strict=True))
        if _LOST in pattern:
            return min(value, self.merit(tuple(_RIGHT if code == _LOST else code for code in pattern)))
        return value

    def _branch(self, pattern: _Pattern, model: int) -> list[tuple[float, _Pattern]]:
        right = sum(w * p for w, p in zip(self._posterior(pattern), self._right[model], strict=True))
        before, after = pattern[:model], pattern[model + 1 :]
        return [(right, (*before, _RIGHT, *after)), (1 - right, (*before, _WRONG, *after))]

    def _most_telling(self, pattern: _Pattern) -> int:
        now = self.merit(pattern)

        def movement(model: int) -> float:
            return sum(chance * (self.merit(then) - now) ** 2 for chance, then in self._outcomes(pattern, model))

        return max((model for model, code in enumerate(pattern) if code == _UNASKED), key=movement)

    def worth_probing(self, pattern: _Pattern, rival: float) -> bool:
        return self._prospect(pattern, rival, _LOOKAHEAD) > max(self.merit(pattern), rival)

    def _prospect(self, pattern: _Pattern, rival: float, depth: int) -> float:
        settled = max(self.merit(pattern), rival)
        if not depth or _UNASKED not in pattern:
            return settled
        outcomes = self._outcomes(pattern, self.most_telling(pattern))
        return max(settled, sum(p * self._prospect(then, rival, depth - 1) for p, then in outcomes) - PROBE_COST)


_panel = lru_cache(256)(_Panel)
