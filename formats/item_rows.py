"""Turning the rows of one table into items."""

import re
import traceback
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from pydantic import ValidationError

from ..schemas.errors import BenchwrightError, InputError
from ..schemas.items import LETTERS, Item
from ..schemas.kinds import KINDS
from ..schemas.settings.reading import Reading
from ..scoring.grading import parse_boolean
from ..scoring.grading.values import NO_LITERAL, is_literal, is_version, parse_literal
from .answers import decimal_mark, infer_kind, key_fault, plain_key, plain_number
from .cells import restore_cell
from .choice_keys import letter_of, resolve_keys
from .columns import listed, missing_column, name_key
from .drafts import Draft, Drafter, digest
from .layout import EXPORT_COLUMNS, Layout
from .tables import Record, RowError, Table

_THIRD_LABEL = re.compile(
    r"maybe|unknown|uncertain|unclear|unsure|neither|neutral|both|unanswerable|(?:not|can) ?\w* .*"
)


@dataclass(slots=True)
class SourceItem:
    record: Record
    item: Item
    named: bool
    """The id is the source's own, not a digest."""


def item_rows(table: Table, layout: Layout, reading: Reading, reserved: Collection[str] = ()) -> list[SourceItem]:
    """The good rows of a table. Bad rows and notes are added to the table's own."""
    fields = layout.fields
    if "question" not in fields:
        raise missing_column(table, "question", ", or set read.header to false if the first row is data")
    if not (layout.has_key or reading.answer or reading.rubric):
        raise missing_column(table, "answer", ", or give every item the same read.answer or read.rubric")
    drafter = Drafter(layout, reading, {*reserved, *_undo_export(table)})
    drafts = []
    for record in table.records:
        try:
            drafts.append(drafter.draft(record))
        except (RowError, RecursionError) as error:
            table.bad_rows.append(record.bad(error))
    keyless = not any(
        draft.key or draft.rubric or draft.tests or (draft.options and draft.options.marked is not None)
        for draft in drafts
    )
    if drafts and keyless and "answer" not in fields and not reading.rubric:
        raise missing_column(table, "answer")
    if not layout.is_native:
        _settle_lists(table, drafts, name_key(fields.get("answer", ("",))[-1]))
    faults = _settle_choices(drafts, reading, native=layout.is_native)
    decimal = _settle_kinds(table, drafts, reading, faults, prompted=name_key(fields["question"][-1]) != "question")
    rows, folder = [], Path(table.name).expanduser().parent
    for draft in drafts:
        try:
            if fault := faults.get(id(draft)):
                raise RowError(fault)
            rows.append(SourceItem(draft.record, _item(draft, table, reading, decimal, folder), bool(draft.id)))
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
    exported = columns >= {"id", "question", "answer", "kind", "choices", "context", "solution", "aliases", "metadata"}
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


def _settle_lists(table: Table, drafts: list[Draft], column: str) -> None:
    """Tell a key that is one list from a list of keys, and a file of literals from one of words."""
    open_ = [draft for draft in drafts if not draft.options and (draft.key or draft.listed)]
    cells = [
        draft.listed if draft.listed and (draft.aliases or _is_text(draft)) else draft.key
        for draft in open_
        if not draft.kind
    ]
    several = column.endswith("s") or column in ("ideal", "target", "text")
    marked = [cell for cell in cells if is_literal(cell)]
    texts = [cell for cell in marked if cell.startswith(("['", '["')) or (several and cell.startswith("["))]
    literals = (
        len(marked) > len(texts)
        and len(marked) * 2 > len(cells)
        and all(parse_literal(cell) is not NO_LITERAL for cell in cells)
        and not all(cell.startswith(("(", '"')) for cell in marked)  # Points and titles.
    )
    split = []
    for draft in open_:
        draft.kind = draft.kind or ("literal" if literals else None)
        if not draft.listed or (draft.kind and KINDS[draft.kind].executed):
            continue
        if draft.kind == "literal" or (not several and _is_one_answer(draft, table, len(texts) == len(cells))):
            draft.key, draft.aliases = draft.listed, []
        elif draft.aliases and not several:
            split.append(draft)
    if split:
        table.notes.append(
            f"{split[0].record.place}: each part of the key {split[0].listed[:40]} is read as a right answer "
            f"(such keys: {len(split):,}). If the list is one answer, set read.kind to literal."
        )


def _is_text(draft: Draft) -> bool:
    """Whether the key is a list that is written as text."""
    cells = draft.record.values.values()
    return bool(draft.listed) and any(isinstance(cell, str) and cell.strip() == draft.listed for cell in cells)


def _is_one_answer(draft: Draft, table: Table, all_lists: bool) -> bool:
    """A list of numbers is, and so is a list that is written as text where it need not be."""
    if _is_text(draft):
        return bool(draft.kind) or not (all_lists or table.delimiter)
    return bool(draft.aliases) and not draft.listed.startswith('["')


def _several_keys(draft: Draft) -> list[str]:
    """The keys of a row with options: a list, or letters as in `ACD` and `A, C`."""
    assert draft.options
    letters = LETTERS[: len(draft.options.texts)]
    if draft.listed or draft.key in draft.options.texts:
        return list(dict.fromkeys([draft.key, *(draft.aliases if draft.listed else ())]))
    if draft.key.startswith("[") and isinstance(numbers := parse_literal(draft.key), list) and numbers:
        return list(map(str, numbers))
    parts = re.sub(r"\band\b|[\s,;|/&、，()]", "", draft.key)
    return list(parts) if len(set(parts)) == len(parts) > 1 and set(parts) <= set(letters) else [draft.key]


