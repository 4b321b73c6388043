"""Streaming the text of a corpus, which may be far larger than memory."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import orjson

from ..schemas.errors import InputError

PIECE = 1_000_000
# Pieces share this much, so that a phrase that straddles two is whole in one.
SHARED = 500
LARGEST_JSON = 200_000_000


def corpus_files(path: Path) -> list[Path]:
    """The file itself, or a folder's files that are not hidden."""
    if path.is_file():
        return [path]
    found = sorted(file for file in path.rglob("*") if file.is_file())
    if files := [file for file in found if not any(part.startswith(".") for part in file.relative_to(path).parts)]:
        return files
    raise InputError(f"The corpus {path} {'is empty' if path.exists() else 'does not exist'}. Give a file or a folder.")


def read_corpus(path: Path) -> Iterator[tuple[str, str]]:
    """Pieces of text, each with its file's name: the strings of JSON, JSONL and Parquet, and all of any other file."""
    empty = True
    for file in corpus_files(path):
        name = file.relative_to(path).as_posix() if path.is_dir() else file.name
        try:
            for piece in _pieces(_texts(file)):
                empty = empty and piece.isspace()
                yield name, piece
        except (OSError, EOFError, ValueError, zlib.error) as error:
            raise InputError(
                f"The corpus file {file} cannot be read ({error}). "
                "A corpus holds UTF-8 text, JSON or JSONL, which may be gzipped, or Parquet."
            ) from None
    if empty:
        raise InputError(f"The corpus {path} holds no text.")


def _texts(file: Path) -> Iterator[str]:
    kind = Path(file.name.lower().removesuffix(".gz")).suffix
    if kind == ".parquet":
        import pyarrow.parquet as pq

        for batch in pq.ParquetFile(file).iter_batches(1000):
            yield from _strings(batch.to_pylist())
        return
    with (gzip.open if file.suffix.lower() == ".gz" else open)(file, "rt", encoding="utf-8-sig") as stream:
        if kind not in (".json", ".jsonl", ".ndjson"):
            yield from iter(lambda: stream.read(PIECE), "")
            return
        # Web corpora such as C4 name their JSONL files .json, so the first line decides.
        first = stream.readline(LARGEST_JSON)
        try:
            yield from _strings(orjson.loads(first))
        except orjson.JSONDecodeError:
            if kind == ".json" or first.strip() == "[":
                if len(whole := first + stream.read(LARGEST_JSON)) >= LARGEST_JSON:
                    raise ValueError(f"one JSON value of over {LARGEST_JSON:,} characters") from None
                yield from _strings(orjson.loads(whole))
            elif first.strip():
                raise
        for number, line in enumerate(stream, 2):
            try:
                yield from _strings(orjson.loads(line)) if line.strip() else ()
            except orjson.JSONDecodeError:
                raise ValueError(f"line {number:,} is not JSON") from None


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value + "\n"
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)


def _pieces(texts: Iterable[str]) -> Iterator[str]:
    held: list[str] = []
    size = 0
    for text in texts:
        held.append(text)
        size += len(text)
        if size >= PIECE:
            yield (piece := "".join(held))
            held, size = [piece[-SHARED:]], 0
    if size:
        yield "".join(held)
