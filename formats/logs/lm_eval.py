"""Sample logs of lm-evaluation-harness, as `--log_samples` writes them."""

import json
from pathlib import Path
from typing import Any

from ...schemas.errors import InputError
from ...schemas.items import LETTERS, Item
from ...schemas.kinds import KINDS
from ...schemas.settings.reading import Reading
from ..choice_keys import letter_of
from ..columns import as_text, listed, value_at
from ..item_rows import item_rows
from ..layout import find_layout
from ..options import read_options
from ..response_rows import Gatherer, is_verdict, read_verdict
from ..tables import Record, RowError, Table

_FAULTS = (KeyError, IndexError, TypeError, ValueError, AttributeError)


def is_sample_log(table: Table) -> bool:
    return bool(table.records) and table.records[0].values.keys() >= {"doc_id", "doc", "resps"}


def logged_model(path: Path, notes: list[str]) -> str:
    """The model's name from the results file of the same run, or else from the folder that the harness named."""
    results = path.with_name(f"results_{path.stem.rpartition('_')[2]}.json")
    try:
        name = json.loads(results.read_bytes())["model_name"]
    except (OSError, *_FAULTS):
        name = None
    if not name:
        name = path.resolve().parent.name.replace("__", "/")
        notes.append(f"{path} has no results file to name its model, so it is {name!r}, after the folder.")
    return str(name)


def read_sample_log(table: Table, reading: Reading, model: str, gatherer: Gatherer) -> None:
    records, metric = _choose_score(table, reading.score)
    items = _items(table, records, reading)
    task = Path(table.name).stem.removeprefix("samples_").rpartition("_")[0] or Path(table.name).stem
    for record in records:
        row = record.values
        if items is not None and record.place not in items:
            continue
        try:
            item = f"{task}/{row['doc_id']}" if items is None else items[record.place]
            for given in _responses(row, metric, item):
                gatherer.add(record, item, model, **given)
        except RowError as error:
            table.bad_rows.append(record.bad(error))
        except _FAULTS:
            table.bad_rows.append(record.bad("the row is not shaped as the harness logs a sample"))


def _choose_score(table: Table, wanted: str | None) -> tuple[list[Record], str | None]:
    """The rows of one filter, since each filter logs every document again, and the metric that is a verdict."""
    filters = list(dict.fromkeys(str(record.values.get("filter", "none")) for record in table.records))
    asked = wanted.split(",") if wanted else []
    chosen = next((name for name in filters if name in asked), filters[0])
    records = [record for record in table.records if str(record.values.get("filter", "none")) == chosen]
    named = [record.values.get("metrics", ["acc", "exact_match"]) for record in records]
    metrics = []
    for name in dict.fromkeys(str(name) for names in named if isinstance(names, list) for name in names):
        values = [record.values[name] for record in records if name in record.values]
        if values and all(map(is_verdict, values)) and name != "ungraded":
            metrics.append(name)
    if unknown := [name for name in asked if name not in (*filters, *metrics)]:
        raise InputError(f"read.score: {table.name} has no {listed(unknown)}. It has {listed([*metrics, *filters])}.")
    metric = next((name for name in (*asked, "acc", "exact_match", *metrics) if name in metrics), None)
    if len(filters) > 1 or len(metrics) > 1:
        table.notes.append(f"{table.name}: the verdicts are those of '{metric},{chosen}'; read.score picks others.")
    return records, metric


def _requests(row: dict[str, Any]) -> list[list[Any]]:
    arguments = row["arguments"]
    return [list(request.values()) for request in arguments.values()] if isinstance(arguments, dict) else arguments


def _is_generated(row: dict[str, Any]) -> bool:
    return not isinstance(row["resps"][0][0], list)


def _items(table: Table, records: list[Record], reading: Reading) -> dict[str, Item] | None:
    """Each row's item by its place; None for a task that has no key, or none that a reply could be held to."""
    docs = Table(table.name, bad_rows=table.bad_rows, notes=table.notes)
    docs.records = [Record(r.place, dict(d) if isinstance(d := r.values.get("doc"), dict) else {}) for r in records]
    layout = find_layout(docs, reading.columns)
    if layout.is_native or (layout.kind and KINDS[layout.kind].executed):  # Its target is no key.
        return {row.record.place: row.item for row in item_rows(docs, layout, reading)}
    shaped, ranked = [], False
    for record, doc in zip(records, docs.records, strict=True):
        try:
            requests = _requests(record.values)
            doc.values.update({"@target": record.values["target"], "@prompt": requests[0][0]})
            if not _is_generated(record.values):
                if len({request[0] for request in requests}) > 1 or len(requests) < 2:
                    return None
                ranked, continuations = True, [as_text(request[1]) for request in requests]
                doc.values["@choices"] = _ranked_options(
                    continuations, value_at(doc.values, layout.fields.get("choices"))
                )
            shaped.append(doc)
        except _FAULTS:
            table.bad_rows.append(record.bad("the row is not shaped as the harness logs a sample"))
    if not ranked and len(shaped) > 1 and {str(doc.values["@target"]) for doc in shaped} <= {"", "0", "None"}:
        return None
    # The target is what the harness graded against, and a task may have rewritten or shuffled the document's own key.
    reserved = ["@target", "@prompt", *layout.fields.get("answer", ())[:1]]
    if "answer" not in reading.columns:
        layout.fields["answer"] = ("@target",)
    layout.fields.setdefault("question", ("@prompt",))
    layout.distractors = []
    if ranked:
        reserved += layout.fields.get("choices", ())[:1] if len(layout.fields.get("choices", ())) == 1 else ()
        layout.fields["choices"] = ("@choices",)
        if layout.options and all(letter_of(text) for doc in shaped for text in doc.values["@choices"]):
            del layout.fields["choices"]
            reserved.append("@choices")
        else:
            layout.options = []
        if all(str(doc.values["@target"]).isdecimal() for doc in shaped):
            reading = reading.model_copy(update={"answer_base": 0, "answer_is": "number"})
    if all(str(value_at(doc.values, layout.fields.get("id"))).isdecimal() for doc in shaped):
        layout.fields.pop("id", None)  # Mere numbers would clash between tasks.
    docs.records = shaped
    return {row.record.place: row.item for row in item_rows(docs, layout, reading, reserved)}


def _ranked_options(continuations: list[str], in_doc: Any) -> list[str]:
    """The texts that were ranked or, where only their letters were, the document's options."""
    letters = [letter_of(text) for text in continuations] == [(index, "") for index in range(len(continuations))]
    options = read_options(in_doc, None, verbatim=False) if letters else None
    return options.texts if options and len(options.texts) == len(continuations) else continuations


def _responses(row: dict[str, Any], metric: str | None, item: Item | str) -> list[dict[str, Any]]:
    correct = read_verdict(row.get(metric or ""))
    if not _is_generated(row):
        scores = [float(response[0][0]) for response in row["resps"]]
        # Other metrics rank the options by another rule.
        picked = metric == "acc" and isinstance(item, Item)
        if correct is None:
            raise RowError("the row has neither a reply nor a verdict of 0 or 1")
        return [{"correct": correct, "answer": LETTERS[scores.index(max(scores))] if picked else None}]
    replies = [None if reply is None else str(reply) for reply in row["resps"][0]]
    if len(replies) > 1:
        # The verdict on repeats is that of a vote among them, so it belongs to none.
        return [{"reply": reply} for reply in replies]
    taken = row.get("filtered_resps", [None])[0]
    answer = taken.strip() if isinstance(taken, str) and taken not in (replies[0], "[invalid]") else None
    return [{"reply": replies[0], "correct": correct, "answer": answer}]
