"""What new numbers must have in common with the old for the story to stay sensible."""

import operator
import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import combinations, pairwise, permutations, product

from .mentions import Mention, landmarks
from .premises import Premises
from .tracing import Trace

_BODILY = re.compile(
    r"\b(?:old|older|ages?|aged|born|tall|taller|height|sleeps?|slept|weighs|mph|miles per hour)\b", re.IGNORECASE
)
_EVENLY = re.compile(r"\bequal|same number of|organized into")
_AMONG = re.compile(r"\b(?:to|among|between|into|over)(?: his| her| their)? $")


class Sense:
    """The relations among a problem's quantities, to hold a new draw against."""

    def __init__(self, story: str, mentions: list[Mention], trace: Trace) -> None:
        self._story, self._mentions, self._trace = story, mentions, trace
        self._givens = [mention.value for mention in mentions]
        self._nodes = [node.value for node in trace.working.nodes]
        self._premises = Premises(story, mentions)
        self._landmarks = landmarks(story)
        self._bodily = bool(_BODILY.search(story))
        self._counts = [index for index, mention in enumerate(mentions) if mention.share is None]
        self._spare = [index for index in trace.unused if mentions[index].changeable]
        self._sharers = [index for index in self._spare if _shares_evenly(story, mentions[index])]
        self._order = self._ordered_pairs()
        self._side_relations = self._beside_the_solution(self._givens)

    def choices(self, index: int) -> list[Fraction]:
        """Values near a given's own and as round, that leave its article, its plural and its shares as they were."""
        mention = self._mentions[index]
        old = mention.value
        low, high = (old * 4 / 5, old * 6 / 5) if self._bodily else (old / 2, max(old * 2, min(old * 3, old + 8)))
        step = _roundness(old)
        stride = step * max(1, (high - low) // step // 60)
        values = {old + stride * count for count in range(-60, 61)}
        # A dividend has few values that still divide, and a coarse stride would miss them.
        for other in self._nodes:
            if 1 < other < old and old % other == 0:
                values.update(old + other * count for count in range(-4, 5))
        shares = [other.share for other in self._mentions if other.share and (old * other.share).denominator == 1]
        after_article = re.search(r"\b[Aa]n? \$?$", self._story[: mention.start])
        return [
            value
            for value in sorted(values)
            if low <= value <= high
            and value != old
            and value != 1
            and value % step == 0
            and _as_exact(old, value)
            and all((value * share).denominator == 1 for share in shares)
            and not (mention.spelt and value > 99)
            and not (after_article and _takes_an(value) != _takes_an(old))
        ]

    def allows(self, givens: list[Fraction]) -> bool:
        """Whether signs, wholeness, rough size, order and divisibility are all as they were."""
        try:
            nodes = self._trace.replay(givens)
        except ZeroDivisionError:
            return False
        spread = Fraction(4, 3) if self._bodily else 4
        for index, (old, new) in enumerate(zip(self._nodes, nodes, strict=True)):
            if old == new:
                continue
            if (old.denominator == 1 or index in self._trace.working.steps) and not _as_exact(old, new):
                return False
            if not old or not 1 / spread <= new / old <= spread:
                return False
        quantities = self._quantities(givens, nodes)
        return (
            all(relation(quantities[a], quantities[b]) for a, b, relation in self._order)
            and all(
                now or not was for was, now in zip(self._side_relations, self._beside_the_solution(givens), strict=True)
            )
            and self._is_possible(givens, nodes)
        )

    def _is_possible(self, givens: list[Fraction], nodes: list[Fraction]) -> bool:
        """Whether nothing is overspent, shared unevenly or (unless the key itself is) negative."""
        key = nodes[self._trace.working.steps[-1]]
        uneven = any(
            all(whole % givens[index] for whole in (key, *givens[:index], *givens[index + 1 :]))
            for index in self._sharers
        )
        return not min(nodes) < 0 <= key and not uneven and self._premises.hold(givens, key)

    def _ordered_pairs(self) -> Sequence[tuple[int, int, Callable[[Fraction, Fraction], bool]]]:
        """Neighbours in order of size. Equal givens stay equal, and what is at a limit stays at or below it."""
        quantities = self._quantities(self._givens, self._nodes)
        ranks = [[index for index, value in enumerate(quantities) if value == size] for size in sorted(set(quantities))]
        pairs = [(a, b, operator.lt) for low, high in pairwise(ranks) for a, b in product(low, high)]
        for a, b in (pair for rank in ranks for pair in combinations(rank, 2)):
            if b < len(self._counts):
                pairs.append((a, b, operator.eq))
            elif b >= len(quantities) - len(self._landmarks) and quantities[b] > 1:
                pairs.append((a, b, operator.le))
        return pairs

    def _quantities(self, givens: list[Fraction], nodes: list[Fraction]) -> list[Fraction]:
        results = [nodes[step] for step in self._trace.working.steps]
        return [*(givens[index] for index in self._counts), *results, *self._landmarks]

    def _beside_the_solution(self, givens: list[Fraction]) -> list[bool]:
        """Facts about numbers that the solution passes over: the story may still share them out or take from them."""
        facts = []
        for spare in (givens[index] for index in self._spare):
            others = [givens[index] for index in self._counts if givens[index] != spare]
            facts += [spare % other == 0 for other in others if other]
            facts += [a + b <= spare for a, b in combinations(others, 2)]
            facts += [a + spare <= b for a, b in permutations(others, 2)]
        return facts


def _shares_evenly(story: str, mention: Mention) -> bool:
    """Whether the story splits something into this many equal parts."""
    noun = "".join(re.findall(r"^ (\w+)s\b", story[mention.end :]))
    each = noun and re.search(rf"{noun}s?,? (?:each with|having) the same", story)
    return bool(_EVENLY.search(story) and (each or _AMONG.search(story[: mention.start])))


def _roundness(value: Fraction) -> Fraction:
    """The step between values as round as this one: 100 for 1,200, 5 for 45, 0.25 for 1.75."""
    steps = [Fraction(size * 10**power, 10**4) for power in range(14) for size in (1, 5)] + [Fraction(1, 4)]
    return max(
        (step for step in steps if value % step == 0 and step * 5 <= value and (step >= 1 or value % 1)),
        default=Fraction(1, value.denominator),
    )


def _as_exact(old: Fraction, new: Fraction) -> bool:
    """Whether `new` needs no more decimal places than `old`."""
    places = next((places for places in range(9) if 10**places % old.denominator == 0), None)
    return (old.denominator if places is None else 10**places) % new.denominator == 0


def _takes_an(value: Fraction) -> bool:
    leading = f"{int(value):,}".split(",")[0]
    return leading[0] == "8" or leading in ("11", "18")
