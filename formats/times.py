"""Reading times as logs and spreadsheets write them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from itertools import product

from ..schemas.errors import InputError
from .tables import RowError

_UNIX = re.compile(r"\d{10}(?:\d{3}){0,3}(?:\.\d+)?")
_SLASHED = re.compile(r"(\d\d?)[/-](\d\d?)[/-]\d\d(?:\d\d)?\b")
_DAYS = ("%Y/%m/%d", "%d.%m.%Y", "%d.%m.%y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y", "%d-%b-%y")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")


class Times:
    """Reads one column. Whether 03/04/2026 is in March is settled by `day_first`, or else by the column's dates."""

    def __init__(self, texts: Iterable[str], day_first: bool | None, where: str) -> None:
        dates = [found for text in texts if (found := _SLASHED.match(text))]
        if dates and day_first is None:
            day_first, month_first = (any(int(date[part]) > 12 for date in dates) for part in (1, 2))
            if day_first == month_first:
                raise InputError(
                    f"{where}: the date {dates[0][0]} may start with its day or its month. "
                    "Say which with --set portfolio.day_first=true or false."
                )
        order = ("%d", "%m") if day_first else ("%m", "%d")
        slashed = [mark.join([*order, year]) for mark in "/-" for year in ("%Y", "%y")]
        self._forms = defaultdict(list)
        for day, clock in product((*slashed, *_DAYS), _CLOCKS):
            self._forms[_shape(day + clock)].append(day + clock)

    def read(self, text: str) -> datetime | None:
        """In UTC, which a time without a zone is taken to be."""
        if not text:
            return None
        try:
            time = self._parse(text.removesuffix(" UTC"))
            return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
        except (ValueError, OverflowError):
            raise RowError(f"the time {text[:40]!r} is neither like 2026-03-01T09:30:00Z nor a Unix time") from None

    def _parse(self, text: str) -> datetime:
        if _UNIX.fullmatch(text):  # Seconds, or thousandths, millionths or billionths of one.
            return datetime.fromtimestamp(float(text) / 10 ** (len(text.partition(".")[0]) - 10), UTC)
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            text = " ".join(text.replace(",", " ").split())
            for form in self._forms[_shape(text)]:
                with suppress(ValueError):
                    return datetime.strptime(text, form)
            raise


def _shape(text: str) -> str:
    """The marks between the parts of a time, or of a form. Trying every form on every row would be slow."""
    return re.sub(r"[^ /.:-]", "", text)
