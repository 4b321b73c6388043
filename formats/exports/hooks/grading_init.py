"""A copy of Benchwright's grader, for the export that it lies in."""
# pyright: reportMissingImports=false

import importlib.metadata
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from .schemas.kinds import kind_of
from .scoring.grading import grade, has_formula

__all__ = ["grade", "has_formula", "item_of", "kind_of", "require"]


def item_of(row: dict[str, Any]) -> SimpleNamespace:
    """A row of `items.jsonl`, with the full path of its database."""
    database = row.get("database") and str(Path(__file__).resolve().parents[1] / row["database"])
    return SimpleNamespace(**row | {"database": database})


def require(item: SimpleNamespace) -> None:
    """Raise unless the item can be graded here, so that the harness stops before any call is paid for."""
    for name in sorted(kind_of(item).libraries(item) - ({"pyseccomp"} if sys.platform != "linux" else set())):
        try:
            importlib.metadata.version(name)
        except ImportError:
            raise ImportError(f"Grading the item {item.id} needs: pip install {name}") from None
    if fault := kind_of(item).fault():
        raise RuntimeError(f"This machine cannot grade items of the kind {item.kind}: {fault}")
