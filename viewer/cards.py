"""An item and its seeds as they are shown: each one's passage, question and key, with the differences marked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from ..schemas.items import Item
from ..tasks.audit.sheets import shown_key
from ..tasks.prompting import posed
from . import text

_STARTS_AS_CODE = re.compile(r"\s*(?:from \S+ import |import \w|(?:async )?def \w+\(|class \w+[(:])")


@dataclass(frozen=True)
class Card:
    item: Item
    question: Markup | str
    key: Markup | str
    marked: bool = False


def language_of(item: Item) -> str | None:
    """That of its key and answers, if they are programs."""
    return "sql" if item.database else "python" if item.tests else None


def cards(item: Item, others: Sequence[Item], *, raw: bool = False) -> list[Card]:
    """The item's, and then the others'. Differences are marked only against a single other."""
    if raw or len(others) != 1:
        return [Card(one, _asked(one) if raw else text.drawn(_source(one)), _key(one)) for one in (item, *others)]
    (other,) = others
    marked = text.differences(_source(other), _source(item))
    old, new = marked or (text.drawn(_source(other)), text.drawn(_source(item)))
    return [Card(item, new, _key(item, other), bool(marked)), Card(other, old, _key(other, item), bool(marked))]


def _asked(item: Item) -> str:
    """A database's schema is long and the same for many items, so it is shown apart."""
    return item.question if item.database else posed(item)


def _source(item: Item) -> str:
    """HumanEval's questions, for one, are code with no fence."""
    asked = _asked(item)
    bare_code = item.tests and _STARTS_AS_CODE.match(asked) and "~~~~" not in asked
    return f"~~~~python\n{asked.strip()}\n~~~~" if bare_code else asked


def _key(item: Item, other: Item | None = None) -> Markup | str:
    if not (language := language_of(item)):
        return shown_key(item)
    lines, known = item.answer.strip().split("\n"), {line.strip() for line in other.answer.split("\n")} if other else ()
    own = [at for at, line in enumerate(lines) if line.strip() and line.strip() not in known]
    shares_a_line = len(own) < sum(bool(line.strip()) for line in lines)
    return text.code("\n".join(lines), language, own if shares_a_line else ()) if item.answer.strip() else ""
