"""`benchwright schedule`."""

import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..schemas.errors import BenchwrightError, InputError
from . import options
from .launching import prefect_server

if TYPE_CHECKING:
    from ..formats.config import Setup

_IN_IMAGE = "/benchmark"


def schedule(
    cron: Annotated[str, typer.Option(metavar="SPEC", help="When a night starts.")] = "0 3 * * *",
    timezone: Annotated[str, typer.Option(metavar="ZONE", help="The zone of --cron, as in Europe/London.")] = "UTC",
    deadline: Annotated[
        str | None, typer.Option(metavar="TIME", help="How long a night may take, as in 5h; or execution.deadline.")
    ] = None,
    pool: Annotated[
        str, typer.Option(metavar="NAME", help="The work pool; a process pool is made if missing.")
    ] = "benchwright",
    image: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"For a container pool: an image with the config in {_IN_IMAGE}.")
    ] = None,
    test_message: Annotated[
        bool, typer.Option("--test-message", help="Only send a message to where `notify` points.")
    ] = False,
    config: options.ConfigFile = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    settings: options.Settings = None,
) -> None:
    """Deploy the nightly schedule, and the other flows, to your Prefect server. Run it again to change them."""
    from ..formats.config import item_source, load_config
    from ..formats.env_file import load_keys
    from ..runtime.temporary_server import user_has_server

    pairs = [*(settings or []), *([f"execution.deadline={deadline}"] if deadline else [])]
    setup = load_config(options.require_config(config), pairs)
    if not user_has_server():
        raise InputError(
            "A schedule needs a Prefect server. Run `benchwright server`, and set "
            "PREFECT_API_URL=http://127.0.0.1:4200/api here and for the worker."
        )
    with prefect_server():
        from ..flows.deployments import check_schedule, deploy
        from ..flows.nightly import require_budget
        from ..runtime.notifications import blocks_of, send
        from ..tasks.evolution.roles import require_roles

        load_keys(setup.path)
        name, notify = setup.config.name, setup.config.notify
        if test_message:
            if not blocks_of(notify):
                raise InputError("The config names nobody to tell. Set notify.block or notify.webhook_env.")
            if not send(notify, f"Benchwright: a test for {name}", "A failed night will be reported here."):
                raise BenchwrightError("The test message did not arrive.")
            print("The test message was sent.")
            return
        # What would fail the first night should fail now, while someone is watching.
        check_schedule(cron, timezone)
        require_roles(setup.config)
        require_budget(setup.config)
        if "://" not in (seeds := item_source(None, setup)) and not Path(seeds).exists():
            raise InputError(f"The config's seeds, {seeds}, do not exist.")
        blocks_of(notify.model_copy(update={"webhook_env": None}))  # That variable is the worker's to have.
        paths = _places(setup, warehouse, image)
        names = deploy(name, *paths, cron=cron, timezone=timezone, pool=pool, image=image, settings=pairs)
    told = " and ".join(filter(None, [notify.block, notify.webhook_env and f"the webhook in {notify.webhook_env}"]))
    print("Deployed:", *names, sep="\n  ")
    print(f"\nA night of {name} starts at `{cron}` ({timezone}), and has {setup.config.execution.deadline} to finish.")
    print(f"It reads {paths[0]} afresh each time, and writes to {setup.config.remote or paths[1]}.")
    print(f"A failure is reported to {told}." if told else "Nobody is told of a failure: set `notify` in the config.")
    print(f"Nothing runs without a worker. Start one with: benchwright worker --pool {shlex.quote(pool)}")


def _places(setup: "Setup", warehouse: str, image: str | None) -> tuple[str, str]:
    """The config and the warehouse, as a worker finds them. A remote one is opened now, so that a fault shows now."""
    from ..tasks.runner.lifecycle import open_warehouse
    from ..warehouse.linking import is_address

    config, remote = Path(setup.path or ""), setup.config.remote or (warehouse if is_address(warehouse) else None)
    if remote:
        open_warehouse(warehouse, setup)
    if not image:
        return str(config), warehouse if is_address(warehouse) else str(Path(warehouse).expanduser().resolve())
    if not remote:
        raise InputError("A container's disk does not last. Set `remote: s3://BUCKET/PREFIX` in the config.")
    return f"{_IN_IMAGE}/{config.name}", remote


def server(context: typer.Context) -> None:
    """Start a Prefect server with its analytics off. Takes the flags of `prefect server start`."""
    _become_prefect("server", "start", *context.args)


def worker(
    context: typer.Context, pool: Annotated[str, typer.Option(metavar="NAME", help="The work pool.")] = "benchwright"
) -> None:
    """Start a Prefect worker with its analytics off. Takes the flags of `prefect worker start`."""
    _become_prefect("worker", "start", "--pool", pool, *context.args)


def _become_prefect(*words: str) -> None:
    """Importing Benchwright has put the opt-outs in the environment."""
    os.execv(sys.executable, [sys.executable, "-m", "prefect", *words])


def register(app: typer.Typer) -> None:
    app.command()(schedule)
    for command in (server, worker):
        app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(command)
