"""The calls that robustness and exposure add to an evaluation."""

from collections.abc import Mapping, Sequence
from random import Random

from ...schemas.items import Item
from ...scoring.overlap import openings
from ..forecasting import Forecast, forecast_evaluation, text_tokens
from .exposure import DRAW, own_text, recital_messages
from .robustness import variants_of, wordings_of


def add_portfolio(
    forecast: Forecast, sample: Sequence[Item], count: int, samples: int, wanted: Mapping[str, bool]
) -> None:
    """For `count` items like those in `sample`. A reworded prompt is taken to be as long as the usual one."""
    config, scale = forecast.config, count / len(sample)
    asked: list[Item] = [
        variant for item in sample for variant in variants_of(item, config, wanted, lambda *labels: Random(str(labels)))
    ]
    if wanted["robustness"]:
        asked += [item for item in sample if item.kind != "behaviour"] * len(wordings_of(config))
    more = forecast_evaluation(config, asked, round(len(asked) * scale * samples), forecast.lengths)
    for model in more.calls:
        forecast.calls[model] += more.calls[model]
        forecast.input_tokens[model] += more.input_tokens[model]
        forecast.output_tokens[model] += more.output_tokens[model]
    for opening, _ in filter(None, openings([own_text(item) for item in sample]) if wanted["exposure"] else ()):
        for model in config.scored:
            messages = recital_messages(opening, config.models[model].system)
            forecast.expect([model], DRAW, scale, messages, 2 * text_tokens(opening))
