"""The calls that evolving a seed is expected to take."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from ...schemas.config import Config
from ...schemas.items import Item
from ...schemas.kinds import kind_of
from ...scoring.grading import has_formula
from ...scoring.intervals import Floats
from ..forecasting import EXPECTED, CostEstimate, filler, forecast_evaluation, text_tokens, working_tokens
from ..operators import FAMILY, OPERATORS, Dialled, SolutionFirst, Written
from ..past_calls import Lengths
from ..prompting import posed, prompt
from ..solving import solver_messages
from .climb import FIRST_LEVELS
from .generator_prompts import family_prompt, generation_prompt
from .history import Try
from .panels import audited_share, panel_size, scoring_basis
from .pilot import Pilot

# A climb's length depends on the models, so these are round guesses, low, expected and high.
_GOES_ON = np.array([0.2, 0.75, 1])
"""The chance that a round of rewrites is followed by another."""
_WITH_FAMILY, _WITHOUT_FAMILY = np.array([0, 0.8, 1]), np.array([1, 0.2, 0.3])
"""Of the seeds whose key could be computed. The generator decides, and a failed family is followed by rewrites."""
_FAMILIES = np.array([1, 1.5, 2])
_SEARCHES = np.array([0.5, 1, 2])
_SOLUTION_ROUNDS = 2.5
_PROGRAM = 1500
_SENTENCE = 30


def forecast_evolution(
    config: Config, sample: Sequence[Item], seeds: int, lengths: Lengths, pilot: Pilot | None = None
) -> CostEstimate:
    """For `seeds` seeds like those in `sample`."""
    guess = _guess(config, sample, seeds, lengths)
    if not pilot:
        return guess
    basis = f"It scales up the {pilot.seeds:,} seeds of run {pilot.run_id}."
    forecast, small = CostEstimate(config, lengths, basis=basis), _guess(config, sample, pilot.seeds, lengths)
    # The first seeds are all audited and later ones are not, so some draws grow more slowly than the seeds.
    growth = dict.fromkeys((row.draw for row in pilot.calls), seeds / pilot.seeds)
    for draw in growth.keys() & {line.draw for line in small.lines} & {"alignment", "review"}:
        growth[draw] = guess.amounts(draw=draw)[0, EXPECTED] / small.amounts(draw=draw)[0, EXPECTED]
    for row in pilot.calls:
        forecast.repeat(row, growth[row.draw] * pilot.spread)
    return forecast


def may_get_family(config: Config, seed: Item) -> bool:
    """As far as the form of its key tells."""
    operators, closed = config.evolution.operators, not kind_of(seed).tests_conduct and not seed.rubric
    return FAMILY in operators and closed and (kind_of(seed).is_number or has_formula(seed) or operators == [FAMILY])


def _guess(config: Config, sample: Sequence[Item], seeds: int, lengths: Lengths) -> CostEstimate:
    evolution, judges = config.evolution, config.roles.judges
    helped = panel_size(config) / len(config.scored) if scoring_basis(config) == "rotated" else 0
    forecast = forecast_evaluation(config, sample, (1 + (1 - helped) * evolution.items_per_seed) * seeds, lengths)
    forecast.basis = "The length of each climb is guessed. A pilot (`evolve --limit 20`) measures it."
    author, each = [config.roles.generator or judges[0]], np.ones(3) * seeds / max(1, len(sample))
    audited = 1 if evolution.published_method else fmean(map(audited_share, range(max(1, seeds))))
    rewriters = [name for name in evolution.operators if not isinstance(OPERATORS[name], Dialled | SolutionFirst)]
    ability = filler(_SENTENCE)
    for item in sample:
        forecast.expect(author, "ability", each, prompt("ability", item=item), _SENTENCE)
        for seed, count in ((item, evolution.items_per_seed), (None, 1)):  # A new item is shown with its seed.
            alignment = prompt("alignment", item=item, seed=seed, ability=ability)
            forecast.expect(judges, "alignment", each * audited * count, alignment, 2 * _SENTENCE, batched=True)
        if kind_of(item).executed:
            _expect_solutions(forecast, item, each, ability)
            continue
        rest = each
        if may_get_family(config, item):
            families, rest = (each * _WITH_FAMILY, each * _WITHOUT_FAMILY) if rewriters else (each, 0 * each)
            writing = family_prompt(config, item, ability)
            forecast.expect(author, "generate", families * _FAMILIES, writing, _PROGRAM)
            forecast.expect(judges, "blind_solver", families * _FAMILIES, writing * 3, _PROGRAM / 2, rough=True)
            _expect_dial(forecast, item, families, ability)
        if rewriters:
            _expect_rewrites(forecast, item, rest, ability, rewriters, audited)
        else:
            _expect_dial(forecast, item, rest, ability)
    return forecast


def _expect_solutions(forecast: CostEstimate, item: Item, seeds: Floats, ability: str) -> None:
    config, judges = forecast.config, forecast.config.roles.judges
    candidates = seeds * config.evolution.candidates * min(config.evolution.rounds, _SOLUTION_ROUNDS)
    solve = solver_messages(item, config.solver) * 2
    forecast.expect([config.roles.generator or judges[0]], "generate", candidates * _FAMILIES, solve * 3, _PROGRAM)
    forecast.expect(judges, "second_solution", candidates * _FAMILIES, solve, _PROGRAM / 2, rough=True)
    forecast.expect(config.pool, "probe", candidates * min(2, panel_size(config)), solve, _PROGRAM / 2)
    forecast.expect(judges, "read", seeds, prompt("read", item=item, seed=item, ability=ability), 2 * _SENTENCE)


def _expect_dial(forecast: CostEstimate, item: Item, seeds: Floats, ability: str) -> None:
    """One probe of each level, and all the draws at two. Questions and replies grow with the level."""
    config, growth = forecast.config, FIRST_LEVELS[1]
    solve = solver_messages(item, config.solver) * growth
    probes = _SEARCHES * (len(FIRST_LEVELS) + 2 * config.evolution.draws)
    forecast.expect(config.pool, "probe", seeds * probes, solve, growth * working_tokens(item))
    read = [*solve, *prompt("read", item=item, seed=item, ability=ability)]
    forecast.expect(config.roles.judges, "read", seeds * config.evolution.items_per_seed, read, 2 * _SENTENCE)


def _expect_rewrites(
    forecast: CostEstimate, item: Item, seeds: Floats, ability: str, operators: Sequence[str], audited: float
) -> None:
    config, evolution, judges = forecast.config, forecast.config.evolution, forecast.config.roles.judges
    author = [config.roles.generator or judges[0]]
    written = [operator for name in operators if isinstance(operator := OPERATORS[name], Written)]
    working, solve, published = working_tokens(item), solver_messages(item, config.solver), evolution.published_method
    rounds = evolution.rounds if published else sum(_GOES_ON**done for done in range(evolution.rounds))
    candidates = seeds * rounds * evolution.candidates
    generated = candidates * len(written) / len(operators)
    if author[0] not in config.scored and any(operator.prefilter for operator in written):
        forecast.expect(author, "score", seeds, solve, working)
    if written:
        shown = [Try("An earlier item", "solved", item=item, reply=item.solution)] * evolution.demonstrations
        messages = generation_prompt(config, written[0], item, ability, shown if evolution.rounds > 1 else [])
        forecast.expect(author, "generate", generated, messages, text_tokens(posed(item)) + working + _SENTENCE)
    judged = np.minimum(candidates, seeds * 1.5 * evolution.items_per_seed)
    review = prompt("review", item=item, seed=item, ability=ability)
    forecast.expect(judges, "review", audited * candidates + (1 - audited) * judged, review, working + _SENTENCE)
    probes = panel_size(config) if published else min(2, panel_size(config))
    forecast.expect(config.pool, "probe", candidates * probes, solve, working)
    if not published:
        panels = seeds * evolution.items_per_seed * len(judges)
        check = prompt("key_check", item=item, first=item.answer, second=item.answer, steps=True)
        forecast.expect(judges, "probe", panels, solve, working)
        forecast.expect(judges, "key_check", panels, check, working + _SENTENCE)
        forecast.expect(author, "probe", audited * generated + (1 - audited) * seeds * bool(written), solve, working)
