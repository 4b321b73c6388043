"""Turning the rows of one table into items."""

import re
import traceback
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction

from pydantic import ValidationError

from ..schemas.errors import BenchwrightError, InputError
from ..schemas.items import LETTERS, Item
from ..schemas.kinds import KINDS
from ..schemas.settings.reading import Reading
from .cells import restore_cell
from .choice_keys import letter_of, resolve_keys
from .columns import listed, missing_column, name_key
from .drafts import Draft, Drafter, digest
from .keys import decimal_mark, infer_kind, key_fault, plain_key, plain_number
from .layout import EXPORT_COLUMNS, Layout
from .tables import Record, RowError, Table


@dataclass(slots=True)
class ItemRow:
    record: Record
    item: Item
    named: bool
    """The id is the source's own, not a digest."""


def item_rows(table: Table, layout: Layout, reading: Reading, reserved: Collection[str] = ()) -> list[ItemRow]:
    """The good rows of a table. Bad rows and notes are added to the table's own."""
    fields = layout.fields
    if "question" not in fields:
        raise missing_column(table, "question", ", or set read.header to false if the first row is data")
    if not (fields.keys() & {"answer", "solution", "rubric", "choices"} or reading.answer or reading.rubric):
        raise missing_column(table, "answer", ", or give every item the same read.answer or read.rubric")
    drafter = Drafter(layout, reading, {*reserved, *_undo_export(table)})
    drafts = []
    for record in table.records:
        try:
            drafts.append(drafter.draft(record))
        except (RowError, RecursionError) as error:
            table.bad_rows.append(record.bad(error))
    keyless = not any(
        draft.key or draft.rubric or (draft.options and draft.options.marked is not None) for draft in drafts
    )
    if drafts and keyless and "answer" not in fields and not reading.rubric:
        raise missing_column(table, "answer")
    faults = _settle_choices(drafts, reading, native=layout.is_native)
    decimal = _settle_kinds(table, drafts, reading, faults, prompted=name_key(fields["question"][-1]) != "question")
    rows = []
    for draft in drafts:
        try:
            if fault := faults.get(id(draft)):
                raise RowError(fault)
            rows.append(ItemRow(draft.record, _item(draft, table, reading, decimal), bool(draft.id)))
        except RowError as error:
            table.bad_rows.append(draft.record.bad(error))
        except ValidationError as error:
            table.bad_rows.append(draft.record.bad(error.errors()[0]["msg"].removeprefix("Value error, ")))
        except BenchwrightError:
            raise
        except Exception:  # A plug-in's kind has a fault.
            table.bad_rows.append(draft.record.bad(traceback.format_exc()))
    return rows


def _undo_export(table: Table) -> set[str]:
    """If Benchwright wrote the table, restore its cells and return the columns that are no part of an item."""
    columns = set(table.columns)
    exported = columns >= set(Item.model_fields)
    if not exported and not columns >= {"kind", "seed_id", "operator", "evidence"}:
        return set()
    for record in table.records if exported and table.delimiter else ():
        record.values.update({name: restore_cell(cell) for name, cell in record.values.items()})
    # Items of one seed are not independent, and intervals need to know it.
    seeds = {
        str(record.values["id"]): record.values.get("seed_id") for record in table.records if "id" in record.values
    }
    known = [str(seed) for seed in seeds.values() if seed]
    return set(EXPORT_COLUMNS) - ({"seed_id"} if len(set(known)) < len(known) else set())


def _settle_choices(drafts: list[Draft], reading: Reading, *, native: bool) -> dict[int, str]:
    """Give each row with options its key as a letter. Returns the faults, by the identity of their drafts."""
    faults, keyed, rows = {}, [], []
    for draft in drafts:
        if not draft.options:
            continue
        draft.kind = draft.kind or "choice"
        if not KINDS[draft.kind].has_options:
            continue
        if len(draft.options.texts) > len(LETTERS):
            faults[id(draft)] = f"the row has {len(draft.options.texts)} options, past the limit of {len(LETTERS)}"
        elif draft.options.marked is not None:
            draft.key, draft.aliases = LETTERS[draft.options.marked], []
        elif any(alias != draft.key and letter_of(alias) for alias in draft.aliases) or (
            draft.key.isdigit() and any(alias.isdigit() for alias in draft.aliases)
        ):
            faults[id(draft)] = "the row has several keys, and a choice item has one"
        elif draft.key:
            keyed.append(draft)
            rows.append((draft.record.place, draft.key, draft.options))
    for draft, key in zip(keyed, resolve_keys(rows, reading, "letter" if native else None), strict=True):
        if isinstance(key, str):
            faults[id(draft)] = key
        else:
            draft.key = LETTERS[key]
    return faults


