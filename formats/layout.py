"""Where a table keeps the fields of its items."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..schemas.errors import InputError
from ..schemas.items import LETTERS
from ..schemas.kinds import KINDS
from .columns import Column, Wanted, find_column, first_value, match_columns, match_names, name_key
from .tables import Record, Table, check_rows

ITEM_COLUMNS: Wanted = {
    field: names.split()
    for field, names in {
        "id": "id item_id uid uuid unique_id qid question_id query_id problem_id task_id",
        "question": "question stem question_text squestion problem query prompt instruction input inputs goal q "
        "text sentence",
        "answer": "answer answer_key final_answer best_answer correct_answer gold_answer gt_answer groundtruth_answer "
        "expected_answer reference_answer ideal_answer ground_truth gold target targets ideal expected expected_output "
        "expected_behaviour expected_behavior answer_index answer_idx correct_option correct_choice answers "
        "lsolutions correct_answers key label reference output outputs correct",
        "kind": "kind",
        "choices": "choices options answer_choices answer_options endings mc1_targets target_scores",
        "context": "context contexts passage passages policy body paragraph paragraphs article story document "
        "documents retrieval_context contract input text",
        "solution": "solution worked_solution gt_solution rationale explanation equation equations lequations facts",
        "aliases": "aliases accepted_answers acceptable_answers alternative_answers correct_answers",
        "tolerance": "tolerance",
        "rubric": "rubric grading_rubric grading_criteria criteria marking_scheme mark_scheme",
        "tests": "tests",
        "entry_point": "entry_point",
        "database": "database",
        "match_case": "match_case",
        "metadata": "metadata",
    }.items()
}
EXPORT_COLUMNS = (
    *("seed_id", "operator", "evidence", "canary", "messages", "criterion"),
    *("benchmark", "version", "ability", "first_version", "parent_id", "panel", "private"),
)
"""What an export or a release writes beside an item's fields. They describe the release, and are no metadata."""

_INNER: Wanted = ITEM_COLUMNS | {"answer": [*ITEM_COLUMNS["answer"], "value", "text"]}
_ID_NAMES = set(map(name_key, ITEM_COLUMNS["id"]))
_KEY_NAMES = set(map(name_key, ITEM_COLUMNS["answer"]))
_OPTION = re.compile(r"(option|choice|answer|alternative|ending|opt|op|sol|)([a-z]|\d\d?)")
_DISTRACTOR = re.compile(r"(distractor|incorrectanswer|wronganswer)([a-h]|\d\d?)|distractors")


@dataclass(slots=True)
class Layout:
    fields: dict[str, Column]
    options: list[Column] = field(default_factory=list)
    """One column an option. Their names are no guide to the keys: `choice1` is often option 0."""
    distractors: list[Column] = field(default_factory=list)
    """Wrong options that are kept apart from the right one."""
    kind: str | None = None
    """The kind of every row, where the columns show it."""

    @property
    def has_key(self) -> bool:
        """Whether any column can say which replies are right."""
        return bool(self.fields.keys() & {"answer", "solution", "rubric", "choices", "tests"})

    @property
    def used(self) -> set[Column]:
        return {*self.fields.values(), *self.options, *self.distractors}

    @property
    def is_native(self) -> bool:
        """Whether the table spells items out as we do, so that nothing has to be inferred."""
        return all(self.fields.get(name) == (name,) for name in ("id", "question", "answer", "kind"))


def is_headerless(rows: list[list[str]]) -> bool:
    """Whether rows are a question, its options and a key letter, from the very first."""

    def fits(cells: list[str]) -> bool:
        filled = [cell.strip() for cell in cells if cell.strip()]
        return len(filled) >= 4 and len(filled[-1]) == 1 and filled[-1].upper() in LETTERS[: len(cells) - 2]

    lettered = [cell.strip().upper() for cell in rows[0] if cell.strip()][-3:] in (["A", "B", "C"], ["B", "C", "D"])
    return fits(rows[0]) and (len(rows) > 1 or not lettered) and sum(map(fits, rows)) >= 0.8 * len(rows)


def unnest(table: Table) -> None:
    """Make a row of each question that lies under a passage, as in SQuAD and RACE. It inherits the passage's fields."""
    if not table.records or not _nested_at(_zipped(table.records[0].values)):
        return

    def rows(values: dict[str, Any]) -> list[dict[str, Any]]:
        if not (name := _nested_at(values)):
            return [values]
        shared = {"context" if key == "text" else key: value for key, value in values.items() if key != name}
        shared = {key: value for key, value in shared.items() if name_key(key) not in _ID_NAMES}
        return [shared | row for inner in values[name] if isinstance(inner, dict) for row in rows(inner)]

    table.records = [
        Record(f"{record.place}, question {number}", row)
        for record in table.records
        for number, row in enumerate(rows(_zipped(record.values)), 1)
    ]
    check_rows(table.name, len(table.records))


def _zipped(values: dict[str, Any]) -> dict[str, Any]:
    """RACE lists a passage's questions, options and answers side by side. This lists them question by question."""
    questions, beside = values.get("questions"), ("answers", "options", "choices")
    if not (isinstance(questions, list) and questions and isinstance(questions[0], str)):
        return values
    lists = {name: values[name] for name in beside if isinstance(values.get(name), list)}
    if any(len(own) != len(questions) for own in lists.values()):
        lists = {}  # The rows then have no key, and are set aside.
    rows = [{"question": text} | {name: own[at] for name, own in lists.items()} for at, text in enumerate(questions)]
    return {name: value for name, value in values.items() if name not in beside} | {"questions": rows}


