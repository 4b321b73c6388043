"""The calls that robustness and exposure add to an evaluation."""

from collections.abc import Mapping, Sequence
from random import Random

from ...schemas.items import Item
from ...schemas.kinds import kind_of
from ...scoring.overlap import openings
from ..evolution.generator_prompts import generation_prompt
from ..forecasting import CostEstimate, forecast_evaluation, text_tokens, working_tokens
from ..prompting import posed, prompt
from . import exposure, variants
from .robustness import wordings_of
from .variants import WRITTEN, plans_for


def add_portfolio(
    forecast: CostEstimate, sample: Sequence[Item], count: int, samples: int, wanted: Mapping[str, bool]
) -> None:
    """For `count` items like those in `sample`, if no variant is rejected and none is much longer than its item."""
    config, scale = forecast.config, count / len(sample)
    plans = [plan for item in sample for plan in plans_for(item, config, wanted, lambda *labels: Random(str(labels)))]
    asked = [item for _, item, _ in plans]
    if wanted["robustness"]:
        asked += [item for item in sample if not kind_of(item).tests_conduct] * len(wordings_of(config))
    forecast.include(forecast_evaluation(config, asked, len(asked) * scale * samples, forecast.lengths, batched=False))
    for _, item, operator in plans:
        if operator:
            _add_rewording(forecast, item, operator, scale)
    for opening, _ in filter(None, openings(list(map(exposure.own_text, sample))) if wanted["exposure"] else ()):
        for model in config.scored:
            messages = exposure.recital_messages(opening, config.models[model].system)
            forecast.expect([model], exposure.DRAW, scale, messages, 2 * text_tokens(opening))


def _add_rewording(forecast: CostEstimate, item: Item, operator: str, times: float) -> None:
    config, working = forecast.config, working_tokens(item)
    assert config.roles.generator
    writing = generation_prompt(config, WRITTEN[operator], item, None, [])
    forecast.expect([config.roles.generator], variants.DRAW, times, writing, text_tokens(posed(item)) + working)
    for judge in config.roles.judges:
        forecast.expect([judge], "review", times, prompt("review", item=item, seed=item, ability=None), working)