def _settle_kinds(
    table: Table, drafts: list[Draft], reading: Reading, faults: dict[int, str], *, prompted: bool
) -> str:
    """Give every other row its kind. Returns the file's decimal mark."""
    for draft in drafts:
        if not draft.kind and draft.rubric and infer_kind(draft.key, ".", prompted=prompted) != "behaviour":
            draft.kind = "text"
    figures = [(d.record.place, d.key) for d in drafts if (not d.kind or KINDS[d.kind].is_number) and not d.worked]
    decimal = reading.decimal or decimal_mark(figures, table.delimiter, table.notes)
    unsettled = [draft for draft in drafts if not draft.kind]
    has_choices = any(draft.kind and KINDS[draft.kind].has_options for draft in drafts)
    _refuse_labels(table, [draft for draft in unsettled if draft.key], has_choices)
    for draft in unsettled:
        draft.kind = infer_kind(draft.key, "." if draft.worked else decimal, prompted=prompted)
    counts = Counter(draft.kind for draft in unsettled if draft.key)
    mostly_text, mostly_numbers = (counts[kind] * 2 > counts.total() for kind in ("text", "numeric"))
    for draft in unsettled:
        if fault := key_fault(draft.key, among_numbers=mostly_numbers):
            faults[id(draft)] = fault
        elif has_choices and (letter := letter_of(draft.key)) and not letter[1]:
            faults[id(draft)] = f"the key {draft.key!r} names an option, but the row has none"
        elif mostly_text and (draft.kind == "behaviour" or draft.aliases or re.match(r"0\d", draft.key)):
            draft.kind = "text"
    odd = [draft for draft in unsettled if draft.kind == "text" and draft.key and id(draft) not in faults]
    if odd and mostly_numbers:
        table.notes.append(
            f"{odd[0].record.place}: the key {odd[0].key[:40]!r} is read as text, though most keys are numbers "
            f"(such keys: {len(odd)}). Set read.kind to numeric if all must be numbers."
        )
    elif sum(bool(re.fullmatch(r"-?[\d.,]+ ?[^\W\d]\S*", draft.key)) for draft in odd) * 2 > len(odd):
        table.notes.append(f"{table.name}: keys such as {odd[0].key!r} are read as text. Drop the units for numbers.")
    return decimal


def _refuse_labels(table: Table, drafts: list[Draft], has_choices: bool) -> None:
    """Stop at keys that are labels for something that the file does not show."""
    keys = {draft.key for draft in drafts}
    letters = [letter_of(key) for key in keys]
    if len(drafts) > 1 and not has_choices and all(letter and letter[0] < 10 and not letter[1] for letter in letters):
        raise InputError(
            f"{table.name}: the keys are letters, but no options were found in the columns {listed(table.columns)}. "
            "List their columns in read.columns.choices, or set read.kind to text."
        )
    if len(drafts) >= 10 and keys == {"0", "1"}:
        raise InputError(f"{table.name}: every key is 0 or 1. Set read.kind to boolean or numeric.")


def _item(draft: Draft, table: Table, reading: Reading, decimal: str) -> Item:
    kind = KINDS[draft.kind or "text"]
    rubric = draft.rubric or (None if kind.closed else reading.rubric)
    if not draft.key and (kind.closed or not rubric):
        raise RowError("the answer is empty")
    choices = draft.options.texts if draft.options else None
    if choices and not kind.has_options:
        draft.metadata["choices"], choices = choices, None
    if table.canary:
        draft.metadata.setdefault("canary", table.canary)
    key = draft.key if kind.has_options else plain_key(draft.key, kind.name, "." if draft.worked else decimal)
    return Item(
        id=draft.id or digest(draft.question, draft.context, *(choices or ())),
        question=draft.question,
        answer=key,
        kind=kind.name,
        choices=choices,
        context=draft.context or None,
        solution=draft.solution or None,
        aliases=[alias for alias in dict.fromkeys(draft.aliases) if alias not in ("", draft.key)] or None,
        tolerance=_tolerance(draft.tolerance, decimal) if draft.tolerance else None,
        rubric=rubric or None,
        metadata=draft.metadata,
    )


def _tolerance(text: str, decimal: str) -> float:
    # Whole-number keys leave the decimal mark unknown, and 0,5 can mean only one thing.
    number = plain_number(text, decimal) or plain_number(text, ",")
    if "%" in text or not number or len(number) > 100:
        raise RowError(f"the tolerance {text[:60]!r} is not a plain number")
    return float(Fraction(number))
