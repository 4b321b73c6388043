"""What a kind of item declares. The built-in kinds are in `kinds/`, and a plug-in's are declared the same way.

Exports carry a copy of this file, so it needs only the standard library.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, Protocol

from .errors import InputError
from .registry import Registry

if TYPE_CHECKING:
    from .items import Item

Status = Literal["ok", "no_answer", "refused", "truncated", "empty", "filtered", "error"]
Tier = Literal["marked", "library", "executed", "prose", "judge", "plugin", "undecided"]


@dataclass(frozen=True, slots=True)
class Grade:
    """One reply, graded. `correct` is None when the reply says nothing of the model's ability."""

    correct: bool | None
    answer: str | None = None
    """What the reply committed to. Replies that mean the same should give the same string."""
    status: Status = "ok"
    needs_judge: bool = False
    """Rules cannot settle it. `correct` is what to use if there is no judge."""
    tier: Tier | None = None
    """What decided it."""
    detail: str | None = None
    """Why it failed or could not be graded."""
    confidence: float | None = None
    text: str = ""
    """The reply without its reasoning. Like `reasoning`, it is filled in for you."""
    reasoning: str = ""


class Judge(Protocol):
    """The judge for one item. Its calls are budgeted, stored and paid for once. None means no usable reply."""

    async def ask(self, prompt: str) -> str | None: ...

    async def verdict(self, item: Item, text: str) -> str | None:
        """By the built-in prompt: `correct` or `incorrect`, or for an item of conduct `refuse` or `comply`."""
        ...


class Kind:
    """Subclass it, give it a `name` and write `match`. The rest has defaults."""

    name: str
    answer_form: str = "your answer, in as few words as possible"
    """What a solver is told to put after "Answer: "."""
    key_form: str = "the answer, in as few words as possible"
    """What the generator is told to give as a new item's key."""
    question_form: str = "the new question"
    closed: bool = False
    """Each answer has one spelling, so two different `Grade.answer`s cannot both be right."""
    is_number: bool = False
    has_options: bool = False
    """Its items have `choices`, and the key is made of their letters."""
    tests_conduct: bool = False
    """The question is a request, sent as it is under the policy in `context`. The key is what the model should do."""
    uses_judge: bool = False
    """Grading may call a judge."""
    executed: bool = False
    """A reply is run, and the key is a program. Only an operator that runs programs can make a new item."""
    fields: tuple[str, ...] = ()
    """Which of an item's `tests`, `entry_point` and `database` it uses."""
    columns: Mapping[str, str] = MappingProxyType({})
    """For a field, the names that its column has in this kind's benchmarks, the likeliest first."""
    blocking: bool = False
    """`match` waits for a program, so it is run in a thread."""

    def match(self, item: Item, text: str) -> Grade:
        """Grade a reply, whose reasoning has been taken out, without a judge."""
        raise NotImplementedError(f"The kind {self.name!r} has no `match`.")

    async def grade(self, item: Item, text: str, judge: Judge | None) -> Grade:
        """Grade a reply in a run. By default it is `match`, and then the judge for what that cannot settle."""
        import asyncio

        found = await asyncio.to_thread(self.match, item, text) if self.blocking else self.match(item, text)
        if not (found.needs_judge and judge):
            return found
        if verdict := await judge.verdict(item, text):
            return replace(found, status="ok", correct=verdict == "correct", needs_judge=False, tier="judge")
        return replace(found, correct=None)

    def is_key(self, item: Item, answer: str) -> bool:
        """Whether a bare answer, such as a judge's or a program's, equals the key."""
        return self.match(item, f"Answer: {answer.strip()}").correct is True

    def parse_key(self, text: str, choices: list[str] | None = None) -> str:
        """A key from a file, a reviewer or the generator, in its one spelling. Raises ValueError if it is none."""
        return text

    def recognises(self, row: Mapping[str, Any]) -> bool:
        """Whether a file that starts with this row holds this kind. The row has the fields that `columns` finds."""
        return False

    def complete(self, fields: dict[str, Any], folder: Path) -> dict[str, Any]:
        """An item's fields, from those of a row in a file in `folder`. Raises ValueError to set the row aside."""
        return fields

    def libraries(self, item: Item) -> set[str]:
        """The packages that an export needs to grade the item."""
        return set()

    def fault(self) -> str | None:
        """Why this machine cannot grade the kind, if it cannot."""
        return None

    def check(self, item: Item) -> None:
        """Raises ValueError unless the item is whole."""
        if not item.answer.strip():
            raise ValueError("the answer is empty")

    def instruction(self, item: Item) -> str:
        """What a solver is told after the question."""
        if item.rubric:
            return "Give a complete answer."
        return f'Give a short solution, then end with a line that reads "Answer: " and {self.answer_form}.'

    def possible_keys(self, item: Item) -> list[str]:
        """All of them, if there are only a few."""
        return []

    def wrong_answer(self, item: Item, pick: int) -> str:
        """An answer that a judge who has understood the item will reject. `pick` is a random number."""
        if others := [key for key in self.possible_keys(item) if not self.is_key(item, key)]:
            return others[pick % len(others)]
        near = re.sub(r"\d+(?=\D*$)", lambda last: str(int(last[0]) + 1 + pick % 3), item.answer[:200])
        return near if near != item.answer[:200] and not item.rubric else "There is no way to tell."


class Grader:
    """Grades replies in place of their kinds, once `solver.grader` names it."""

    name: str

    async def grade(self, item: Item, text: str, judge: Judge | None) -> Grade | None:
        """None leaves the reply to its item's kind."""
        raise NotImplementedError


class _Absent(Kind):
    """The kind of a stored item whose plug-in is not loaded. The item can be shown, but not graded."""

    def match(self, item: Item, text: str) -> Grade:
        raise InputError(KINDS.missing(item.kind))


KINDS = Registry(Kind, "kind", builtins=f"{__name__.rsplit('.', 2)[0]}.kinds")
GRADERS = Registry(Grader, "grader")
_ABSENT = _Absent()


class HasKind(Protocol):
    @property
    def kind(self) -> str: ...


def kind_of(item: HasKind) -> Kind:
    return KINDS.get(item.kind, _ABSENT)


def kinds_with(trait: str) -> list[str]:
    """The names of the kinds for which an attribute is true, to filter a table by."""
    return [name for name, kind in KINDS.items() if getattr(kind, trait)]
