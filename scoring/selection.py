"""Which of a seed's candidates to probe next, and which is best.

A few right-or-wrong answers say little, so each candidate is read through the two-parameter item response model
(Birnbaum 1968): its answers update a prior over how hard and how discriminating it is, and its merit is the worth
expected under that posterior. Candidates probed unequally are then on one scale, and luck is shrunk towards the prior.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import exp, log
from statistics import fmean, pstdev
from zlib import crc32

Answers = Mapping[str, bool | None]
"""Model to correct. None: asked, but the response was not `ok`. Absent: not asked."""
Results = Mapping[str, Answers]
"""Candidate id to its answers."""

SEPARATION_WEIGHT = 1.05
UNEVENNESS_WEIGHT = 0.5
PROBE_COST = 0.007
"""The gain in the winner's expected merit that a probe must promise."""

_SLOPES = (0.6, 1.4)
_DIFFICULTIES = tuple(step * 0.75 for step in range(-6, 7))
_DIFFICULTY_SPREAD = 2.0
# Averaging over items this varied flattens a model's curve, so the logit of its accuracy understates its ability.
_FLATTENING = 1.5
_LOOKAHEAD = 2
_NEARLY = 0.8

_Pattern = tuple[int, ...]
_UNASKED, _RIGHT, _WRONG, _LOST = range(4)


def published_loss(answers: Answers) -> float:
    """ArenaBencher's mean 0/1 loss (arXiv 2510.08569) over the models asked. A lost response counts as no loss."""
    return sum(correct is False for correct in answers.values()) / len(answers) if answers else 0.0


def merit(answers: Answers, panel: Sequence[str], strength: Mapping[str, float]) -> float:
    """A candidate's expected difficulty and separation, less the unevenness of its drops. Higher is better.

    Answers from outside `panel` are ignored. Lost responses score no better than right ones, or than none at all.
    """
    models = sorted(set(panel))
    return _panel_of(models, strength).merit(_pattern(answers, models))


def next_probes(results: Results, panel: Sequence[str], strength: Mapping[str, float]) -> list[tuple[str, str]]:
    """The (candidate, model) probes worth buying now, at most one a candidate. Empty once the winner is settled.

    Every candidate needs an entry in `results`, empty if it is unprobed, and gets at least one probe. It gets more
    while they may change the winner by enough to repay their cost (the knowledge gradient of Frazier et al. 2008).
    """
    models = sorted(set(panel))
    if not models:
        return []
    reader = _panel_of(models, strength)
    patterns = {candidate: _pattern(results[candidate], models) for candidate in sorted(results)}
    wanted = [candidate for candidate, pattern in patterns.items() if not any(pattern)]
    if not wanted and len(patterns) > 1:
        second, first = sorted(map(reader.merit, patterns.values()))[-2:]
        wanted = [
            candidate
            for candidate, pattern in patterns.items()
            if reader.worth_probing(pattern, rival=second if reader.merit(pattern) == first else first)
        ]
    probes = []
    for candidate in wanted:
        # Always asking the same model first would pick out that model's own blind spots.
        telling = reader.most_telling(patterns[candidate])
        probes.append((candidate, models[telling[crc32(candidate.encode()) % len(telling)]]))
    return probes


def _pattern(answers: Answers, models: Sequence[str]) -> _Pattern:
    codes = {True: _RIGHT, False: _WRONG, None: _LOST}
    return tuple(codes[answers[model]] if model in answers else _UNASKED for model in models)


def _sigmoid(logit: float) -> float:
    return 1 / (1 + exp(-logit))


def _worth(slope: float, difficulty: float, abilities: Sequence[float]) -> float:
    """What an item of known parameters is worth, as met by a weak, a middling and a strong model."""
    weak, _, strong = chances = [_sigmoid(slope * ability - difficulty) for ability in abilities]
    drops = [_sigmoid(ability / _FLATTENING) - chance for ability, chance in zip(abilities, chances, strict=True)]
    unevenness = fmean(abs(drop - fmean(drops)) for drop in drops)
    return 1 - strong + SEPARATION_WEIGHT * (strong - weak) - UNEVENNESS_WEIGHT * unevenness


