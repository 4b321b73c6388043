"""From fitted ratings, and what is known about them, to rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict

from ...schemas.tables.base import Row
from ...schemas.tables.ratings import DiagnosticRow, RatingRow
from ...scoring.intervals import Estimate
from ...scoring.ratings.scale import Ints, Rating
from ...scoring.ratings.stability import Rerank, stability


def rating_rows(ratings: Mapping[str, Iterable[Rating]]) -> list[Row]:
    """The first method is the run's main ranking."""
    return [RatingRow(method=method, **asdict(rating)) for method, found in ratings.items() for rating in found]


def by_model(ratings: Iterable[Rating]) -> dict[str, float]:
    return {rating.model: rating.rating for rating in ratings}


def diagnostic(
    metric: str, model: str | None, estimate: Estimate, *, other: str | None = None, flagged: bool = False
) -> DiagnosticRow:
    return DiagnosticRow(metric=metric, model=model, other=other, flagged=flagged, **asdict(estimate))


def stability_rows(rerank: Rerank, players: Sequence[str], rounds: Ints, wordings: Ints) -> list[Row]:
    found = stability(rerank, players, rounds, wordings)
    return [diagnostic(f"stability_{each.change}", each.player, each.correlation) for each in found]
