"""What may leave the warehouse. Release files, exports and reports take their items from here.

An item leaves if a published release has it among its public items. It takes along only the fields listed here and
the metadata that the config names. `redaction` keeps items out of errors, artifacts and messages.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

from ...formats.drafts import metadata_key
from ...schemas.config import Config
from ...schemas.items import Item
from ...schemas.tables.releases import ReleasedItemRow
from ...warehouse.store import Warehouse
from ..overrides import Overrides

AnyItem = TypeVar("AnyItem", bound=Item)

# Lists of what leaves, so that a new column or a new kind of evidence stays in until it is added here.
_LINEAGE = {"benchmark", "version", "seed_id", "operator", "ability", "first_version", "parent_id", "level", "parts"}
_EVIDENCE = {
    *("route", "summary", "key_from", "program_agrees", "author_agrees", "confirmed_by", "outvoted", "doubts"),
    *("rechecked", "generator_judged", "judges", "probes", "example"),
    *("result", "tactic", "draws_agreed", "solver_by"),
}
_OF_THE_ANSWER = re.compile(
    r"answer|solution|explan|rationale|reasoning|equation|formula|assert|support|distractor|(?:^|_)(?:tests?|inputs?"
    r"|outputs?|results?|gold|key|target|correct|expected|query|sql|code|program|steps?|facts?|evidence|hints?|atol)(?:_|$)",
    re.IGNORECASE,
)
_LONGEST_LABEL = 100
_ALWAYS_KEPT = {"seed_id", "canary"}
"""Intervals need the first, and the second is the source's own request to stay out of training data."""

# What the judges and the program said was about the old key.
REKEYED = {
    "route": "reviewer",
    "summary": "A reviewer corrected its key.",
    "key_from": "a reviewer",
    "program_agrees": None,
    "confirmed_by": [],
    "judges": {},
    "doubts": [],
}

EVER_PUBLISHED = """
    SELECT benchmark, version FROM releases_as_made WHERE status = 'published'
    UNION SELECT benchmark, version FROM release_decisions WHERE status = 'published'
"""
_RELEASED = f"""
    SELECT benchmark, id, any_value(context) AS context, any_value(question) AS question,
        any_value(choices) AS choices, bool_or(private) AS was_private,
        bool_or(NOT private AND published IS NOT NULL) AS public
    FROM released_items LEFT JOIN (SELECT *, true AS published FROM ({EVER_PUBLISHED})) USING (benchmark, version)
    GROUP BY benchmark, id
"""

Status = Literal["public", "private", "unpublished"]


@dataclass(frozen=True, slots=True)
class Match:
    """A released item that asks the same question as some other item."""

    benchmark: str
    id: str
    status: Status


class Asked(NamedTuple):
    """All that matching needs of an item."""

    id: str
    context: str | None
    question: str
    choices: list[str] | None


def released_among(warehouse: Warehouse, items: Sequence[Item | Asked]) -> dict[str, list[Match]]:
    """By id, the items that ask a released item's question, under whatever id and from whatever file."""
    asked: dict[str, list[Match]] = {}
    for row in warehouse.query(_RELEASED, brief=True) if items else ():
        status = "public" if row["public"] else "private" if row["was_private"] else "unpublished"
        text = _text(row["context"], row["question"], row["choices"])
        asked.setdefault(text, []).append(Match(row["benchmark"], row["id"], status))
    return {item.id: found for item in items if (found := asked.get(_text(item.context, item.question, item.choices)))}


def _text(context: str | None, question: str, choices: list[str] | None) -> str:
    """The same whatever the spacing and the order of options."""
    return " ".join(" ".join([context or "", question, *sorted(choices or ())]).split())


def private_among(warehouse: Warehouse, items: Sequence[Item | Asked]) -> set[str]:
    """The ids of those in a private split. An item stays in it until a published release has made it public."""
    return _among(warehouse, items, ["private"])


def withheld_among(warehouse: Warehouse, items: Sequence[Item]) -> set[str]:
    """The ids of those that may not leave: the private ones, and those of releases that were never published."""
    return _among(warehouse, items, ["private", "unpublished"])


def _among(warehouse: Warehouse, items: Sequence[Item | Asked], statuses: Collection[Status]) -> set[str]:
    def counts(matches: list[Match]) -> bool:
        return any(m.status in statuses for m in matches) and not any(m.status == "public" for m in matches)

    return {name for name, matches in released_among(warehouse, items).items() if counts(matches)}


def inherited_metadata(seed: Item) -> dict[str, Any]:
    """The seed's labels, such as its subject. Whatever may describe its answer would be false of a new item."""
    return {
        name: value
        for name, value in seed.metadata.items()
        if name == "canary"
        or not (
            _OF_THE_ANSWER.search(name)
            or any(len(str(part)) > _LONGEST_LABEL or isinstance(part, list | dict) for part in _parts(value))
            or (isinstance(value, str) and len(value) > 1 and value in (seed.answer, seed.answer_text))
        )
    }


def _parts(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def with_named_metadata(item: AnyItem, config: Config) -> AnyItem:
    named = _ALWAYS_KEPT | {metadata_key(name) for name in config.release.metadata}
    kept = {name: value for name, value in item.metadata.items() if metadata_key(name) in named}
    return item if len(kept) == len(item.metadata) else item.model_copy(update={"metadata": kept})


def public_fields(row: ReleasedItemRow, config: Config) -> dict[str, Any]:
    """A released item as a release file or an export has it."""
    fields = with_named_metadata(row, config).model_dump(include={*Item.model_fields, *_LINEAGE}, exclude_none=True)
    return fields | {"evidence": {name: value for name, value in row.evidence.items() if name in _EVIDENCE}}


@dataclass
class Corrections:
    """What reviews and audits changed in a set of items, by id."""

    rekeyed: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)


def corrected(
    items: Iterable[AnyItem], overrides: Overrides, seeds: Mapping[str, Item]
) -> tuple[list[AnyItem], Corrections]:
    """The items with reviewers' keys, and without those that are broken or whose key still waits for review."""
    kept, changes = [], Corrections()
    for given in items:
        item = overrides.rekeyed(given)
        if reason := _unfit(item, overrides, seeds):
            changes.left_out[item.id] = reason
            continue
        if item.answer != given.answer:
            changes.rekeyed.append(item.id)
            if isinstance(item, ReleasedItemRow):
                item = item.model_copy(update={"evidence": item.evidence | REKEYED})
        kept.append(item)
    return kept, changes


def _unfit(item: Item, overrides: Overrides, seeds: Mapping[str, Item]) -> str | None:
    if overrides.broken(item):
        if review := overrides.review(item):
            return "a reviewer edited it, and the next run verifies that" if review.edited else "a reviewer rejected it"
        return "an audit found it broken"
    if not isinstance(item, ReleasedItemRow):
        return None
    if any(overrides.broken(seeds[name]) for name in item.seeds if name in seeds):
        return "its seed was rejected or re-keyed"
    return (
        "its key is in doubt, and waits for review"
        if item.evidence.get("doubts") and not overrides.accepted(item)
        else None
    )
