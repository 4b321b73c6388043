"""The operators that join several seeds into one item, with no generator. Their level is the number of parts."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from random import Random

from ...schemas.items import LETTERS, Item
from ...schemas.kinds import kind_of
from ...schemas.registry import register
from ...scoring.grading import format_number
from ..prompting import options, render
from .base import Dialled
from .computed.numbers import WordProblem, word_problem
from .language import language_of

_TRIES = 8
# "25" or "0.25": the next part could not know which form of such an answer is meant.
_ASKS_FOR_A_SHARE = re.compile(r"(?:percent|%|fraction|probability|ratio)[^.?!]*[.?!]?\s*$", re.IGNORECASE)


@dataclass
class Join(Dialled):
    name: str
    accepts: Callable[[Item], bool]
    join: Callable[[Sequence[Item], Random], Item | None]
    """One item from the parts, or None if this draw does not work out. The last part is the item's own seed."""
    repeats: bool
    """Whether a seed may be in an item more than once."""
    lowest: int = 2
    highest: int = 16

    def applies_to(self, seed: Item) -> bool:
        return self.accepts(seed)


def _problem(seed: Item) -> WordProblem | None:
    # A passage is the user's, so its numbers may not be redrawn.
    usable = kind_of(seed).is_number and not seed.context and not _ASKS_FOR_A_SHARE.search(seed.question)
    return _traced(seed.question, seed.answer, seed.solution) if usable and not seed.tolerance else None


@lru_cache(maxsize=4096)
def _traced(question: str, answer: str, solution: str | None) -> WordProblem | None:
    problem = word_problem(Item(id="part", question=question, answer=answer, kind="numeric", solution=solution))
    return problem if problem and problem.redraw(Random(0)) else None


def _chain(seeds: Sequence[Item], rng: Random) -> Item | None:
    """Each part's answer is a given of the next. Every part has new numbers, so a remembered answer does not help."""
    problems = [problem for seed in seeds if (problem := _problem(seed))]
    parts: list[Item] = []
    carried = None
    for number, problem in enumerate(problems):
        wanted = {value for later in problems[number + 1 : number + 2] for v in later.choices.values() for value in v}
        best = None
        for _ in range(_TRIES):
            best = _link(problem, carried, number, rng) or best
            if best and (not wanted or best[1] in wanted):  # The next part can take this answer as it is.
                break
        if not best:
            return None
        parts.append(best[0])
        carried = best[1]
    steps = [(part.solution or "").rpartition("\n")[0] for part in parts]
    solution = "\n".join(f"Part {number}: {text}" for number, text in enumerate(steps, 1))
    update = {"question": render("chain", parts=parts), "solution": f"{solution}\n#### {parts[-1].answer}"}
    return parts[-1].model_copy(update=update)


def _link(problem: WordProblem, carried: Fraction | None, number: int, rng: Random) -> tuple[Item, Fraction] | None:
    """The problem with one given replaced by the answer to part `number`, and its own answer."""
    fitting = [index for index, values in problem.choices.items() if carried in values]
    index = rng.choice(fitting or list(problem.choices))
    givens = (problem.redraw(rng, {index: carried}) if carried and fitting else None) or problem.redraw(rng)
    if not givens or "/" in format_number(answer := problem.answer(givens)):
        return None
    if carried is None:
        return problem.item(givens), answer
    moved = [value + (at == index) for at, value in enumerate(givens)]
    try:
        if givens.count(givens[index]) > 1 or problem.answer(moved) == answer:
            return None  # The part could be solved without the one before it.
    except ZeroDivisionError:
        return None
    gap = givens[index] - carried
    shift = f", {'plus' if gap > 0 else 'minus'} {format_number(abs(gap))}" if gap else ""
    return problem.item(givens, {index: f"[your answer to part {number}{shift}]"}), answer


def _can_be_a_statement(seed: Item) -> bool:
    """The words that join the statements are English."""
    kind = kind_of(seed)
    return (
        bool(kind.possible_keys(seed))
        and not kind.tests_conduct
        and not seed.rubric
        and language_of(seed.question) in (None, "English")
    )


def _combine(seeds: Sequence[Item], rng: Random) -> Item | None:
    """Each seed with a claim on its answer. The key lists the true claims: options would give some of them away."""
    statements, true = [], []
    for number, seed in enumerate(rng.sample(seeds, len(seeds)), 1):
        holds = rng.random() < 0.5
        if seed.choices:
            letter = seed.answer if holds else rng.choice(LETTERS[: len(seed.choices)].replace(seed.answer, ""))
            claim = f"{letter}. {seed.choices[LETTERS.index(letter)]}"
        else:
            claim = seed.answer if holds else kind_of(seed).wrong_answer(seed, 0)
        statements.append({"question": "\n".join(filter(None, [seed.question, options(seed)])), "claim": claim})
        true += [str(number)] * holds
    if not true:
        return None
    question = render("combine", statements=statements)
    return Item(id=seeds[-1].id, question=question, answer=", ".join(true), kind="text", context=seeds[-1].context)


register(Join("chain", lambda seed: _problem(seed) is not None, _chain, repeats=True))
register(Join("combine", _can_be_a_statement, _combine, repeats=False))
