"""`benchwright import`: results made elsewhere become a run."""

import importlib

import typer

_MODULES = ("responses", "rate", "traces")


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Turn results made elsewhere into a run.", no_args_is_help=True, rich_markup_mode=None)
    for name in _MODULES:
        importlib.import_module(f".{name}", __package__).register_import(group)
    app.add_typer(group, name="import")
