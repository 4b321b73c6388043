"""Benchwright renews LLM benchmarks. The names exported here are the public API; every submodule is private."""
# In a clone the sub-packages lie beside this folder, where a type checker does not look.
# pyright: reportMissingImports=false

import importlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
    from .flows.audit import audit as audit
    from .flows.evaluate import evaluate as evaluate
    from .flows.evolve import evolve as evolve
    from .flows.nightly import nightly as nightly
    from .flows.play import play as play
    from .flows.rerun import rerun as rerun
    from .flows.scenarios import scenarios as scenarios
    from .schemas.config import Config as Config
    from .schemas.errors import BenchwrightError as BenchwrightError
    from .schemas.items import Item as Item
    from .schemas.kinds import Grade as Grade
    from .schemas.kinds import Grader as Grader
    from .schemas.kinds import Judge as Judge
    from .schemas.kinds import Kind as Kind
    from .schemas.registry import register as register
    from .scoring.grading import grade as grade
    from .scoring.sandbox import run_program as run_program
    from .tasks.api import query as query
    from .tasks.api import read_items as read_items
    from .tasks.evolution.checks import Candidate as Candidate
    from .tasks.evolution.checks import Check as Check
    from .tasks.operators import Operator as Operator
    from .tasks.operators import OperatorTools as OperatorTools
    from .tasks.runner.run import RunResult as RunResult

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
    "read_items": "tasks.api",
    "query": "tasks.api",
    "grade": "scoring.grading",
    "register": "schemas.registry",
    "run_program": "scoring.sandbox",
    "Kind": "schemas.kinds",
    "Grade": "schemas.kinds",
    "Grader": "schemas.kinds",
    "Judge": "schemas.kinds",
    "Operator": "tasks.operators",
    "OperatorTools": "tasks.operators",
    "Check": "tasks.evolution.checks",
    "Candidate": "tasks.evolution.checks",
}


def __getattr__(name: str) -> Any:
    """Imports on first use, because the flows take seconds to load and `--help` must not wait for them."""
    if name not in _PUBLIC:
        raise AttributeError(f"module 'benchwright' has no attribute {name!r}")
    return getattr(importlib.import_module(f"benchwright.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return list(_PUBLIC)
