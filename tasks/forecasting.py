"""The calls and cost to expect, worked out without calling anything."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ..llm.prices import BATCH, estimate_tokens, listing_of, rates_of
from ..llm.routes import route_of
from ..schemas.calls import Message, Spend
from ..schemas.config import Config
from ..schemas.items import Item
from ..schemas.kinds import kind_of
from ..scoring.intervals import Floats
from .past_calls import Lengths, PastCalls
from .solving import solver_messages

LOW, EXPECTED, HIGH = range(3)
"""The cases of a forecast. An amount that is uncertain is an array of three."""

SAMPLE = 200
"""Items enough to stand for a file."""

_LEAST_REASONING = 60
_ANSWER_LINE = 10
# Round guesses, for replies that have not been measured.
_GUESS_SPREAD = np.array([0.5, 1, 2])
_THINKING = np.array([200, 1000, 3000])
_BATCHED_STAGES = ("baseline", "measure")


def text_tokens(text: str | None) -> int:
    return estimate_tokens([{"content": text}])


def working_tokens(item: Item) -> float:
    """The guess at a reply's length until one has been seen: as long as the item's own solution."""
    return max(_LEAST_REASONING, text_tokens(item.solution)) + _ANSWER_LINE


def filler(tokens: float) -> str:
    """Placeholder text in a prompt, for a text that a model has yet to write."""
    return "text" * round(tokens)


class Line(NamedTuple):
    model: str
    draw: str
    batched: bool


@dataclass
class CostEstimate:
    config: Config
    lengths: Lengths
    lines: dict[Line, Floats] = field(default_factory=dict)
    """Rows of calls, tokens in and tokens out, with a column for each case."""
    guessed: set[str] = field(default_factory=set)
    """The models that have replies whose lengths were not measured."""
    basis: str | None = None
    """A sentence on where the number of calls comes from, if it is not simply counted."""

    def expect(
        self,
        models: Sequence[str],
        draw: str,
        calls: float | Floats,
        messages: Sequence[Message],
        reply: float,
        *,
        batched: bool = False,
        rough: bool = False,
    ) -> None:
        """Add `calls` calls, shared evenly among `models`. A measured length replaces that of a `rough` prompt."""
        for model in models if np.any(calls) else ():
            measured, share = self.lengths.get((model, draw)), np.ones(3) * calls / len(models)
            if not measured:
                self.guessed.add(model)
            prompt = measured.input if measured and rough else estimate_tokens(messages)
            output = measured.output if measured else self._guess(model, reply)
            self._add(Line(model, draw, batched), np.array([share, share * prompt, share * output]))

    def repeat(self, past: PastCalls, times: float | Floats, *, batched: bool = False) -> None:
        """Add calls like these."""
        line = Line(past.model, past.draw, batched or past.stage in _BATCHED_STAGES)
        self._add(line, np.outer([past.calls, past.input, past.output], np.ones(3) * times))

    def include(self, other: "CostEstimate", times: float | Floats = 1) -> None:
        for line, amounts in other.lines.items():
            self._add(line, amounts * times)
        self.guessed |= other.guessed

    def _add(self, line: Line, amounts: Floats) -> None:
        self.lines[line] = self.lines.get(line, 0) + amounts

    def _guess(self, model: str, reply: float) -> Floats:
        spec = self.config.models[model]
        listing = listing_of(spec)
        if seen := [length for (name, _), length in self.lengths.items() if name == model]:
            thinking = fmean(length.reasoning for length in seen) * _GUESS_SPREAD
            thinking[HIGH] = max(thinking[HIGH], *(length.output for length in seen))  # Some hide their thinking.
        elif listing or route_of(spec) == "local":
            thinking = _THINKING * bool(listing.get("supports_reasoning"))
        else:
            thinking = _THINKING * [0, 0, 1]
        return np.minimum(reply * _GUESS_SPREAD + thinking, 4 * spec.max_tokens if spec.max_tokens else np.inf)

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(line.model for line in self.lines))

    def amounts(self, *, model: str | None = None, draw: str | None = None) -> Floats:
        """The sum of the lines of this model or draw."""
        lines = [line for line in self.lines if model in (None, line.model) and draw in (None, line.draw)]
        return sum((self.lines[line] for line in lines), np.zeros((3, 3)))

    def spend(self, case: int = EXPECTED, model: str | None = None) -> Spend:
        usd = unpriced = 0.0
        for line in (line for line in self.lines if model in (None, line.model)):
            spec, (calls, prompt, output) = self.config.models[line.model], self.lines[line][:, case].tolist()
            rates = rates_of(spec, BATCH if line.batched and spec.batch is True else None)
            usd += rates.cost(prompt, output) if rates else 0
            unpriced += 0 if rates else calls
        calls, prompt, output = self.amounts(model=model)[:, case].tolist()
        return Spend(round(calls), round(prompt + output), usd, round(unpriced))


def forecast_evaluation(
    config: Config,
    sample: Sequence[Item],
    calls: float | Floats,
    lengths: Lengths,
    *,
    batched: bool = True,
) -> CostEstimate:
    """For `calls` answers by each model to items like those in `sample`."""
    forecast = CostEstimate(config, lengths)
    judges = [judge for judge in config.roles.judges if judge not in config.scored][:1] or config.roles.judges
    for item in sample:
        each = calls / len(sample)
        for model in config.scored:
            messages = solver_messages(item, config.solver, system=config.models[model].system)
            forecast.expect([model], "score", each, messages, working_tokens(item), batched=batched)
            if item.rubric or kind_of(item).tests_conduct:
                graded = [*messages, {"content": item.rubric}, {"content": filler(working_tokens(item))}]
                ruling = "grade" if item.rubric else "conduct"
                forecast.expect(judges, ruling, each, graded, _LEAST_REASONING, batched=batched, rough=True)
    return forecast
