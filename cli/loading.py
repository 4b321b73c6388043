"""Importing what a flow needs, which is most of a short command's time."""

import gc
import importlib
import sys
from collections.abc import Sequence
from importlib.util import LazyLoader, find_spec, module_from_spec


def load_libraries(modules: Sequence[str]) -> None:
    """Without the collector, which only slows imports down."""
    gc.disable()
    _load_great_expectations()
    for name in ("prefect.flow_engine", "prefect.task_engine", "duckdb", *modules):
        importlib.import_module(name, __package__)
    gc.freeze()
    gc.enable()


def _load_great_expectations() -> None:
    """Over half of its import goes on what no check of ours uses: SQL and S3, which are optional, and two tests."""
    if "scipy.stats" not in sys.modules:
        spec = find_spec("scipy.stats")
        assert spec and spec.loader
        spec.loader = LazyLoader(spec.loader)
        vars(sys.modules["scipy"])["stats"] = sys.modules[spec.name] = stats = module_from_spec(spec)
        spec.loader.exec_module(stats)
    hidden = [name for name in ("sqlalchemy", "boto3", "botocore") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # pyright: ignore[reportCallIssue, reportArgumentType]
    try:
        importlib.import_module("great_expectations")
    finally:
        for name in hidden:
            del sys.modules[name]
