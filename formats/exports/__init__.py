"""Writing a release for the tools that people use."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ...schemas.errors import InputError
from ...schemas.items import Item
from ...scoring.queries import dialect_of
from .about import About, Files
from .data import csv_files, hf_files, jsonl_files
from .folder import write_folder
from .harnesses import inspect_files, lm_eval_files, promptfoo_files

__all__ = ["FORMATS", "HARNESSES", "About", "export"]

HARNESSES = {"lm-eval": lm_eval_files, "inspect": inspect_files, "promptfoo": promptfoo_files}
FORMATS = {"jsonl": jsonl_files, "csv": csv_files, "hf": hf_files, **HARNESSES}


def export(
    items: Sequence[Item], format: str, out: Path, about: About, *, before_writing: Callable[[], None] | None = None
) -> list[Path]:
    """Write the items into the folder `out`, and return the files. Only an earlier export's files are replaced.

    `before_writing` is called once nothing stands in the way, and can stop the export by raising.
    """
    if format not in FORMATS:
        raise InputError(f"{format!r} is not an export format. Choose from {', '.join(FORMATS)}.")
    if not items:
        raise InputError("There are no items to export.")
    items, databases = _with_databases(items)
    return write_folder(out, FORMATS[format](items, about) | databases, before_writing)


def _with_databases(items: Sequence[Item]) -> tuple[list[Item], Files]:
    """A copy of each database, and the items pointing at it."""
    names: dict[str | None, str] = {}
    files: Files = {}
    for path in sorted({item.database for item in items if item.database}):
        file = Path(path)
        name = f"{file.stem}.duckdb" if dialect_of(path) == "DuckDB" else file.name
        names[path] = f"databases/{len(files) if f'databases/{name}' in files else ''}{name}"
        try:
            files[names[path]] = file.read_bytes()
        except OSError as error:
            raise InputError(f"The database {path} cannot be exported: {error.strerror}.") from error
    return [item.model_copy(update={"database": names.get(item.database)}) for item in items], files
