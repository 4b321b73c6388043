"""How well stated probabilities match outcomes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

BIN_SIZE = 100


@dataclass(frozen=True, slots=True)
class Bin:
    """The forecasts from `lower` up to `upper`: how many, their mean, and how often they came true."""

    lower: float
    upper: float
    n: int
    confidence: float
    accuracy: float


def brier(confidence: ArrayLike, outcome: ArrayLike) -> float:
    """The mean squared gap between a probability and its 0/1 outcome (Brier 1950). Always saying 0.5 costs 0.25."""
    stated, happened = _forecasts(confidence, outcome)
    return float(np.mean((stated - happened) ** 2))


def rms_calibration_error(confidence: ArrayLike, outcome: ArrayLike, *, bin_size: int = BIN_SIZE) -> float:
    """The RMS gap between confidence and accuracy over bins of equal size, as in Humanity's Last Exam.

    Unlike its script, this counts the last bin, takes fewer than `bin_size` answers as one bin, and pools the
    outcomes of tied confidences, so that the order of the answers cannot matter.
    """
    stated, happened = _forecasts(confidence, outcome)
    levels, level, counts = np.unique(stated, return_inverse=True, return_counts=True)
    gaps = np.repeat(levels - np.bincount(level, happened) / counts, counts)
    bins = np.minimum(np.arange(gaps.size) // bin_size, max(gaps.size // bin_size, 1) - 1)
    return float(np.sqrt(np.sum(np.bincount(bins, gaps) ** 2 / np.bincount(bins)) / gaps.size))


def reliability_bins(confidence: ArrayLike, outcome: ArrayLike, *, bins: int = 10) -> list[Bin]:
    """The occupied bins of a reliability diagram, of equal width. The last includes 1."""
    stated, happened = _forecasts(confidence, outcome)
    # Rounded, or 1 - 0.3 and 0.7 would fall on either side of an edge.
    index = np.minimum(np.round(stated * bins, 9).astype(int), bins - 1)
    members = {i: index == i for i in np.unique(index).tolist()}
    return [
        Bin(i / bins, (i + 1) / bins, int(inside.sum()), float(stated[inside].mean()), float(happened[inside].mean()))
        for i, inside in members.items()
    ]


def _forecasts(confidence: ArrayLike, outcome: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    stated, happened = np.asarray(confidence, dtype=float), np.asarray(outcome, dtype=float)
    if stated.ndim != 1 or stated.shape != happened.shape or not stated.size:
        raise ValueError("calibration needs at least one confidence, and one outcome for each")
    if not (np.all((stated >= 0) & (stated <= 1)) and np.all((happened >= 0) & (happened <= 1))):
        raise ValueError("confidences and outcomes must lie between 0 and 1")
    order = np.lexsort((happened, stated))
    return stated[order], happened[order]
