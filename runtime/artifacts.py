"""The summary that Prefect's UI shows for a run. It holds counts and scores, never an item."""

import re
from collections.abc import Iterable, Sequence

from prefect.artifacts import create_markdown_artifact

from ..schemas.tables.items import ScoreRow
from ..schemas.tables.releases import ReleaseRow
from ..schemas.tables.runs import CheckRow
from ..tasks.releases.redaction import redacted
from ..tasks.runner.lifecycle import next_step
from ..tasks.runner.progress import title
from ..tasks.runner.run import Run
from .notifications import last_stage, portable


def post_summary(run: Run) -> None:
    """The runs of one benchmark and flow share a key, under which the UI keeps their history."""
    key = "-".join(re.findall(r"[a-z0-9]+", f"{run.row.benchmark} {run.row.flow}".lower()))
    description = f"Run {run.id}: {run.row.status}"
    create_markdown_artifact(summary_of(run), key, description)  # pyright: ignore[reportUnusedCoroutine]


def summary_of(run: Run) -> str:
    row, spent = run.row, run.journal.spent()
    unpriced = f", {spent.unpriced:,} of them unpriced" if spent.unpriced else ""
    parts = [
        f"## {_text(row.flow)} of {_text(row.benchmark)}: {row.status}",
        f"Run `{run.id}` made {spent.calls:,} calls{unpriced}, for {spent.tokens:,} tokens and {spent.usd:,.2f} USD.",
    ]
    if row.error:
        parts += [f"**Stage: {_text(last_stage(run))}**", _code(portable(run, redacted(run, row.error)))]
    if row.error or row.status == "degraded":
        advice, _, command = portable(run, next_step(run)).partition(": ")
        parts += [f"{advice}:", _code(command)]
    parts += [
        f"**Release {release.version}** ({release.status}) has {release.items:,} items from {release.seeds:,} seeds."
        for release in run.read(ReleaseRow)
    ]
    failed = [[c.stage, c.name, f"{c.observed:.3g}", f"{c.threshold:g}"] for c in run.read(CheckRow, passed=[False])]
    stages = [
        [title(s.stage, s.batch), s.status, s.attempt, f"{s.seconds:.1f}", s.rows, s.calls, s.replayed, s.failed_calls]
        for s in run.warehouse.stages(run.id)
    ]
    parts += _table("Failed checks", ["stage", "check", "observed", "limit"], failed)
    parts += _accuracies(run)
    parts += _table("Stages", ["stage", "status", "attempt", "seconds", "rows", "calls", "replayed", "failed"], stages)
    return "\n\n".join(parts)


def _accuracies(run: Run) -> list[str]:
    scores = [score for score in run.read(ScoreRow, metric=["accuracy"]) if score.model and score.value is not None]
    sets = list(dict.fromkeys(score.item_set for score in scores))
    cells = {(score.model, score.item_set): _percent(score) for score in scores}
    models = dict.fromkeys(score.model for score in scores)
    rows = [[model, *(cells.get((model, name), "") for name in sets)] for model in models]
    return _table("Accuracy (%), with 95% intervals", ["model", *sets], rows)


def _percent(score: ScoreRow) -> str:
    value, *ends = (f"{100 * number:.1f}" for number in (score.value, score.low, score.high) if number is not None)
    return f"{value} ({' to '.join(ends)})" if ends else value


def _table(heading: str, headers: Sequence[str], rows: Sequence[Iterable[object]]) -> list[str]:
    head, *body = (f"| {' | '.join(map(_text, row))} |" for row in (headers, *rows))
    return [f"### {heading}", "\n".join([head, "| --- " * len(headers) + "|", *body])] if rows else []


def _text(value: object) -> str:
    """Names are users' text, and must not become links, images or markup."""
    return re.sub(r"([\\`*_\[\]<>|&~!:@#])", r"\\\1", " ".join(str(value).split()))


def _code(text: str) -> str:
    return "\n".join(f"    {line}" for line in text.splitlines())
