"""The calls that evolving a seed is expected to take."""

from collections.abc import Sequence
from statistics import fmean
from types import MappingProxyType

from ...schemas.config import Config
from ...schemas.items import Item
from ...schemas.kinds import kind_of
from ...scoring.grading import has_formula
from ..forecasting import Forecast, Lengths, forecast_evaluation, text_tokens, working_tokens
from ..operators import FAMILY, OPERATORS, Dialled, Written
from ..prompting import posed, prompt
from ..solving import solver_messages
from .briefing import family_prompt, generation_prompt
from .climb import FIRST_LEVELS
from .history import Try
from .panels import audited_share, panel_size, scoring_basis

# A climb's length depends on the models, so these are round guesses.
_GOES_ON = 0.75
"""The chance that a round of rewrites is followed by another."""
_FAMILIES = 1.5
_PROGRAM = 1500
_SENTENCE = 30


def forecast_evolution(
    config: Config, sample: Sequence[Item], seeds: int, lengths: Lengths = MappingProxyType({})
) -> Forecast:
    """For `seeds` seeds like those in `sample`."""
    evolution, judges = config.evolution, config.roles.judges
    helped = panel_size(config) / len(config.scored) if scoring_basis(config) == "rotated" else 0
    forecast = forecast_evaluation(
        config, sample, round((1 + (1 - helped) * evolution.items_per_seed) * seeds), lengths
    )
    author, each = [config.roles.generator or judges[0]], seeds / max(1, len(sample))
    audited = 1 if evolution.published_method else fmean(map(audited_share, range(max(1, seeds))))
    rewriters = [name for name in evolution.operators if not isinstance(OPERATORS[name], Dialled)]
    ability = "word " * _SENTENCE
    for item in sample:
        forecast.expect(author, "ability", each, prompt("ability", item=item), _SENTENCE)
        for seed, count in ((item, evolution.items_per_seed), (None, 1)):  # A new item is shown with its seed.
            alignment = prompt("alignment", item=item, seed=seed, ability=ability)
            forecast.expect(judges, "alignment", each * audited * count, alignment, 2 * _SENTENCE)
        computable = kind_of(item).is_number or has_formula(item) or evolution.operators == [FAMILY]
        # An ability is inferred before any family is written, so earlier calls show whether there will be any.
        writes_none = (author[0], "generate") in lengths and not any(draw == "blind_solver" for _, draw in lengths)
        if FAMILY in evolution.operators and computable and not writes_none:
            writing = family_prompt(config, item, ability)
            forecast.expect(author, "generate", each * _FAMILIES, writing, _PROGRAM)
            forecast.expect(judges, "blind_solver", each * _FAMILIES, writing * 3, _PROGRAM / 2)
            _expect_dial(forecast, item, each, ability)
        elif rewriters:
            _expect_rewrites(forecast, item, each, ability, rewriters, audited)
        else:
            _expect_dial(forecast, item, each, ability)
    return forecast


def _expect_dial(forecast: Forecast, item: Item, seeds: float, ability: str) -> None:
    """One probe of each level, and all the draws at two. Questions and replies grow with the level."""
    config, growth = forecast.config, FIRST_LEVELS[1]
    solve = solver_messages(item, config.solver) * growth
    probes = len(FIRST_LEVELS) + 2 * config.evolution.draws
    forecast.expect(config.pool, "probe", seeds * probes, solve, growth * working_tokens(item))
    read = [*solve, *prompt("read", item=item, seed=item, ability=ability)]
    forecast.expect(config.roles.judges, "read", seeds * config.evolution.items_per_seed, read, 2 * _SENTENCE)


def _expect_rewrites(
    forecast: Forecast, item: Item, seeds: float, ability: str, operators: Sequence[str], audited: float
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
        messages = generation_prompt(config, written[0], item, ability, shown if rounds > 1 else [])
        forecast.expect(author, "generate", generated, messages, text_tokens(posed(item)) + working + _SENTENCE)
    judged = min(candidates, seeds * 1.5 * evolution.items_per_seed)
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
