"""Putting the topics together as one report."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from ...report.document import Note, Report, Verdict
from ...report.render import render
from ...warehouse.files import published
from ...warehouse.store import Warehouse
from ..runner.run import Run
from . import (
    audit,
    calibration,
    climbs,
    evolution,
    examples,
    exposure,
    failures,
    funnel,
    games,
    leaderboard,
    ledger,
    nights,
    outcome,
    ratings,
    robustness,
    scenarios,
    spread,
    traces,
)
from .source import Audience, Source
from .terms import terms_in
from .trust import cost_figures, reviewed_rate, routes_of, trust_figures
from .untested import untested

# In the order of the page. The first to give a verdict opens it.
_TOPICS = (
    outcome,
    nights,
    evolution,
    climbs,
    funnel,
    examples,
    audit,
    leaderboard,
    scenarios,
    traces,
    spread,
    failures,
    robustness,
    exposure,
    ratings,
    games,
    calibration,
    ledger,
)
_PAGE_ONLY = (spread, failures)
RATING_TOPICS = (ratings, games, calibration)
_NO_RESULT = Verdict("This run has no result to report.", "plain", "It stored no score, rating or ranking.")


def write_report(warehouse: Warehouse, run_id: str, path: str | Path | None = None, *, private: bool = False) -> Path:
    """Write the run's page, by default in the warehouse's `reports`, and return its path."""
    name = f"{run_id}{'.private' * private}.html"  # So that the page which may be shared is never replaced.
    target = Path(path).expanduser() if path else warehouse.root / "reports" / name
    page = render(gather(warehouse, run_id, private=private))
    with published(target) as scratch:
        scratch.write_text(page, encoding="utf-8")
    return target


def gather(warehouse: Warehouse, run_id: str, *, private: bool = False) -> Report:
    source = Source(Run(warehouse, run_id), private=private)
    report = _report(source, _TOPICS)
    report = replace(
        report, untested=[*report.untested, *untested(source)], private=private and bool(source.private_ids)
    )
    return replace(report, terms=terms_in(report))


def summary_of(run: Run, audience: Audience, topics: Sequence[ModuleType] = _TOPICS) -> Report:
    """The report without what only the page shows, which is slow to gather."""
    return _report(Source(run, audience=audience), [topic for topic in topics if topic not in _PAGE_ONLY])


def _report(source: Source, topics: Sequence[ModuleType]) -> Report:
    parts = [topic.part(source) for topic in topics]
    verdict, *others = [part.verdict for part in parts if part.verdict] or [_NO_RESULT]
    trust = trust_figures(routes_of(source), reviewed_rate(source))
    return Report(
        benchmark=source.run.row.benchmark,
        subtitle=outcome.subtitle(source),
        status=outcome.status(source),
        verdict=replace(verdict, figures=[*verdict.figures, *trust, *cost_figures(source)]),
        findings=[
            *(Note(other.text, other.headline.removesuffix(".")) for other in others),
            *(note for part in parts for note in part.findings),
        ],
        cautions=[note for part in parts for note in part.cautions],
        sections=[section for part in parts for section in part.sections],
        untested=[note for part in parts for note in part.untested],
        footer=outcome.footer(source),
        brief=[block for part in parts for block in part.brief],
        steps=[step for part in reversed(parts) for step in part.steps],  # The run's own come last.
    )
