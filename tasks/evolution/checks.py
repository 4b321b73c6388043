"""The checks of a candidate that cost no call. A check's name is the `verdicts.reason` of what it rejects."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...schemas.items import Item
from ...schemas.registry import Registry, register
from ...scoring.similarity import CopyIndex, identical
from ..operators import REVIEWER_EDIT, Dialled, Operator
from ..operators.language import is_translated
from .screening import copied, gives_key_away


@dataclass(frozen=True)
class Candidate:
    item: Item
    seed: Item
    operator: Operator
    earlier: Sequence[Item]
    """The seed's earlier candidates."""
    known: CopyIndex
    """The run's seeds and, in a night, the items released before."""


class Check:
    """Subclass it, give it a `name`, write `objection`, and list the name in `evolution.checks`."""

    name: str
    always: bool = False
    """Whether it runs without being listed."""

    def objection(self, candidate: Candidate) -> str | None:
        """Why the candidate must not be released, or None if it may. The generator is told the reason."""
        raise NotImplementedError


CHECKS = Registry(Check, "check")


def checks_for(listed: Sequence[str]) -> list[Check]:
    return [*(check for check in CHECKS.values() if check.always), *(CHECKS[name] for name in listed)]


@register
class SameLanguage(Check):
    name, always = "other_language", True

    def objection(self, candidate: Candidate) -> str | None:
        strays = candidate.operator.needs_generator and is_translated(candidate.item.question, candidate.seed.question)
        return "It is not in the original's language." if strays else None


@register
class NoCopy(Check):
    name, always = "copy", True

    def objection(self, candidate: Candidate) -> str | None:
        item = candidate.item
        if candidate.operator.name == REVIEWER_EDIT:  # It may differ from the item that it mends by one sign.
            return None
        if not isinstance(candidate.operator, Dialled):
            return copied(item, candidate.operator, candidate.seed, candidate.earlier, candidate.known)
        # Draws are alike by design.
        repeated = candidate.known.has_text(item) or any(identical(item, other) for other in candidate.earlier)
        return "an earlier draw" if repeated else None


@register
class KeyHidden(Check):
    name, always = "key_given_away", True

    def objection(self, candidate: Candidate) -> str | None:
        """A family's keys are screened by counting, since a small number is often in a text by chance."""
        stated = not isinstance(candidate.operator, Dialled) and gives_key_away(candidate.item, candidate.seed)
        return "The question states its own answer." if stated else None
