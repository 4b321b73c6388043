"""A response that was made elsewhere, and gathering those of several files into one set."""

import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from ..schemas.items import Item
from .columns import as_text, listed, name_key
from .spool import Spool
from .tables import BadRow, Record, RowError

_TRUTHS: dict[str, bool] = dict.fromkeys(
    ("1", "true", "yes", "y", "t", "c", "correct", "right", "pass", "passed"), True
)
_TRUTHS |= dict.fromkeys(("0", "false", "no", "n", "f", "i", "incorrect", "wrong", "fail", "failed"), False)
_BLOCK = 4096
_UNKNOWN = ("", "null", "none", "nan", "na", "n/a")


class Response(NamedTuple):
    item_id: str
    model: str
    sample: int = 0
    reply: str | None = None
    """None if the source kept no text, or the call failed."""
    cut_off: bool = False
    correct: bool | None = None
    """The source's own verdict."""
    answer: str | None = None
    """The answer that the source took from the reply."""


@dataclass(slots=True)
class ResponseSet:
    items: list[Item] = field(default_factory=list)
    """The items, as far as the source gives them: a table of verdicts gives none."""
    responses: Spool[Response] = field(default_factory=Spool[Response])
    bad_rows: list[BadRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def _word(value: Any) -> str:
    word = unicodedata.normalize("NFKC", as_text(value, "correct")).lower().removesuffix(".")
    return found[1] if (found := re.fullmatch(r"([01])([.,]0+)?(e\+?0+)?", word)) else word


def read_verdict(value: Any) -> bool | None:
    word = _word(value)
    if word not in _TRUTHS and word not in _UNKNOWN:
        raise RowError(f"the verdict {word[:40]!r} is neither right nor wrong; write 1 or 0, or true or false")
    return _TRUTHS.get(word)


def is_verdict(value: Any) -> bool:
    return not isinstance(value, list | dict | bytes) and _word(value) in _TRUTHS


class Gatherer:
    """Keeps each item once, and numbers a model's responses to it."""

    def __init__(self) -> None:
        self.found = ResponseSet()
        self._items: dict[str, tuple[Item, str]] = {}
        self._samples: defaultdict[str, dict[str | tuple[str, int], int]] = defaultdict(dict)
        """By model and item, a bit for each sample taken. A million sets would fill the memory."""

    def add(self, record: Record, item: Item | str, model: str, sample: int | None = None, **given: Any) -> None:
        """`item` is an id where the source has no more of it. Without a `sample`, the next free one is taken."""
        item_id = sys.intern(item if isinstance(item, str) else item.id)
        if not item_id or not model:
            raise RowError(f"the {'model' if item_id else 'id'} is empty")
        taken = self._samples[model]
        for number in self._free_samples(taken, item_id) if sample is None else [sample]:
            # Samples may be numbered up to a billion, so each block of them has its own entry.
            block, bit = divmod(number, _BLOCK)
            key = (item_id, block) if block else item_id
            if not taken.get(key, 0) >> bit & 1:
                break
        else:
            raise RowError(f"an earlier row is already sample {sample} of {model!r} on the item {item_id!r}")
        if isinstance(item, Item):
            self._keep(item, record.place)
        taken[key] = taken.get(key, 0) | 1 << bit
        self.found.responses.append(Response(item_id, model, number, **given))

    @staticmethod
    def _free_samples(taken: dict[str | tuple[str, int], int], item_id: str) -> Iterator[int]:
        for block in count():
            bits = taken.get((item_id, block) if block else item_id, 0)
            if (first := (~bits & (bits + 1)).bit_length() - 1) < _BLOCK:
                yield block * _BLOCK + first

    def _keep(self, item: Item, place: str) -> None:
        first, first_place = self._items.setdefault(item.id, (item, place))
        if first is item:
            return
        for name in ("question", "context", "choices", "answer"):
            if getattr(first, name) != getattr(item, name):
                raise RowError(f"the item {item.id!r} has another {name} at {first_place}")
        # A column that varies between an item's rows describes the responses, not the item.
        for key in [key for key, value in first.metadata.items() if item.metadata.get(key) != value]:
            del first.metadata[key]

    def finish(self) -> ResponseSet:
        self.found.items = [item for item, _ in self._items.values()]
        spellings = defaultdict(list)
        for model in (model for model, answered in self._samples.items() if answered):
            spellings[name_key(model)].append(model)
        alike = [names for names in spellings.values() if len(names) > 1]
        self.found.notes += [
            f"{listed(names)} are spelt almost alike, and are read as different models." for names in alike
        ]
        return self.found
