"""`benchwright view`."""

from typing import Annotated

import typer

from . import options


def view(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="N", help="[default: 8642, or a free one]")
    ] = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a token.")] = "127.0.0.1",
    private: Annotated[bool, typer.Option("--private", help="Also show private items. It needs a token.")] = False,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
) -> None:
    """Browse releases, read the replies, review and compare, in a browser."""
    from ..viewer.server import serve
    from ..warehouse.store import Warehouse

    serve(Warehouse(warehouse), host, port, private=private)


def register(app: typer.Typer) -> None:
    app.command()(view)
