"""Tracing each number in a solution back to the story, to learn which givens can safely change.

A number with several possible origins is never resolved. A given may change only if all the readings still agree.
"""

import re
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from random import Random

from .arithmetic import OPERATIONS, Node, Working
from .mentions import Mention, implied_constants

# A solution may count up to this many people or things for itself; a larger number from nowhere is a hidden step.
_MAX_COUNTED = 4


class Untraceable(Exception):
    """The solution uses a number that comes from nowhere."""


class Trace:
    """A solution as a function of the story's numbers.

    Values live in slots: one for each mention, and then constants and operations on earlier slots.
    """

    def __init__(self, working: Working, mentions: list[Mention], story: str) -> None:
        self.working, self._mentions = working, mentions
        self._slots = [Node(mention.value) for mention in mentions]
        self._slot_of: list[int] = []
        self._ties: list[tuple[int, Node]] = []
        uses = Counter(node.value for node in working.nodes if not node.sign)
        self.unused = [index for index, mention in enumerate(mentions) if not any(uses[v] for v in mention.values)]
        self._zero = self._constant(Fraction(0))
        self._link(uses, implied_constants(story))
        self._tie_unused()
        counts = self._counts(story)
        self.free = self._loosen(
            [
                index
                for index, mention in enumerate(mentions)
                if mention.changeable and index in self._slot_of and not _may_count(mention, counts, story)
            ]
        )

    def replay(self, givens: list[Fraction]) -> list[Fraction]:
        """The value of each of the solution's nodes, from one value for each mention. Raises ZeroDivisionError."""
        values = self._fill(givens)
        return [values[slot] for slot in self._slot_of]

    def _fill(self, givens: list[Fraction]) -> list[Fraction]:
        values = list(givens)
        for slot in self._slots[len(givens) :]:
            values.append(_apply(slot, values) if slot.sign else slot.value)
        return values

    def _link(self, uses: Counter[Fraction], constants: list[Fraction]) -> None:
        known = [*range(len(self._mentions)), *map(self._constant, (Fraction(1), *constants))]
        # A share's other spellings are origins too, but no one does a step in the head with them.
        spellings = [self._constant(value) for mention in self._mentions for value in mention.values[1:]]
        spare = {index for index in self.unused if self._mentions[index].changeable}
        # Worked solutions halve and double without saying why; one expression with a single 2 has taken it as given.
        doubles = len(self.working.steps) > 1 or uses[Fraction(2)] > 1
        carried: set[int] = set()
        for index, node in enumerate(self.working.nodes):
            if node.sign:
                self._slots.append(Node(node.value, node.sign, self._slot_of[node.left], self._slot_of[node.right]))
                self._slot_of.append(len(self._slots) - 1)
                carried |= {self._slots[-1].left, self._slots[-1].right}
                known += self._slot_of[-1:] * (index in self.working.steps)
                continue
            readings = [slot for slot in known + spellings if self._slots[slot].value == node.value]
            if node.value in range(_MAX_COUNTED + 1) and (not readings or (node.value == 2 and doubles)):
                readings.append(self._constant(node.value))
            if not readings:
                raise Untraceable
            origin, *others = readings
            self._slot_of.append(origin)
            carried.update(others)
            self._ties += [(origin, self._same_as(other)) for other in others]
            # A number used once, with one origin in the story or the steps, is what it seems. Any other may be a step
            # done in the head, and so may one that a given which the solution never writes would explain.
            stated = origin < len(self._mentions) or self._slots[origin].sign
            plain = stated and uses[node.value] == 1 and not others
            steps = self._mental_steps(node.value, known)
            self._ties += [(origin, step) for step in steps if not plain or spare & {step.left, step.right}]
        # A result that leads nowhere was compared, rounded or used in words, so it must stay as it is.
        for slot in sorted(set(self._slot_of) - carried - {self._slot_of[self.working.steps[-1]]}):
            self._ties.append((slot, self._same_as(self._constant(self._slots[slot].value))))

    def _tie_unused(self) -> None:
        """Keep true what a number outside the solution may restate, as in "a family of 6 (2 adults and 4 children)"."""
        stated = list(range(len(self._mentions)))
        results = [self._slot_of[step] for step in self.working.steps]
        for index in self.unused:
            value = self._mentions[index].value
            if self._mentions[index].share is None and value > 2:
                self._ties += [(index, self._same_as(slot)) for slot in results if self._slots[slot].value == value]
                self._ties += [(index, step) for step in self._mental_steps(value, stated)]

    def _mental_steps(self, value: Fraction, known: list[int]) -> Iterator[Node]:
        """The ways to reach a value in one step from two known ones."""
        by_value: dict[Fraction, list[int]] = {}
        for slot in known:
            by_value.setdefault(self._slots[slot].value, []).append(slot)
        for right in known:
            other = self._slots[right].value
            if value == 1 or not other:
                continue
            needs = {"+": value - other, "-": value + other, "*": value / other, "/": value * other}
            for sign, needed in needs.items():
                if sign in "+-" or 1 not in (needed, other):
                    yield from (Node(value, sign, left, right) for left in by_value.get(needed, ()) if left != right)

    def _loosen(self, candidates: list[int]) -> list[int]:
        """The givens that can take arbitrary values together with no tie coming apart."""
        scramble, givens, free = Random(0), [mention.value for mention in self._mentions], []
        for index in candidates:
            trial = [*givens[:index], Fraction(scramble.randrange(10**6, 10**7)), *givens[index + 1 :]]
            try:
                values = self._fill(trial)
                holds = all(values[slot] == _apply(reading, values) for slot, reading in self._ties)
            except ZeroDivisionError:
                continue
            if holds:
                givens = trial
                free.append(index)
        return free

    def _counts(self, story: str) -> set[int]:
        """The lengths of the solution's sums and of the story's lists."""
        terms: list[int] = []
        for slot in self._slots:
            terms.append(terms[slot.left] + terms[slot.right] if slot.sign == "+" else 1)
        counts = {*(count for count in terms if count > 2), len(set(re.findall(r"\b[A-Z][a-z]+day", story)))}
        for clause in re.split(r"[.:;?]", story):
            if (
                (commas := clause.count(", "))
                and re.search(r", .* (?:and|or) ", clause)
                and len(self.working.steps) > 1
            ):
                counts |= {commas + 1, commas + 2}
        # "Of 3 boxes, the first holds 5 and the rest hold 7" may be summed box by box.
        if len(self.working.nodes) > 3 and re.search(
            r"(?i)\b(?:first|second|third|last|another|other|rest|one of|next|previous|average)\b", story
        ):
            counts.update(range(6))
        return counts

    def _constant(self, value: Fraction) -> int:
        self._slots.append(Node(value))
        return len(self._slots) - 1

    def _same_as(self, slot: int) -> Node:
        return Node(self._slots[slot].value, "+", slot, self._zero)


def _apply(node: Node, values: list[Fraction]) -> Fraction:
    return OPERATIONS[node.sign](values[node.left], values[node.right])


def _may_count(mention: Mention, counts: set[int], story: str) -> bool:
    """Whether a given may count things that are also listed, as the 4 in an average of four marks."""
    money = re.search(r"\$ ?$", story[: mention.start])
    comparison = re.match(r" (?:more|less|fewer|times as|times more|times the)\b", story[mention.end :])
    return mention.value in counts and not money and not comparison