def _settle_choices(drafts: list[Draft], reading: Reading, *, native: bool) -> dict[int, str]:
    """Give each row with options its key as a letter. Returns the faults, by the identity of their drafts."""
    faults, keyed, rows, chosen = {}, [], [], defaultdict(set)
    unnamed = [draft for draft in drafts if draft.options and not draft.kind]
    for draft in drafts:
        if not draft.options or (draft.kind and not KINDS[draft.kind].has_options):
            continue
        if len(draft.options.texts) > len(LETTERS):
            faults[id(draft)] = f"the row has {len(draft.options.texts)} options, past the limit of {len(LETTERS)}"
        elif draft.options.marked is not None:
            chosen[id(draft)], draft.aliases = set(draft.options.marked), []
        elif not draft.listed and any(alias != draft.key and letter_of(alias) for alias in draft.aliases):
            faults[id(draft)] = "the row has several keys, and a choice item has one"
        elif draft.key:
            for key in _several_keys(draft):
                keyed.append(draft)
                rows.append((draft.record.place, key, draft.options))
            draft.aliases = [] if draft.listed else draft.aliases
    for draft, key in zip(keyed, resolve_keys(rows, reading, "letter" if native else None), strict=True):
        if isinstance(key, str):
            faults[id(draft)] = key
        else:
            chosen[id(draft)].add(key)
    # One kind for the file, or the prompt would tell which rows have several right options.
    several = any(len(chosen.get(id(draft), ())) > 1 for draft in unnamed)
    for draft in unnamed:
        draft.kind = "multi_choice" if several else "choice"
    for draft in drafts:
        if id(draft) in chosen:
            draft.key = "".join(LETTERS[index] for index in sorted(chosen[id(draft)]))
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
    _keep_labels_as_text(table, [draft for draft in unsettled if draft.key])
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


def _keep_labels_as_text(table: Table, drafts: list[Draft]) -> None:
    """Digits that are a name and not an amount, and yes and no beside a third label."""
    figures = [draft for draft in drafts if draft.key.isdigit()]
    padded = [draft for draft in figures if re.match(r"0\d", draft.key)]
    # A contest pads its answers to three digits. Bits and postcodes are longer, or use only 0 and 1.
    amounts = all(len(draft.key) <= 3 for draft in figures) and any(draft.key.strip("01") for draft in padded)
    if padded and amounts and len(figures) >= 10:
        table.notes.append(f"{padded[0].record.place}: {padded[0].key} is read as a number; see read.kind.")
    else:
        widths = {len(draft.key) for draft in padded}
        for draft in figures if len({len(draft.key) for draft in figures}) == len(widths) == 1 else padded:
            draft.kind = "text"
    for draft in drafts:
        if is_version(draft.key, draft.question) or re.fullmatch(r"\d\d?(?:,[1-9]\d)+,[1-9]\d\d", draft.key):
            draft.kind = "text"
    others = Counter(draft.key.casefold() for draft in drafts if draft.kind != "boolean")
    labels = all(count > 1 or _THIRD_LABEL.fullmatch(key) for key, count in others.items())
    if 0 < len(others) <= 3 and labels and not any(KINDS[draft.kind or ""].is_number for draft in drafts):
        for draft in (draft for draft in drafts if draft.kind == "boolean"):
            draft.kind = "text"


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


def _item(draft: Draft, table: Table, reading: Reading, decimal: str, folder: Path) -> Item:
    kind = KINDS[draft.kind or "text"]
    rubric = draft.rubric or (None if kind.closed or kind.executed else reading.rubric)
    if not draft.key and (kind.closed or not (rubric or draft.tests)):
        raise RowError("the answer is empty")
    choices = draft.options.texts if draft.options else None
    if choices and not kind.has_options:
        draft.metadata["choices"], choices = choices, None
    if table.canary:
        draft.metadata.setdefault("canary", table.canary)
    key = draft.key if kind.has_options else plain_key(draft.key, kind.name, "." if draft.worked else decimal)
    own = {name: getattr(draft, name) or None for name in ("tests", "entry_point", "database")}
    draft.metadata |= {name: value for name, value in own.items() if value and name not in kind.fields}
    match_case = parse_boolean(draft.match_case) if draft.match_case else None if kind.closed else reading.match_case
    fields = {
        "id": draft.id or digest(draft.question, draft.context, *(choices or ()), *filter(None, [draft.database])),
        "question": "\n".join(filter(None, [table.instruction, draft.question])),
        "answer": key,
        "kind": kind.name,
        "choices": choices,
        "context": draft.context or None,
        "solution": draft.solution or None,
        "aliases": [alias for alias in dict.fromkeys(draft.aliases) if alias not in ("", draft.key)] or None,
        "tolerance": _tolerance(draft.tolerance, decimal) if draft.tolerance else None,
        "rubric": rubric or None,
        "match_case": match_case,
        "metadata": draft.metadata,
    }
    try:
        fields = kind.complete(fields | {name: own[name] for name in kind.fields}, folder)
    except ValueError as error:
        raise RowError(str(error)) from None
    return Item(**fields)


def _tolerance(text: str, decimal: str) -> float:
    # Whole-number keys leave the decimal mark unknown, and 0,5 can mean only one thing.
    number = plain_number(text, decimal) or plain_number(text, ",")
    if "%" in text or not number or len(number) > 100:
        raise RowError(f"the tolerance {text[:60]!r} is not a plain number")
    return float(Fraction(number))