class _Panel:
    """The item response model for one panel, remembering each pattern of answers that it has read."""

    def __init__(self, accuracies: tuple[float, ...]) -> None:
        bounded = (min(max(accuracy, 0.03), 0.97) for accuracy in accuracies)
        abilities = [_FLATTENING * log(accuracy / (1 - accuracy)) for accuracy in bounded]
        # The release is met by other models than these, so even a panel of equals stands for a range.
        centre, spread = fmean(abilities or [0]), max(pstdev(abilities or [0]), 1.0)
        grid = [(slope, difficulty) for slope in _SLOPES for difficulty in _DIFFICULTIES]
        self._prior = [exp(-((difficulty / _DIFFICULTY_SPREAD) ** 2) / 2) for _, difficulty in grid]
        self._right = [[_sigmoid(slope * ability - difficulty) for slope, difficulty in grid] for ability in abilities]
        self._worth = [_worth(*point, (centre - spread, centre, centre + spread)) for point in grid]
        self.merit = lru_cache(4096)(self._merit)
        self.most_telling = lru_cache(4096)(self._most_telling)
        self._outcomes = lru_cache(4096)(self._branch)

    def worth_probing(self, pattern: _Pattern, rival: float) -> bool:
        return self._prospect(pattern, rival, _LOOKAHEAD) > max(self.merit(pattern), rival)

    def _prospect(self, pattern: _Pattern, rival: float, depth: int) -> float:
        """The winner's expected merit, less the probes' cost, if up to `depth` more go to this candidate."""
        settled = max(self.merit(pattern), rival)
        if not depth or _UNASKED not in pattern:
            return settled
        outcomes = self._outcomes(pattern, self.most_telling(pattern)[0])
        return max(settled, sum(p * self._prospect(then, rival, depth - 1) for p, then in outcomes) - PROBE_COST)

    def _most_telling(self, pattern: _Pattern) -> list[int]:
        """The unasked model whose answer would move the merit most, then those nearly as good."""
        now = self.merit(pattern)
        movement = {
            model: sum(chance * (self.merit(then) - now) ** 2 for chance, then in self._outcomes(pattern, model))
            for model, code in enumerate(pattern)
            if code == _UNASKED
        }
        ranked = sorted(movement, key=lambda model: -movement[model])
        return [model for model in ranked if movement[model] >= _NEARLY * movement[ranked[0]]]

    def _branch(self, pattern: _Pattern, model: int) -> list[tuple[float, _Pattern]]:
        right = self._expected(self._right[model], pattern)
        before, after = pattern[:model], pattern[model + 1 :]
        return [(right, (*before, _RIGHT, *after)), (1 - right, (*before, _WRONG, *after))]

    def _merit(self, pattern: _Pattern) -> float:
        if _LOST in pattern:
            readings = (tuple(guess if code == _LOST else code for code in pattern) for guess in (_RIGHT, _UNASKED))
            return min(map(self.merit, readings))
        return self._expected(self._worth, pattern)

    def _expected(self, values: Sequence[float], pattern: _Pattern) -> float:
        weights = self._prior
        for code, right in zip(pattern, self._right, strict=True):
            if code in (_RIGHT, _WRONG):
                weights = [w * (p if code == _RIGHT else 1 - p) for w, p in zip(weights, right, strict=True)]
        return sum(w * value for w, value in zip(weights, values, strict=True)) / sum(weights)


_cached_panel = lru_cache(256)(_Panel)


def _panel_of(models: Sequence[str], strength: Mapping[str, float]) -> _Panel:
    known = {model: strength[model] for model in models if 0 <= strength.get(model, -1) <= 1}
    usual = fmean(known.values()) if known else 0.5
    return _cached_panel(tuple(known.get(model, usual) for model in models))
