"""The README of an export."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ...schemas.items import Item
from .about import About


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
