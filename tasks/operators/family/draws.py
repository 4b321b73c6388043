"""Running a family or a blind solver in the sandbox, and the checks that only count its draws."""

import ast
import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from ....schemas.items import Item
from ....scoring.grading import format_number, parse_number, symbolic
from ....scoring.sandbox import drive_program
from .driver import leaves

LONGEST_QUESTION = 12_000

_BLOCK = re.compile(r"^[ \t]*```[ \t]*(?:python3?|py)?[ \t]*\r?\n(.*?)^[ \t]*```", re.DOTALL | re.MULTILINE | re.I)
_EXACT_NUMBER = re.compile(r"-?\$?(?:\d+|\d{1,3}(?:,\d{3})+)(?:\.\d+|/\d+)?")
_TOKEN = re.compile(r"\d+(?:[-./]\d+)*|[^\W\d]+")
_MOST_COMMON_KEY = 0.3
_SECONDS_A_DRAW = 1.5
_SECONDS_FOR_MORE = 5


class CannotRun(Exception):
    """The program failed, or passed a limit."""


class Draw(BaseModel):
    params: dict[str, Any]
    question: str = Field(min_length=5, max_length=LONGEST_QUESTION)
    key: str = Field(min_length=1, max_length=200)
    steps: list[str]
    """The instructions that ran to word the question."""

    @property
    def shown_params(self) -> str:
        return json.dumps(self.params, ensure_ascii=False)

    def item(self, seed: Item) -> Item:
        aliases = None
        with suppress(ValueError):
            if (day := date.fromisoformat(self.key)).isoformat() == self.key:
                aliases = [f"{day:%B} {day.day}, {day.year}", f"{day.day} {day:%B} {day.year}"]
        number = _number(self.key)
        return Item(
            id=seed.id,
            question=self.question,
            answer=self.key if number is None else number,
            kind="text" if number is None else "numeric",
            context=seed.context,
            aliases=aliases,
        )


class Draws(BaseModel):
    """A family's draws at one level."""

    draws: list[Draw] = Field(min_length=1)
    same_as_lower: bool
    """Whether half the level gives the very same draws."""
    unstated: str | None
    """A parameter that changes the key but not the question."""

    def degeneracy(self) -> str | None:
        """Why this level makes a poor test, if it does."""
        keys = [draw.key for draw in self.draws]
        key, count = Counter(keys).most_common(1)[0]
        if count > _MOST_COMMON_KEY * len(keys):
            return f"the answer hardly varies: it is {key} in {count} of {len(keys)} draws"
        # A small number is often in a text by chance, so the keys of other draws set the baseline.
        words = [set(_TOKEN.findall(re.sub(r"(?<=\d),(?=\d{3})", "", draw.question))) for draw in self.draws]
        own, chance = (sum(map(set.__contains__, words, shifted)) for shifted in (keys, [*keys[1:], keys[0]]))
        return "the answer stands in the question" if own - chance > len(keys) / 2 else None

    def ambiguity(self) -> str | None:
        """How one question can have two keys, if it can."""
        if self.unstated:
            return f"the parameter {self.unstated!r} changes the answer, but the question does not state it"
        first: dict[str, str] = {}
        for draw in self.draws:
            if not same_key(key := first.setdefault(draw.question, draw.key), draw.key):
                return f"one question has the answers {key} and {draw.key}:\n{draw.question}"
        return None


class Answer(BaseModel):
    """A blind solver's result for one draw."""

    key: str | None = None
    error: str | None = None


def program_in(reply: str) -> str | None:
    """The last block of code that defines `solve`."""
    return next((block for block in reversed(_BLOCK.findall(reply)) if "def solve" in block), None)


def draw_level(program: str, level: int, seed: str, least: int, most: int | None = None) -> Draws:
    """At least `least` draws, and up to `most` if they are quick. The nth draw depends only on the level and seed."""
    arguments = (level, f"{seed}:{level}", least, most or least, _SECONDS_FOR_MORE)
    return _run(Draws, program, "draws", *arguments, seconds=2 * _SECONDS_FOR_MORE + _SECONDS_A_DRAW * least)


