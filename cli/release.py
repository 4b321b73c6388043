"""`benchwright release`."""

from typing import TYPE_CHECKING, Annotated

import typer

from ..report.text import plain
from . import options
from .printing import print_table

if TYPE_CHECKING:
    from ..tasks.releases.history import Release
    from ..warehouse.store import Warehouse

_LISTED = 40

Version = Annotated[int, typer.Argument(metavar="VERSION", help="The release's number.")]
Reason = Annotated[str | None, typer.Option(metavar="TEXT", help="Why, for the record.")]
Benchmark = Annotated[str | None, typer.Option(metavar="NAME", help="By default the config's, or the only one.")]


def _open(warehouse: str, benchmark: str | None, config: str | None) -> tuple["Warehouse", str]:
    from ..tasks.releases.decisions import chosen_benchmark
    from ..warehouse.store import Warehouse

    store = Warehouse(warehouse)
    return store, chosen_benchmark(store, benchmark or options.benchmark_here(config))


def _print_current(name: str, current: "Release | None") -> None:
    print(f"The current release of {name} is {current.version}." if current else f"{name} has no current release.")


def list_releases(
    benchmark: Benchmark = None,
    config: options.ConfigFile = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
) -> None:
    """List a benchmark's releases."""
    from ..tasks.releases.history import current_of, releases_of

    store, name = _open(warehouse, benchmark, config)
    releases = releases_of(store, name)
    rows = [
        [r.version, r.status, f"{r.created_at:%Y-%m-%d %H:%M}", r.items, r.private_items, r.run_id, r.reason]
        for r in releases[-_LISTED:]
    ]
    print_table(["release", "status", "made (UTC)", "items", "private", "run", "reason"], rows)
    if len(releases) > _LISTED:
        print(f"{len(releases) - _LISTED:,} earlier ones are in the `releases` view.")
    print()
    _print_current(name, current_of(releases))


def publish(
    version: Version,
    reason: Reason = None,
    anyway: Annotated[bool, typer.Option("--anyway", help="Even if reviewers have rejected some items.")] = False,
    benchmark: Benchmark = None,
    config: options.ConfigFile = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
) -> None:
    """Publish a release that waits for review, is held or was withdrawn."""
    from ..runtime.decisions import show_decision
    from ..tasks.releases.decisions import decide

    store, name = _open(warehouse, benchmark, config)
    current = decide(store, name, version, "published", reason, anyway=anyway)
    print(f"Release {version} is published.")
    _print_current(name, current)
    show_decision(store, name, version)


def withdraw(
    version: Version,
    reason: Reason = None,
    benchmark: Benchmark = None,
    config: options.ConfigFile = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
) -> None:
    """Take a release out of use. Nothing is deleted."""
    from ..runtime.decisions import show_decision
    from ..tasks.releases.decisions import decide

    store, name = _open(warehouse, benchmark, config)
    current = decide(store, name, version, "withdrawn", reason)
    print(f"Release {version} is withdrawn; its file and rows are kept.")
    _print_current(name, current)
    show_decision(store, name, version)


def flag(
    items: Annotated[list[str], typer.Argument(metavar="ITEM...", help="The ids of released items.")],
    reason: Reason = None,
    benchmark: Benchmark = None,
    config: options.ConfigFile = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
) -> None:
    """Mark items as leaked, so that the next night replaces them."""
    from ..tasks.releases import decisions

    decisions.flag(*_open(warehouse, benchmark, config), items, reason)
    print(f"Flagged for the next night to replace: {plain(', '.join(dict.fromkeys(items)))}")


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="List, publish or withdraw releases, or flag leaked items.", no_args_is_help=True)
    group.command("list")(list_releases)
    for command in (publish, withdraw, flag):
        group.command()(command)
    app.add_typer(group, name="release")
