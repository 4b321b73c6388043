"""Prefect flows: orchestration only."""

_IMPORTS = {"import-responses": "responses", "import-votes": "rate", "import-traces": "traces"}


def module_of(flow: str) -> str:
    """The module, here and in `cli`, that holds a flow's `stages(run)` and its `summarise(run)`."""
    return _IMPORTS.get(flow, flow.partition("-")[0])
