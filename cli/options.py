"""The options that several commands share."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ..schemas.errors import InputError

DEFAULT_CONFIG = "benchwright.yaml"
DEFAULT_WAREHOUSE = "benchwright-data"


def _located(context: typer.Context, warehouse: str) -> str:
    config = Path(find_config(context.params.get("config")) or "").expanduser()
    # Most configs name no store, and these imports would hold back the start of the temporary Prefect server.
    if "://" in warehouse or (config.is_file() and b"remote" in config.read_bytes().replace(b"\0", b"")):
        from ..warehouse.linking import locate

        locate(warehouse, context.params.get("config"))
    return warehouse


# The config is read first, as it may say where the warehouse is.
ConfigFile = Annotated[
    str | None, typer.Option("--config", metavar="FILE", is_eager=True, help=f"[default: {DEFAULT_CONFIG}]")
]
WarehouseDir = Annotated[
    str,
    typer.Option("--warehouse", metavar="DIR", callback=_located, help="Where runs are stored: a folder, or s3://…"),
]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Overrides a setting, as in budget.usd=5.")
]
RunName = Annotated[
    str, typer.Argument(metavar="RUN", help="A run's id, a unique part of it, or this benchmark's `latest`.")
]
Limit = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="A pilot on N items; the full run reuses its calls.")
]
Estimate = Annotated[bool, typer.Option("--estimate", help="Print the calls and cost to expect, and call nothing.")]
Columns = Annotated[
    list[str] | None, typer.Option("--column", metavar="FIELD=NAME", help="Reads a field from the named column.")
]
KindName = Annotated[str | None, typer.Option("--kind", metavar="KIND", help="Every item's kind, if not inferred.")]
AnswerBase = Annotated[int | None, typer.Option(metavar="0|1", help="The number of the first option.")]


def find_config(given: str | None) -> str | None:
    """The config file that was named, or the default one if it exists."""
    return given or (DEFAULT_CONFIG if Path(DEFAULT_CONFIG).exists() else None)


def benchmark_here(config: str | None) -> str | None:
    """The benchmark whose newest run `latest` means."""
    from ..formats.config import benchmark_of

    return benchmark_of(config)


def require_config(given: str | None) -> str:
    if found := find_config(given):
        return found
    raise InputError(f"There is no {DEFAULT_CONFIG} here. `benchwright init` writes one, and --config names another.")


def with_reading(
    settings: list[str] | None, columns: list[str] | None, kind: str | None, answer_base: int | None
) -> list[str]:
    """The `--set` pairs, with the reading flags added as more of them."""
    pairs = list(settings or [])
    for column in columns or []:
        field, equals, name = column.partition("=")
        if not equals:
            raise InputError(f"--column takes FIELD=NAME, such as question=Prompt, not {column!r}.")
        pairs.append(f"read.columns.{field.strip().lower()}={json.dumps(name, ensure_ascii=False)}")
    flags = {"kind": kind and kind.lower(), "answer_base": answer_base}
    return pairs + [f"read.{name}={value}" for name, value in flags.items() if value is not None]
