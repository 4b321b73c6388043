"""Inspect's logs, in both of its formats."""

import json
import struct
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...schemas.errors import InputError
from ...schemas.items import Item
from ...schemas.settings.reading import Reading
from ..columns import as_text, listed
from ..drafts import message_text
from ..item_rows import item_rows
from ..layout import find_layout
from ..response_rows import Gatherer, is_verdict, read_verdict
from ..tables import Record, RowError, Table, check_rows, check_size

_ZSTD = 93


@dataclass(slots=True)
class Log:
    model: str
    task: str
    table: Table
    """One record a sample, cut down to its item and its outcome."""


def open_log(path: Path, name: str) -> Log | None:
    """None if the file is not an Inspect log."""
    try:
        if path.suffix == ".eval":
            with zipfile.ZipFile(path) as archive:
                check_size(name, sum(member.file_size for member in archive.infolist()))
                # A run that was killed has no header yet.
                first = "header.json" if "header.json" in archive.namelist() else "_journal/start.json"
                return _log(name, _member(archive, first), _archived_samples(archive))
        with path.open("rb") as file:
            head = file.read(4096)
        if path.suffix != ".json" or not (b'"eval"' in head and b'"task"' in head):
            return None
        header = json.loads(path.read_bytes())
        return _log(name, header, header.get("samples") or []) if "eval" in header else None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, zlib.error, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{name} is not a readable Inspect log ({error}). Copy it again once its run ends.") from error


def _member(archive: zipfile.ZipFile, name: str) -> Any:
    member = archive.getinfo(name)
    if member.compress_type != _ZSTD or not archive.fp:
        return json.loads(archive.read(member))
    import pyarrow as pa

    # Before Python 3.14 zipfile cannot unpack Zstandard, so the bytes are taken from behind the member's own header.
    archive.fp.seek(member.header_offset + 26)
    archive.fp.seek(sum(struct.unpack("<HH", archive.fp.read(4))), 1)
    packed = pa.BufferReader(archive.fp.read(member.compress_size))
    return json.loads(pa.CompressedInputStream(packed, "zstd").read(member.file_size))


def _archived_samples(archive: zipfile.ZipFile) -> Iterator[dict[str, Any]]:
    # A retried sample is appended under the same name, and the name leads to the last.
    for name in dict.fromkeys(archive.namelist()):
        if name.startswith("samples/") and name.endswith(".json"):
            yield _member(archive, name)


def _log(name: str, header: dict[str, Any], samples: Any) -> Log:
    table = Table(name)
    for count, sample in enumerate(samples, 1):
        check_rows(name, count)
        place = f"{name}, sample {sample['id']}, epoch {sample.get('epoch', 1)}"
        table.records.append(Record(place, _cut_down(sample)))
    table.records = sorted(table.records, key=lambda record: record.values["@epoch"])
    if header.get("status") != "success":
        table.notes.append(f"{name}: the run did not finish, so it may lack samples.")
    return Log(header["eval"]["model"], header["eval"]["task"], table)


def _cut_down(sample: dict[str, Any]) -> dict[str, Any]:
    attached = {f"attachment://{key}": text for key, text in (sample.get("attachments") or {}).items()}

    def text(content: Any) -> str:
        parts = content if isinstance(content, list) else [{"text": content}]
        return message_text([{"text": attached.get(part["text"], part["text"])} for part in parts if "text" in part])

    metadata, scores = sample.get("metadata") or {}, sample.get("scores") or {}
    asked = sample["input"]
    turns = [turn["content"] for turn in asked if turn["role"] == "user"] if isinstance(asked, list) else [asked]
    item = metadata.get("benchwright") or {
        "id": None if str(sample["id"]).isdecimal() else sample["id"],  # Mere numbers would clash between tasks.
        "question": text(turns[-1]) if turns else "",
        "choices": sample.get("choices"),
        # A model-graded scorer's target is guidance for its judge.
        "rubric" if any(name.startswith("model_graded") for name in scores) else "answer": sample.get("target"),
        "metadata": metadata,
    }
    outcome = next(iter((sample.get("output") or {}).get("choices") or ()), None)
    return item | {
        "@sample": sample["id"],
        "@epoch": sample.get("epoch", 1),
        "@reply": text(outcome["message"]["content"]) if outcome else None,
        "@stop": outcome.get("stop_reason") if outcome else None,
        "@scores": {name: [score.get("value"), score.get("answer")] for name, score in scores.items()},
    }


def read_log(log: Log, reading: Reading, model: str, gatherer: Gatherer) -> None:
    table = log.table
    scorers = list(dict.fromkeys(name for record in table.records for name in record.values["@scores"]))
    if reading.score and reading.score not in scorers:
        raise InputError(f"read.score: {table.name} has no scorer {reading.score!r}. It has {listed(scorers)}.")
    scorer = reading.score or next(iter(scorers), "")
    if len(scorers) > 1:
        table.notes.append(f"{table.name}: the verdicts are those of {scorer!r}; read.score picks another scorer.")
    rows: list[tuple[Record, Item | str]] = [(r, f"{log.task}/{r.values['@sample']}") for r in table.records]
    if any(record.values.get("answer") or record.values.get("rubric") for record in table.records):
        reserved = [name for name in table.columns if name.startswith("@")]
        rows = [(r.record, r.item) for r in item_rows(table, find_layout(table, reading.columns), reading, reserved)]
    for record, item in rows:
        value, answer = record.values["@scores"].get(scorer, (None, None))
        try:
            gatherer.add(
                record,
                item,
                model,
                reply=record.values["@reply"],
                cut_off=record.values["@stop"] in ("max_tokens", "model_length"),
                correct=read_verdict(value) if is_verdict(value) else None,
                answer=as_text(answer) or None,
            )
        except RowError as error:
            table.bad_rows.append(record.bad(error))
