"""What an export says about a release, and the rows that every format is made from."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...schemas.calls import Message
from ...schemas.items import Item

Files = dict[str, bytes]
"""An export's files, by their paths within it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class About:
    name: str
    messages: Callable[[Item], list[Message]]
    """The solver's prompt, so that another harness asks exactly what `evaluate` asks."""
    version: str = "1"
    canary: str = ""
    method: str = ""
    """Markdown for the card, like `limits`. The other texts are escaped."""
    limits: str = ""
    scores: Sequence[Mapping[str, Any]] = ()
    """The rows of a table for the card."""
    lineage: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Each item's `seed_id`, `operator` and `evidence`, by its id."""
    rekeyed: Sequence[str] = ()
    """The ids of the items that have a reviewer's key."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Why each of these ids is not in the export."""
    temperature: float = 0.0
    max_tokens: int = 1024

    @property
    def task(self) -> str:
        """The name under which a harness knows the release; the prefix keeps it from hiding a built-in task."""
        return "_".join(["benchwright", *re.findall("[a-z0-9]+", self.name.lower())])


def rows_of(items: Sequence[Item], about: About) -> list[dict[str, Any]]:
    """Each item's fields, then its lineage and the canary. Every row has the same keys."""
    names = ("seed_id", "operator", "evidence") if about.lineage else ()
    canary = {"canary": about.canary} if about.canary else {}
    return [
        item.model_dump(mode="json") | {name: about.lineage.get(item.id, {}).get(name) for name in names} | canary
        for item in items
    ]


def json_lines(rows: Sequence[Mapping[str, Any]]) -> bytes:
    text = "".join(json.dumps(row, ensure_ascii=False, default=str) + "\n" for row in rows)
    # Some readers split lines at these as well.
    return re.sub("[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text).encode()


def as_cell(value: Any) -> str | None:
    """A value for a column of text."""
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def card(items: Sequence[Item], about: About, use: str) -> str:
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in Counter(item.kind for item in items).most_common())
    sections = {
        "Use": use,
        "Method": about.method,
        "Lineage": _lineage(items, about),
        "Corrections": _corrections(about),
        "Scores": _table(about.scores),
        "Limits": about.limits,
        "Canary": _escaped(about.canary),
    }
    top = f"# {_escaped(about.name)}\n\nVersion {_escaped(about.version)}, exported by Benchwright. Items: {kinds}.\n"
    return top + "".join(f"\n## {title}\n\n{text.strip()}\n" for title, text in sections.items() if text)


def _lineage(items: Sequence[Item], about: About) -> str:
    known = [about.lineage[item.id] for item in items if item.id in about.lineage]
    if not known:
        return ""
    operators = Counter(str(entry.get("operator")) for entry in known)
    return (
        "Each row names the seed that it came from (`seed_id`), how it was made (`operator`) and how its key was "
        f"established (`evidence`). Seeds: {len({entry.get('seed_id') for entry in known}):,}.\n\n"
        + _table([{"operator": operator, "items": count} for operator, count in operators.most_common()])
    )


def _corrections(about: About) -> str:
    changes = dict.fromkeys(about.rekeyed, "a reviewer corrected its key")
    changes |= {name: f"left out: {reason}" for name, reason in about.left_out.items()}
    table = _table([{"item": name, "change": change} for name, change in sorted(changes.items())])
    return table and f"Any scores below were measured before these changes.\n\n{table}"


def _table(rows: Sequence[Mapping[str, Any]]) -> str:
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [list(map(_escaped, names)), ["---"] * len(names), *([_escaped(r.get(n)) for n in names] for r in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else ""


def _escaped(value: Any) -> str:
    text = "" if value is None else f"{value:.3f}" if isinstance(value, float) else " ".join(str(value).split())
    text = re.sub(r"[\\`*\[\]|#~]|(?<!\w)_|_(?!\w)", r"\\\g<0>", text)
    return text.replace("&", "&amp;").replace("<", "&lt;")