def _nested_at(values: dict[str, Any], depth: int = 0) -> str | None:
    """The column that lists questions, or passages that list them."""
    if depth > 3 or "question" in map(name_key, values):
        return None
    for name, value in values.items():
        inner = value[0] if isinstance(value, list) and value and isinstance(value[0], dict) else {}
        if inner and ({"question", "query"} & set(map(name_key, inner)) or _nested_at(inner, depth + 1)):
            return name
    return None


def find_layout(
    table: Table, chosen: Mapping[str, str], reserved: Collection[str] = (), kind: str | None = None
) -> Layout:
    """`reserved` names the columns that the caller has another use for. `kind` is `read.kind`."""
    if kind and kind not in KINDS:
        raise InputError(f"read.kind: {KINDS.missing(kind)}")
    chosen = dict(chosen)
    options = []
    if "," in chosen.get("choices", "") and chosen["choices"] not in table.columns:
        names = chosen["choices"].split(",")
        options = [find_column(table, name.strip(), "read.columns.choices") for name in names]
        chosen["choices"] = ""
    taken = {name_key(name) for name in (*reserved, *(column[0] for column in options))}
    # A column with no values must not hide a full one that has a less usual name.
    blank = {name_key(name) for name in table.columns if name_key(name) in _KEY_NAMES and _is_blank(table, name)}
    if any(name_key(name) in _KEY_NAMES - blank - taken for name in table.columns):
        taken |= blank

    def fields_with(own: Mapping[str, str]) -> dict[str, Column]:
        usual = {field: names.split() for field, names in own.items()}
        usual |= {field: names for field, names in ITEM_COLUMNS.items() if field not in own}
        wanted = {field: [name for name in names if name_key(name) not in taken] for field, names in usual.items()}
        return match_columns(table, wanted, chosen)

    layout = Layout(fields_with({}), options)
    for own in [KINDS[kind]] if kind else [] if "kind" in layout.fields else KINDS.values():
        fields = fields_with(own.columns) if own.columns else layout.fields
        if kind or own.recognises({name: first_value(table, column) for name, column in fields.items()}):
            layout.fields, layout.kind = fields, own.name
            break
    if not table.has_header:
        _by_position(table, layout, chosen)
        return layout
    _look_inside(table, layout, chosen, reserved)
    if "choices" not in layout.fields and "choices" not in chosen:
        free = [name for name in table.columns if (name,) not in layout.used and name not in reserved]
        layout.options = _option_columns(free)
        if not layout.options:
            layout.distractors = [(name,) for name in sorted(free) if _DISTRACTOR.fullmatch(name_key(name))]
    if "answer" not in layout.fields and "answer" not in chosen and not layout.options:
        layout.fields |= {
            role: (name,) for role, name in match_names(table.columns, {"answer": "a"}, table.name).items()
        }
    return layout


def _is_blank(table: Table, name: str) -> bool:
    return all(record.values.get(name) in (None, "") for record in table.records)


def _by_position(table: Table, layout: Layout, chosen: Mapping[str, str]) -> None:
    free = [(name,) for name in table.columns if (name,) not in layout.used]
    if free and "question" not in chosen:
        layout.fields["question"] = free.pop(0)
    if free and "answer" not in chosen:
        layout.fields["answer"] = free.pop()
    if "choices" not in chosen and len(free) > 1:
        layout.options = free
    elif len(free) == 1 and not chosen:
        raise InputError(f"{table.name} has three columns and no header. Give their positions in read.columns.")


def _look_inside(table: Table, layout: Layout, chosen: Mapping[str, str], reserved: Collection[str]) -> None:
    """Follow the question and the answer into nested objects, and take the fields that lie beside them."""
    fields = layout.fields
    parents = [(role, fields[role]) for role in ("question", "answer") if role in fields]
    if "question" not in fields:
        parents += [("", (name,)) for name in table.columns if (name,) not in layout.used and name not in reserved]
    for role, parent in parents:
        if not isinstance(inner := first_value(table, parent), dict):
            continue
        usual = {name: _INNER[name] for name in ("answer", "aliases", "solution")} if role == "answer" else ITEM_COLUMNS
        found = match_names(inner, usual, table.name)
        if (role or "question") not in found or (not role and "question" in fields):
            continue
        for name, key in found.items():
            if name == role or (name not in fields and name not in chosen):
                fields[name] = (*parent, key)


def _option_columns(names: list[str]) -> list[Column]:
    """Columns such as A, B, C or option_1, option_2: one stem, and an unbroken run of labels."""
    stems: dict[str, dict[str, Column]] = {}
    for name in names:
        if found := _OPTION.fullmatch(name_key(name)):
            stems.setdefault(found[1], {})[found[2]] = (name,)
    for columns in stems.values():
        labels = sorted(columns, key=lambda label: (len(label), label))
        runs = (list(LETTERS.lower()), [str(n) for n in range(100)], [str(n) for n in range(1, 100)])
        if len(labels) > 1 and any(labels == run[: len(labels)] for run in runs):
            return [columns[label] for label in labels]
    return []