def solve_draws(program: str, draws: Sequence[Draw]) -> list[Answer]:
    found = _run(list[Answer], program, "answers", [draw.params for draw in draws], seconds=60)
    if len(found) != len(draws):
        raise CannotRun("it did not answer every draw")
    return found


def same_key(first: str | None, second: str | None) -> bool:
    """Exact equality of two programs' answers. A reply's grader is more lenient than a key may be."""
    if first is None or second is None:
        return False
    numbers = _number(first), _number(second)
    if None not in numbers:
        return numbers[0] == numbers[1]
    if first.casefold().split() == second.casefold().split():
        return True
    return (symbolic.is_maths(first) or symbolic.is_maths(second)) and symbolic.equal(first, second)


def _number(text: str) -> str | None:
    number = parse_number(text) if _EXACT_NUMBER.fullmatch(text) else None
    return None if number is None else format_number(number)


def _run(shape: Any, program: str, call: str, *arguments: Any, seconds: float) -> Any:
    outcome = drive_program(program, _driver(), call, *arguments, seconds=seconds)
    if outcome.status != "ok":
        raise CannotRun(outcome.detail)
    try:
        return TypeAdapter(shape).validate_python(outcome.value)
    except ValidationError as error:
        first = error.errors()[0]
        raise CannotRun(f"{first['loc'][-1] if first['loc'] else 'result'}: {first['msg']}") from None


@cache
def _driver() -> str:
    return Path(__file__).with_name("driver.py").read_text(encoding="utf-8")


_FEW_VALUES = 8
_FEWEST_EXAMPLES, _MOST_EXAMPLES, _MOST_CHARACTERS = 3, 20, 60_000


def branches_of(program: str, draws: Sequence[Draw]) -> list[set[str]]:
    """For each draw, digests of what a blind solver must have seen to know its wording.

    These are the instructions that worded it, the program's phrases that are in it, the values of parameters that have
    only a few, and the numbers that are not in it as they are.
    """
    constants = (node.value for node in ast.walk(ast.parse(program)) if isinstance(node, ast.Constant))
    phrases = {text.strip() for text in constants if isinstance(text, str) and any(map(str.isalpha, text))}
    named = [
        [(".".join(k for k in path if isinstance(k, str) and k.isidentifier()), v) for path, v in leaves(draw.params)]
        for draw in draws
    ]
    words = defaultdict(set)
    for name, value in (pair for pairs in named for pair in pairs if not _is_number(pair[1])):
        words[name].add(value)
    names = set().union(*words.values())
    found = []
    for draw, pairs in zip(draws, named, strict=True):
        plain = draw.question.replace(",", "")
        marks = [*draw.steps, *(f"says {phrase}" for phrase in phrases - names if phrase in draw.question)]
        marks += [
            f"{name} is {value}" for name, value in pairs if value in words[name] and len(words[name]) <= _FEW_VALUES
        ]
        marks += [f"{name} is reworded" for name, value in pairs if _is_number(value) and str(abs(value)) not in plain]
        found.append({hashlib.blake2b(mark.encode(), digest_size=5).hexdigest() for mark in marks})
    return found


def choose_examples(draws: Sequence[Draw], branches: Sequence[set[str]], first: Sequence[int]) -> list[int]:
    """The places of the draws in `first`, and then of those that add the most branches, until all are shown."""
    chosen, size = list(first), [len(draw.question) + len(draw.shown_params) for draw in draws]
    while len(chosen) < min(_MOST_EXAMPLES, len(draws)) and sum(size[at] for at in chosen) < _MOST_CHARACTERS:
        shown = set().union(*(branches[at] for at in chosen))
        best = max(
            (at for at in range(len(draws)) if at not in chosen), key=lambda at: (len(branches[at] - shown), -size[at])
        )
        if branches[best] <= shown and len(chosen) >= _FEWEST_EXAMPLES:
            break
        chosen.append(best)
    return chosen


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
