"""The HELM Lite right-or-wrong matrices of socialfoundations/benchmark-prediction, read without unpickling."""

from pathlib import Path

import numpy as np

NAMES = ("gsm", "mmlu", "commonsense")
MODELS = 83
_HEADER_BYTES = 240


def read_matrix(name: str, folder: Path) -> np.ndarray:
    """Booleans, one row a model and one column an item."""
    # The file is a joblib pickle, which could run code if loaded; the array's bytes lie plainly inside it.
    cells = np.frombuffer((folder / f"{name}.jbl").read_bytes()[_HEADER_BYTES:-1], dtype="<f8")
    if not np.isin(cells, (0, 1)).all():
        raise ValueError(f"{name}.jbl does not hold zeros and ones where expected")
    return cells.reshape((MODELS, -1), order="F").astype(bool)
