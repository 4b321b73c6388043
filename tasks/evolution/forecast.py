"""The calls that evolving a seed is expected to take."""

from collections.abc import Sequence
from math import log
from types import MappingProxyType

from ...schemas.config import Config
from ...schemas.items import Item
from ..forecasting import Forecast, Lengths, forecast_evaluation, text_tokens, working_tokens
from ..operators.written import WRITTEN
from ..prompting import posed, prompt
from ..solving import solver_messages
from .briefing import generation_prompt
from .panels import panel_size, scoring_basis

_REVIEWED = 0.95
_VERIFIED = 0.75
_PROBES = 2.3
_FULLY_REASKED = 12
"""The author solves all candidates of about this many seeds blind, and a falling share of the rest."""
_SENTENCE = 30


def forecast_evolution(
    config: Config, sample: Sequence[Item], seeds: int, lengths: Lengths = MappingProxyType({})
) -> Forecast:
    """For `seeds` seeds like those in `sample`."""
    helped = panel_size(config) / len(config.scored) if scoring_basis(config) == "rotated" else 0
    forecast = forecast_evaluation(config, sample, round((2 - helped) * seeds), lengths)
    evolution, judges = config.evolution, config.roles.judges
    author = [config.roles.generator or judges[0]]
    written = [name for name in evolution.operators if name in WRITTEN]
    each = seeds / max(1, len(sample))
    candidates = each * evolution.rounds * evolution.candidates
    generated = candidates * len(written) / len(evolution.operators)
    reasked = min(1, _FULLY_REASKED * (1 + log(max(1, seeds / _FULLY_REASKED))) / max(1, seeds))
    for item in sample:
        working, solve = working_tokens(item), solver_messages(item, config.solver)
        ability = "word " * _SENTENCE
        forecast.expect(author, "ability", each, prompt("ability", item=item), _SENTENCE)
        if author[0] not in config.scored and any(WRITTEN[name].prefilter for name in written):
            forecast.expect(author, "score", each, solve, working)
        draft = text_tokens(posed(item)) + working + _SENTENCE
        for round_ in range(evolution.rounds if written else 0):
            shown = [item] * (evolution.demonstrations if round_ else 0)
            messages = generation_prompt(config, written[0], item, ability, shown)
            forecast.expect(author, "generate", generated / evolution.rounds, messages, draft)
        review = prompt("review", item=item, seed=item, ability=ability)
        forecast.expect(judges, "review", candidates * _REVIEWED, review, working + _SENTENCE)
        probes = panel_size(config) if evolution.published_method else min(_PROBES, panel_size(config))
        forecast.expect(config.pool, "probe", candidates * _VERIFIED * probes, solve, working)
        for seed in (item, None):  # The evolved item is shown with its seed, and the seed alone.
            alignment = prompt("alignment", item=item, seed=seed, ability=ability)
            forecast.expect(judges, "alignment", each, alignment, 2 * _SENTENCE)
        if not evolution.published_method:
            # Round n gives a new leader more often than one time in n, since it writes from harder examples.
            leaders = evolution.demonstrations * sum((index + 1) ** -0.5 for index in range(evolution.rounds))
            panels = each * leaders * len(judges)
            check = prompt("key_check", item=item, first=item.answer, second=item.answer, steps=True)
            forecast.expect(judges, "probe", panels, solve, working)
            forecast.expect(judges, "key_check", panels, check, working + _SENTENCE)
            blind = reasked * generated * _REVIEWED + (1 - reasked) * panels / len(judges)
            forecast.expect(author, "probe", blind if written else 0, solve, working)
    return forecast
