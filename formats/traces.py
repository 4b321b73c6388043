"""Reading production traces."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import product
from pathlib import Path
from typing import Any

from ..schemas.errors import InputError
from ..schemas.settings.reading import Reading
from ..schemas.tables.traces import SIGNALS, TraceRow
from .columns import name_key
from .records import (
    BadRow,
    Column,
    Record,
    RowError,
    Table,
    as_text,
    match_columns,
    nothing_usable,
    read_tables,
    value_at,
)
from .tables import collector_paused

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


WANTED = {
    "id": ("id", "trace_id", "request_id"),
    "system": ("system", "system_name", "model", "model_name", "agent", "bot"),
    "session": ("session", "session_id", "conversation_id", "thread_id"),
    "time": ("time", "timestamp", "created_at", "started_at", "start_time", "datetime", "date", "ts"),
    "question": (
        "question",
        "input",
        "prompt",
        "query",
        "user_message",
        "messages",
        "conversation",
        "gen_ai.input.messages",
    ),
    "context": ("context", "passage"),
    "reply": ("reply", "output", "response", "completion", "answer", "gen_ai.output.messages"),
    "correction": ("correction", "corrected_answer", "corrected_reply", "corrected_output", "correct_answer"),
    "abandoned": ("abandoned", "abandonment", "abandon", "user_abandoned"),
    "corrected": ("corrected", "user_corrected", "edited"),
    "escalated": ("escalated", "escalation", "handoff", "handed_over"),
    "defect": ("defect", "downstream_defect", "defects", "downstream_defects"),
    "outcome": ("outcome", "outcomes", "signal", "signals"),
}
_FLAGS: dict[str, bool] = {
    **dict.fromkeys(("true", "yes", "y", "t", "1", "1.0"), True),
    **dict.fromkeys(("false", "no", "n", "f", "0", "0.0"), False),
}
_NOTHING = {"", "-", "nan", "nat", "na", "n/a", "#n/a", "<na>", "null", "none", "\\n"}
_WENT_WELL = ("ok", "success", "succeeded", "resolved", "completed", "accepted", "none")
_LABELS = {name_key(name): signal for signal in SIGNALS for name in WANTED[signal]} | {"correction": "corrected"}


@dataclass
class Traces:
    rows: list[TraceRow] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@collector_paused()
def read_traces(source: str | Path, reading: Reading, *, day_first: bool | None = None) -> Traces:
    """A signal that a trace does not record is None, unless no trace ever says that it did not happen."""
    traces, drafts = Traces(), {}
    unnamed: Counter[str] = Counter()
    for table in read_tables(source, WANTED, reading):
        traces.bad_rows += table.bad_rows
        columns = _columns(table, reading) if table.records else {}
        traces.notes += table.notes
        stamps = (str(value_at(record.values, columns.get("time"))).strip() for record in table.records)
        times = Times(stamps, day_first, table.name)
        for record in table.records:
            try:
                draft = _draft({name: _value(record, name, column) for name, column in columns.items()}, times)
                if not draft["id"]:
                    digest = hashlib.sha256(repr(draft).encode()).hexdigest()[:16]
                    unnamed[digest] += 1
                    draft["id"] = f"{digest}-{unnamed[digest]}"
                if drafts.setdefault((draft["system"], draft["id"]), draft) is not draft:
                    raise RowError(f"an earlier trace has the id {draft['id']}")
            except RowError as error:
                traces.bad_rows.append(record.bad(error))
    if not drafts:
        raise nothing_usable(source, "traces", traces.bad_rows)
    ordered = [drafts[key] for key in sorted(drafts)]
    traces.notes += [note for signal in SIGNALS if (note := _settle(signal, ordered))]
    traces.rows = [TraceRow(**{name: draft[name] for name in TraceRow.model_fields}) for draft in ordered]
    return traces


def _columns(table: Table, reading: Reading) -> dict[str, Column]:
    columns = match_columns(table, WANTED, reading.columns)
    if "correction" in columns and "corrected" not in columns and "correction" not in reading.columns:
        values = {str(value_at(record.values, columns["correction"])).strip().lower() for record in table.records}
        if values <= {*_FLAGS, *_NOTHING}:
            columns["corrected"] = columns.pop("correction")
    if not columns.keys() & {*SIGNALS, "correction", "outcome"}:
        raise InputError(
            f"{table.name} has no column that says how a trace went. Its columns are {', '.join(table.columns)}. "
            f"Name one with --column FIELD=NAME, where FIELD is {', '.join(SIGNALS)} or outcome."
        )
    if "system" not in columns:
        table.notes.append(f"{table.name} names no system, so its traces count as those of `production`.")
    return columns


def _value(record: Record, name: str, column: Column) -> Any:
    """Exports write a missing value as a word, and `NaN` must not count as a correction, nor `NULL` as a session."""
    value = value_at(record.values, column)
    word = isinstance(value, str) and name not in ("question", "reply", "outcome") and value.strip().lower()
    return None if word in _NOTHING else value


def _draft(values: dict[str, Any], times: Times) -> dict[str, Any]:
    texts = values | _exchange(values)
    names = ("id", "system", "session", "question", "context", "reply", "correction")
    draft: dict[str, Any] = {name: as_text(texts.get(name), name) or None for name in names}
    if "system" not in values:
        draft["system"] = "production"
    elif not draft["system"] or len(draft["system"]) > 100:
        raise RowError("the system is blank or too long for a name; name its column with --column system=NAME")
    draft["happened_at"] = times.read(as_text(values.get("time"), "time"))
    draft["labels"] = labels = _labels(values.get("outcome"))
    for signal in SIGNALS:
        draft[signal] = True if labels and signal in labels else _flag(values.get(signal), signal)
    if draft["correction"] and draft["corrected"] is None:
        draft["corrected"] = True
    return draft


def _exchange(values: dict[str, Any]) -> dict[str, Any]:
    """Chat messages as the last thing that the user said, the turns before it and the reply after it."""
    asked, reply = _unpacked(values.get("question")), _unpacked(values.get("reply"))
    asked = asked.get("messages", asked) if isinstance(asked, dict) else asked
    asked = [asked] if _is_message(asked) else asked
    said = reply[-1] if isinstance(reply, list) and reply else reply
    found = {"reply": _content(said)} if isinstance(said, dict) and said.keys() & {"content", "parts"} else {}
    if not isinstance(asked, list):
        return found
    if not all(isinstance(message, dict) and "role" in message for message in asked):
        raise RowError("the question is a list, but not of messages with a role and a content")
    turns = [(one["role"], text) for one in asked if one["role"] in ("user", "assistant") and (text := _content(one))]
    last = max((index for index, (role, _) in enumerate(turns) if role == "user"), default=None)
    if last is None:
        return found | {"question": None}
    earlier = [as_text(values.get("context"), "context"), *(f"{role}: {text}" for role, text in turns[:last])]
    if reply is None and turns[last + 1 :]:
        found["reply"] = turns[-1][1]
    return found | {"question": turns[last][1], "context": "\n".join(earlier)}


def _unpacked(value: Any) -> Any:
    """Chat messages that an export wrote as a string of JSON, as Langfuse and OpenTelemetry do. Other text stays."""
    with suppress(ValueError, RecursionError):
        if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
            found = json.loads(value)
            inner = found.get("messages", [found]) if isinstance(found, dict) else found
            if isinstance(inner, list) and inner and all(map(_is_message, inner)):
                return found
    return value


def _is_message(value: Any) -> bool:
    return isinstance(value, dict) and "role" in value and bool(value.keys() & {"content", "parts", "tool_calls"})


def _content(message: dict[str, Any]) -> str:
    content = message.get("content", message.get("parts"))
    if isinstance(content, list):
        return "\n".join(filter(None, map(_part_text, content))).strip()
    return as_text(content, "question")


def _part_text(part: Any) -> str:
    """OpenTelemetry's parts keep their text in `content`. Reasoning and tool calls are not what was said."""
    if not isinstance(part, dict):
        return as_text(part)
    return as_text(part.get("text", part.get("content") if part.get("type") == "text" else None))


