"""New numbers in a word problem, with the key recomputed from its solution."""

import re
from collections.abc import Callable, Mapping
from fractions import Fraction
from itertools import chain
from random import Random

from ....schemas.items import Item
from ....schemas.kinds import kind_of
from ....scoring.grading import format_number, parse_number
from .arithmetic import Working
from .mentions import Mention, find_mentions
from .sense import Sense
from .solutions import read_working
from .tracing import Trace, Untraceable

_MAX_STORY = 4000
_MAX_MENTIONS = 20
_JOINT_DRAWS = 80
_FACTORS = (Fraction(3, 2), Fraction(1, 2), Fraction(2), Fraction(3))
# Joins context and question; no pattern reads across it.
_BREAK = " \0 "
_ENGLISH = re.compile(r"\b(?:how|what|find|calculate|determine|compute)\b", re.IGNORECASE)
# Such a problem's sums hold only for its own numbers. A person's size makes sense only in a narrow range.
_NOT_A_FORMULA = re.compile(
    r"\b(?:nearest|round(?:ed|ing)|round (?:up|down)|remainder when|prime|divisible|common (?:factor|multiple|divisor)"
    r"|digits?|consecutive|letters in|s?he weigh(?:s|ed)?|stands at)\b|\\[a-z(]",
    re.IGNORECASE,
)


class WordProblem:
    """A word problem whose solution can be replayed on other givens. Make one with `word_problem`."""

    def __init__(self, item: Item, story: str, mentions: list[Mention], trace: Trace) -> None:
        self._item, self._story, self._mentions, self._trace = item, story, mentions, trace
        self._sense = Sense(story, mentions, trace)
        self.givens = [mention.value for mention in mentions]
        self.choices = {index: values for index in trace.free if (values := self._sense.choices(index))}
        """For each given that may change, the values that it may take."""

    def answer(self, givens: list[Fraction]) -> Fraction:
        return self._trace.replay(givens)[self._trace.working.steps[-1]]

    def redraw(self, rng: Random, fixed: Mapping[int, Fraction] | None = None) -> list[Fraction] | None:
        """Other givens that make sense and change the answer, with those in `fixed` as they are given."""
        start = [(fixed or {}).get(index, value) for index, value in enumerate(self.givens)]
        free = {index: values for index, values in self.choices.items() if index not in (fixed or {})}
        old, least = self.answer(self.givens), 2 * (self._item.tolerance or 0)

        def fits(givens: list[Fraction]) -> bool:
            return self._sense.allows(givens) and abs(self.answer(givens) - old) > least

        new = _draw(start, free, fits, rng)
        return new if fits(new) else None

    def item(self, givens: list[Fraction], words: Mapping[int, str] | None = None) -> Item:
        """The problem with these givens. Those in `words` are replaced by that text."""
        story = self._story
        for index, mention in reversed(list(enumerate(self._mentions))):
            text = mention.text if givens[index] == mention.value else mention.written(givens[index])
            story = story[: mention.start] + (words or {}).get(index, text) + story[mention.end :]
        context, question = story.split(_BREAK)
        return self._item.model_copy(
            update={
                "context": context or self._item.context,
                "question": question,
                "answer": format_number(self.answer(givens)),
                "solution": _write_out(self._trace.working, self._trace.replay(givens)),
                "aliases": None,
            }
        )


def word_problem(item: Item) -> WordProblem | None:
    """None unless the part that each given plays in the item's solution is certain."""
    story = f"{item.context or ''}{_BREAK}{item.question}"
    if not kind_of(item).is_number or not item.solution or item.rubric or len(story) > _MAX_STORY:
        return None
    if story.count("\0") > 1 or not _ENGLISH.search(story) or _NOT_A_FORMULA.search(story):
        return None
    key, mentions = parse_number(item.answer), find_mentions(story)
    working = None if key is None or len(mentions) > _MAX_MENTIONS else read_working(item.solution, key)
    if working is None:
        return None
    try:
        traced = Trace(working, mentions, story)
    except Untraceable:
        return None
    # A solution that passes over a number in the closing question answers some other question.
    asking = story.lower().rfind("how ")
    if any(mentions[index].changeable and mentions[index].start > asking >= 0 for index in traced.unused):
        return None
    return WordProblem(item, story, mentions, traced)


def new_numbers(item: Item, rng: Random) -> Item | None:
    """Change the givens, and replay the solution for a new key."""
    problem = word_problem(item)
    givens = problem and problem.redraw(rng)
    return problem.item(givens) if problem and givens else None


def _draw(
    old: list[Fraction], choices: dict[int, list[Fraction]], fits: Callable[[list[Fraction]], bool], rng: Random
) -> list[Fraction]:
    """Change as many givens as will fit: all at once if that works, and then one by one."""
    joint = (
        [rng.choice(choices[index]) if index in choices else value for index, value in enumerate(old)]
        for _ in range(_JOINT_DRAWS if len(choices) > 1 else 0)
    )
    # Where quotients must stay whole, chance seldom finds a fit, but scaling several givens alike does.
    scaled = (
        [
            value * factor if value * factor in choices.get(index, ()) and rng.random() < 0.7 else value
            for index, value in enumerate(old)
        ]
        for factor in _FACTORS * 6
    )
    new = next(filter(fits, chain(joint, scaled)), old)
    # Twice round, since moving one given can make room for another.
    for index in rng.sample(list(choices), len(choices)) * 2:
        if new[index] == old[index]:
            values = rng.sample(choices[index], len(choices[index]))
            new = next(filter(fits, ([*new[:index], value, *new[index + 1 :]] for value in values)), new)
    return new


def _write_out(working: Working, values: list[Fraction]) -> str:
    """The steps in GSM8K's notation. The old prose is dropped, because its numbers cannot all be told apart."""

    def figure(index: int) -> str:
        text = format_number(values[index])
        return f"({text})" if "/" in text or "-" in text else text

    def work(index: int, binding: int = 0) -> str:
        node = working.nodes[index]
        if not node.sign or (binding and index in working.steps):
            return figure(index)
        own = 1 if node.sign in "+-" else 2
        text = f"{work(node.left, own)}{node.sign}{work(node.right, own + 1)}"
        return f"({text})" if own < binding else text

    results = {step: format_number(values[step]) for step in working.steps}
    lines = [f"{work(step)} = <<{work(step)}={result}>>{result}" for step, result in results.items()]
    return "\n".join([*lines, f"#### {results[working.steps[-1]]}"])
