"""Benchwright renews LLM benchmarks. The names exported here are the public API; every submodule is private."""

import importlib
import os
from pathlib import Path
from typing import Any

# The dependencies read these as they are imported, so they are set before any of them can be.
for _name, _value in {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "GX_ANALYTICS_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "DO_NOT_TRACK": "1",
}.items():
    os.environ.setdefault(_name, _value)

# Python started in a clone finds this folder before an installed copy. The sub-packages then lie beside it.
if (_clone := Path(__file__).parents[1]).joinpath("prefect.yaml").exists():
    __path__.append(str(_clone))

_PUBLIC = {
    "Config": "schemas.config",
    "Item": "schemas.items",
    "RunResult": "tasks.runner.run",
    "BenchwrightError": "schemas.errors",
    "evolve": "flows.evolve",
    "nightly": "flows.nightly",
    "evaluate": "flows.evaluate",
    "scenarios": "flows.scenarios",
    "play": "flows.play",
    "rerun": "flows.rerun",
    "audit": "flows.audit",
}


def __getattr__(name: str) -> Any:
    """Imports on first use, because the flows take seconds to load and `--help` must not wait for them."""
    if name not in _PUBLIC:
        raise AttributeError(f"module 'benchwright' has no attribute {name!r}")
    return getattr(importlib.import_module(f"benchwright.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return list(_PUBLIC)
