"""`benchwright verify` and `benchwright refresh`."""

from typing import Annotated

import typer

from ..schemas.errors import Damaged, InputError
from . import options


def verify(
    accept_loss: Annotated[
        bool, typer.Option("--accept-loss", help="With no backup: go on without the damaged files and their rows.")
    ] = False,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    config: options.ConfigFile = None,
) -> None:
    """Check that every stored file is there and unchanged. Exit 1 names those that are not."""
    from ..warehouse import verify as checks
    from ..warehouse.store import Warehouse

    store = Warehouse(warehouse)
    if accept_loss and (lost := checks.accept_loss(store.root)):
        store.refresh(rebuild=not store.remote)
        print(*(f"Gave up {fault.path}" for fault in lost), sep="\n")
        print("Their rows are gone. Withdraw any release that lost items; `rerun RUN --from STAGE` redoes a stage.")
    stored = checks.check_store(store.root, digests=True)
    if stored.faults:
        print(*stored.faults, sep="\n")
        raise Damaged(
            f"Damaged files: {len(stored.faults):,}. Restore them from a backup. If there is none, "
            "`benchwright verify --accept-loss` goes on without their rows."
        )
    released = checks.check_release_files(store.root)
    copies, behind = checks.check_copies(store.root, digests=True)
    if released.faults or copies:
        print(*released.faults, *copies, sep="\n")
        advice = ["The stored rows are whole."]
        advice += ["Restore the release files from a backup."] if released.faults else []
        advice += ["`benchwright refresh --rebuild` makes the copies for other tools again."] if copies else []
        raise Damaged(" ".join(advice))
    print(f"All {stored.files + released.files:,} files are whole.")
    if behind:
        print(f"The copies for other tools are behind on run {behind[-1]}. `benchwright refresh` updates them.")


def refresh(
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Make them all again from the stored rows.")] = False,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    config: options.ConfigFile = None,
) -> None:
    """Bring warehouse.duckdb and the tables' folders up to date, as the end of every run does."""
    from ..warehouse.layout import COPIES_FILE
    from ..warehouse.store import Warehouse

    if "://" in warehouse:
        raise InputError("The copies are made in a folder. Set `remote` in the config, and give --warehouse a folder.")
    store = Warehouse(warehouse)
    store.refresh(rebuild=rebuild or not (store.root / COPIES_FILE).exists())
    print(f"The copies in {store.root} are up to date.")


def register(app: typer.Typer) -> None:
    app.command()(verify)
    app.command()(refresh)
