"""Importing what a flow needs, which is most of a short command's time."""

import gc
import importlib
import sys
from collections.abc import Sequence
from importlib.util import LazyLoader, find_spec, module_from_spec
from types import ModuleType
from typing import Any


def load_libraries(modules: Sequence[str]) -> None:
    """Without the collector, which only slows imports down."""
    gc.disable()
    _load_great_expectations()
    for name in ("prefect.flow_engine", "prefect.task_engine", "duckdb", *modules):
        importlib.import_module(name, __package__)
    gc.freeze()
    gc.set_threshold(50_000)  # Reading items makes many objects and no garbage.
    gc.enable()


def _load_great_expectations() -> None:
    """Over half of its import goes on what no check of ours uses: SQL, S3, charts and statistical tests."""
    if "scipy.stats" not in sys.modules:
        spec = find_spec("scipy.stats")
        assert spec and spec.loader
        spec.loader = LazyLoader(spec.loader)
        vars(sys.modules["scipy"])["stats"] = sys.modules[spec.name] = stats = module_from_spec(spec)
        spec.loader.exec_module(stats)
    # None makes an import fail, as if the package were not installed. Altair is required, but only draws charts.
    stand_ins: dict[str, Any] = {"sqlalchemy": None, "boto3": None, "botocore": None, "altair": ModuleType("altair")}
    hidden = stand_ins.keys() - sys.modules.keys()
    sys.modules.update({name: stand_ins[name] for name in hidden})
    try:
        importlib.import_module("great_expectations")
    finally:
        for name in hidden:
            del sys.modules[name]
