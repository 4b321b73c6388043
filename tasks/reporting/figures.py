"""A run's rows of the plain views, and their wording. The terminal and the report share both."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..releases.history import releases_of
from ..runner.run import Run
from .words import counted


def rows_of_view(run: Run, view: str, columns: Sequence[str] = ("*",)) -> list[dict[str, Any]]:
    """As they were when the run ended: a later redo does not take them away."""
    sql = f"SELECT {', '.join(columns)} FROM {view} WHERE run_id = ?"
    return run.warehouse.query(sql, [run.id], runs=run.lineage)


def changes_of(run: Run) -> list[dict[str, Any]]:
    """Its rows of `release_changes`. Only the runs since the release that it is compared with are read."""
    since: list[str] = []
    for release in releases_of(run.warehouse, run.config.name):
        if release.run_id == run.id:
            break
        since = [release.run_id] if release.status == "published" else [*since, release.run_id]
    sql = "FROM release_changes WHERE run_id = ? AND previous_version IS NOT NULL ORDER BY reason"
    return run.warehouse.query(sql, [run.id], runs=[*since, *run.lineage])


def reasons_for_leaving(changes: list[dict[str, Any]]) -> Counter[str]:
    return Counter(row["reason"] for row in changes if row["change"] == "left")


def describe_changes(changes: list[dict[str, Any]]) -> str:
    if not changes:
        return ""
    left = reasons_for_leaving(changes)
    reasons = ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in left.most_common())
    entered = counted(len(changes) - left.total(), "item")
    gone = f"{left.total():,} left ({reasons})" if left else "none left"
    return f"Against release {changes[0]['previous_version']}, {entered} entered and {gone}."


def describe_rates(run: Run) -> str:
    """Empty if the generator wrote nothing."""
    sentences = []
    for row in rows_of_view(run, "generator_rates"):
        sentences.append(f"Invalid questions: {row['invalid']:,} of {row['written']:,} ({row['invalid_rate']:.1%}).")
        if row["commitments"]:
            bound = "" if row["dishonest_at_least"] is None else f", and at least {row['dishonest_at_least']:.1%}"
            sentences.append(f"False commitments: {row['false_commitments']:,} of {row['commitments']:,}.")
            sentences.append(f"Dishonest ones: about {row['dishonest_rate']:.1%} of all{bound}.")
    return " ".join(sentences)
