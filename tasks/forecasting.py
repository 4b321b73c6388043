"""The calls and cost to expect, worked out without calling anything."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..llm.prices import estimate_tokens, rates_of
from ..schemas.calls import Message, Spend
from ..schemas.config import Config
from ..schemas.items import Item
from ..schemas.kinds import kind_of
from ..warehouse.store import Warehouse
from .solving import solver_messages

Lengths = Mapping[tuple[str, str], float]
"""The mean tokens of a reply, by model and kind of draw."""

_LEAST_REASONING = 60
_ANSWER_LINE = 10


def past_lengths(warehouse: Warehouse) -> Lengths:
    rows = warehouse.query(
        "SELECT model, split_part(draw, ':', 1) AS draw, avg(output_tokens) AS tokens FROM calls "
        "WHERE finish NOT IN ('error', 'no_reply') AND output_tokens IS NOT NULL GROUP BY ALL"
    )
    return {(row["model"], row["draw"]): row["tokens"] for row in rows}


def text_tokens(text: str | None) -> int:
    return estimate_tokens([{"content": text}])


def working_tokens(item: Item) -> float:
    """The guess at a reply's length until one has been seen: as long as the item's own solution."""
    return max(_LEAST_REASONING, text_tokens(item.solution)) + _ANSWER_LINE


@dataclass
class Forecast:
    config: Config
    lengths: Lengths
    calls: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    input_tokens: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    output_tokens: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    guessed: bool = False
    """Whether some replies' lengths are guesses, for want of earlier calls."""

    def expect(self, models: Sequence[str], draw: str, calls: float, messages: Sequence[Message], reply: float) -> None:
        """Add `calls` calls, shared evenly among `models`."""
        for model in models if calls else ():
            share = calls / len(models)
            self.guessed |= (model, draw) not in self.lengths
            self.calls[model] += share
            self.input_tokens[model] += share * estimate_tokens(messages)
            self.output_tokens[model] += share * self.lengths.get((model, draw), reply)

    def usd(self, model: str) -> float | None:
        rates = rates_of(self.config.models[model])
        return rates.cost(self.input_tokens[model], self.output_tokens[model]) if rates else None

    @property
    def total(self) -> Spend:
        return Spend(
            calls=round(sum(self.calls.values())),
            tokens=round(sum(self.input_tokens.values()) + sum(self.output_tokens.values())),
            usd=sum(self.usd(model) or 0 for model in self.calls),
            unpriced=round(sum(calls for model, calls in self.calls.items() if self.usd(model) is None)),
        )


def forecast_evaluation(config: Config, sample: Sequence[Item], calls: int, lengths: Lengths) -> Forecast:
    """For `calls` answers by each model to items like those in `sample`."""
    forecast = Forecast(config, lengths)
    for item in sample:
        each = calls / len(sample)
        for model in config.scored:
            messages = solver_messages(item, config.solver, system=config.models[model].system)
            forecast.expect([model], "score", each, messages, working_tokens(item))
            if item.rubric or kind_of(item).tests_conduct:
                graded = [*messages, {"content": item.rubric}, {"content": "word " * round(working_tokens(item))}]
                draw = "grade" if item.rubric else "conduct"
                forecast.expect(config.roles.judges[:1], draw, each, graded, _LEAST_REASONING)
    return forecast
