"""Reading the probes: which model to ask next, and how hard the answers show a question or a level to be."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ...schemas.tables.evolution import CandidateRow
from ...schemas.tables.items import ResponseRow

Probe = tuple[CandidateRow, str]
"""A candidate, and the model to put it to."""
Miss = Literal["error", "give-up", "cut-off"]

_AS_STRONG = 0.1
_GIVING_UP = re.compile(
    r"\bguess\b|\bgive up\b|\b(?:infeasible|intractable|unverified)\b|\b(?:an|my|rough|best) estimate\b"
    r"|\b(?:cannot|can't|could not|couldn't|unable to|not able to|did not|didn't|have not|haven't) (?:\w+ ){0,2}"
    r"(?:comput|solv|finish|complet|determin|work|verif|carr|find|found|search|enumerat|prov)",
    re.IGNORECASE,
)


def miss_of(response: ResponseRow) -> Miss | None:
    """How a reply fell short. A give-up has no answer, or says in English that its answer is a guess."""
    if response.status == "truncated":
        return "cut-off"
    if response.correct is not False:
        return None
    return "give-up" if response.status != "ok" or _GIVING_UP.search(response.reply or "") else "error"


@dataclass(frozen=True)
class Panel:
    """The models that may probe a seed, with their accuracies on the seeds so far."""

    strength: Mapping[str, float]

    def ranked(self, responses: Sequence[ResponseRow]) -> list[str]:
        """Strongest first, without those whose call for one of these responses failed."""
        lost = {response.model for response in responses if response.status == "error"}
        return sorted(self.strength.keys() - lost, key=lambda model: (-self.strength[model], model))

    def best(self, responses: Sequence[ResponseRow]) -> list[str]:
        """The strongest model, and those that cannot be told from it."""
        ranked = self.ranked(responses)
        return [model for model in ranked if self.strength[model] >= self.strength[ranked[0]] - _AS_STRONG]


def missed_share(responses: Sequence[ResponseRow]) -> float:
    graded = [response.correct for response in responses if response.correct is not None]
    return graded.count(False) / len(graded) if graded else 0.0


def told(responses: Sequence[ResponseRow]) -> str:
    """The results in words, such as "1 of 3 right (1 error, 1 give-up)"."""
    graded = [response.correct for response in responses if response.correct is not None]
    misses = [miss for response in responses if (miss := miss_of(response))]
    kinds = ", ".join(f"{(count := misses.count(kind))} {kind}{'s' * (count > 1)}" for kind in sorted(set(misses)))
    return f"{sum(graded)} of {len(graded)} right" + (f" ({kinds})" if kinds else "")
