"""The `benchwright` command."""

import importlib
import logging
import sys

import typer

from ..schemas.errors import BenchwrightError

# Each module has `register(app)`, and imports nothing heavy until its command runs.
_MODULES = (
    "init",
    "doctor",
    "items",
    "evolve",
    "evaluate",
    "nightly",
    "audit",
    "review",
    "play",
    "rate",
    "scenarios",
    "imports",
    "export",
    "report",
    "view",
    "runs",
    "sql",
    "schedule",
    "prune",
)


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Renews an LLM benchmark: harder items, each shown to be right.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,  # They print local variables, which may hold keys.
        rich_markup_mode=None,
    )
    for name in _MODULES:
        importlib.import_module(f".{name}", __package__).register(app)
    return app


def main() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("Warning: %(message)s"))
    logger = logging.getLogger("benchwright")
    logger.addHandler(handler)
    logger.propagate = False
    try:
        build_app()(prog_name="benchwright")
    except BenchwrightError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
    except OSError as error:
        print(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.", file=sys.stderr)
        sys.exit(1)