def _flag(value: Any, signal: str) -> bool | None:
    text = as_text(value, signal).lower()
    if text.isdecimal():
        return bool(text.strip("0"))
    if text and text not in _FLAGS:
        raise RowError(f"{signal} is {text[:40]!r}, which is neither true nor false")
    return _FLAGS.get(text)


def _labels(value: Any) -> list[str] | None:
    """The signals that an outcome names: none if all went well, and None if it is blank."""
    parts = value if isinstance(value, list) else re.split(r"[,;|]", as_text(value, "outcome"))
    keys = [name_key(text) for part in parts if (text := as_text(part, "outcome"))]
    if unknown := [key for key in keys if key not in _LABELS and key not in _WENT_WELL]:
        raise RowError(f"the outcome {unknown[0][:40]!r} is not one of {', '.join(SIGNALS)}, ok or resolved")
    return sorted({_LABELS[key] for key in keys if key in _LABELS}) if keys or value == [] else None


def _settle(signal: str, drafts: list[dict[str, Any]]) -> str | None:
    """Decide what a blank means, and say so where that was a choice."""
    if any(draft["labels"] and signal in draft["labels"] for draft in drafts):
        for draft in drafts:
            if draft[signal] is None and draft["labels"] is not None:
                draft[signal] = False
    counts = Counter(draft[signal] for draft in drafts)
    if not counts[None] or counts[None] == len(drafts):
        return None
    if counts[False]:
        return f"Traces that leave `{signal}` blank are left out of its rate: {counts[None]:,}."
    for draft in drafts:
        draft[signal] = bool(draft[signal])
    return f"`{signal}` is never false, so a blank counts as false."
