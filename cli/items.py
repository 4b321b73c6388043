"""`benchwright items`."""

import sys
from collections import Counter
from typing import Annotated

import typer

from ..report.text import plain
from ..schemas.errors import InputError
from . import options


def items(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A file, a folder or hf://owner/name.")],
    config: options.ConfigFile = None,
    settings: options.Settings = None,
    column: options.Columns = None,
    kind: options.KindName = None,
    answer_base: options.AnswerBase = None,
) -> None:
    """Print the items as they are read, as JSONL. Calls nothing."""
    from ..formats.config import load_config
    from ..formats.items import read_items

    setup = load_config(options.find_config(config), options.with_reading(settings, column, kind, answer_base))
    found = read_items(file, setup.config.read)
    sys.stdout.buffer.writelines(item.model_dump_json(exclude_defaults=True).encode() + b"\n" for item in found.items)
    sys.stdout.buffer.flush()
    kinds = ", ".join(f"{count:,} {name}" for name, count in Counter(item.kind for item in found.items).items())
    for line in (
        *found.notes,
        *(f"Set aside {row}" for row in found.bad_rows),
        f"{len(found.items):,} items: {kinds}.",
    ):
        print(plain(line), file=sys.stderr)
    if found.bad_rows:
        raise InputError(f"{len(found.bad_rows):,} of the rows could not be read.")


def register(app: typer.Typer) -> None:
    app.command()(items)
