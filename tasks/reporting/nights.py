"""What a night did, and the trends up to it."""

from collections import Counter
from dataclasses import replace
from typing import Any

from ...report.document import Bar, Bars, Block, Lines, Mark, Note, Panels, Point, Section, Series, Tone, Verdict
from ...schemas.tables.evolution import OutcomeRow
from ...schemas.tables.nightly import DriftRow, NightRow, NoticeRow
from ..nightly.watch import describe_change
from .evolution import hardness
from .figures import changes_of, describe_changes, reasons_for_leaving
from .part import PERCENT, Part, by, in_percent
from .source import Source
from .words import counted, joined, sentence, spoken

_NIGHTS = 90
_MOST_LINES = 8
_STATES: dict[str, tuple[str, Tone]] = {
    "waiting": ("waits for review", "warn"),
    "held": ("is held", "bad"),
    "withdrawn": ("has been withdrawn", "bad"),
}
_TRENDS = """
SELECT run_id, version, model, series, rating, rating_low AS low, rating_high AS high, scale, changed
FROM model_trends WHERE benchmark = ? QUALIFY dense_rank() OVER (ORDER BY night DESC) <= ? ORDER BY night
"""
_SCORES = "FROM scores WHERE model IS NULL AND metric IN ('mean_accuracy', 'separability')"


def part(source: Source) -> Part:
    nights = source.read(NightRow)
    if not nights:
        return Part()
    found, night, drift = Part(), nights[0], source.read(DriftRow)
    found.cautions = [Note(describe_change(row), "A model has changed") for row in drift if row.changed]
    if (tested := [row for row in drift if row.n]) and not found.cautions:
        text = f"None of {counted(len(tested), 'model')} was shown to answer the anchors otherwise than before."
        found.findings.append(Note(text, "Changes behind a name"))
    if untested := [row.model for row in drift if not row.n]:
        found.untested.append(Note(f"No earlier answers to anchors for {joined(untested)}.", "Changes behind a name"))
    if not source.release:
        return found
    found.verdict = _verdict(source, [row.model for row in drift if row.changed])
    changes = changes_of(source.run)
    found.findings.insert(0, _turnover(source, night, changes))
    if night.scale > 1 and not night.anchors:
        found.cautions.append(Note("No anchor links tonight's ratings to earlier ones.", "The scale starts again"))
    if blocks := [*_trends(source, night), *_left(changes)]:
        found.sections.append(Section("Over the nights", "", blocks))
    if not night.previous_run:
        found.untested.append(Note("This is the first night, so there is no trend yet.", "Trends"))
    return found


def _verdict(source: Source, changed: list[str]) -> Verdict:
    release, harder = source.release, hardness(source)
    assert release
    it = harder.headline.replace("The release", "It").replace("the release", "it")
    if release.status == "published":
        headline, tone, text = f"Release {release.version} is published. {it}", harder.tone, harder.text
    else:
        state, tone = _STATES[release.status]
        reason = f"{sentence(release.reason)} " if release.reason else ""
        headline, text = f"Release {release.version} {state}.", f"{reason}{harder.headline} {harder.text}"
    if changed:
        headline += f" The {'models' if changed[1:] else 'model'} behind {joined(changed, 3)} changed."
        tone = "bad" if tone == "bad" else "warn"
    return replace(harder, headline=headline, tone=tone, text=text)


def _turnover(source: Source, night: NightRow, changes: list[dict[str, Any]]) -> Note:
    outcomes = Counter(source.frame(OutcomeRow, ["outcome"])["outcome"].to_list())
    events = Counter(row.event for row in source.read(NoticeRow))
    done = [
        f"carried on from release {night.base_version}" if night.base_run else "began from the seeds",
        f"evolved {counted(outcomes['evolved'], 'seed') if outcomes['evolved'] else 'nothing'}",
    ]
    text = f"It {joined(done)}. {describe_changes(changes)}".strip()
    if outcomes["waiting"]:
        text += f" The budget did not reach {counted(outcomes['waiting'], 'seed')}."
    if events:
        text += f" It noticed: {', '.join(f'{spoken(event).lower()} ({count:,})' for event, count in events.items())}."
    return Note(text, "The night")


def _trends(source: Source, night: NightRow) -> list[Block]:
    warehouse = source.run.warehouse
    so_far = {run_id for run_id in warehouse.run_ids() if run_id <= source.run.id}
    trends = warehouse.query(_TRENDS, [source.config.name, _NIGHTS], runs=so_far)
    numbers = {row["run_id"]: row["version"] for row in trends}
    if len(numbers) < 2:
        return []
    ticks = [(number, f"v{number}") for number in numbers.values()]

    def series(name: str, rows: list[dict[str, Any]]) -> Series:
        known = {row["run_id"]: row for row in rows}
        return Series(name, [_point(number, known.get(run_id)) for run_id, number in numbers.items()])

    on_scale = by([row for row in trends if row["scale"] == night.scale], lambda row: row["series"])
    rated = {max(rows, key=lambda row: row["run_id"])["model"]: rows for rows in on_scale.values()}
    latest = {model: max(rows, key=lambda row: row["run_id"])["rating"] for model, rows in rated.items()}
    models = [series(model, rated[model]) for model in sorted(rated, key=lambda model: (-latest[model], model))]
    title = "Each model on the linked scale"
    caption = "Anchor items hold the scale still while the benchmark hardens. A red ring is a model that changed."
    blocks: list[Block] = [Lines(title, models, ticks, caption)] if models else []
    if len(models) > _MOST_LINES:
        ends = (
            min(row["low"] for rows in rated.values() for row in rows),
            max(row["high"] for rows in rated.values() for row in rows),
        )
        blocks = [Panels(title, [Lines(one.name, [one], ticks, covers=ends) for one in models], caption)]
    scores = by(warehouse.query(_SCORES, runs=numbers), lambda row: (row["metric"], row["item_set"]))
    for metric, covers in (("mean_accuracy", PERCENT), ("separability", (0, 10))):
        lines = [series(name, scores.get((metric, name), [])) for name in ("seeds", "release")]
        blocks.append(Lines(f"{spoken(metric)}, %", lines, ticks, covers=covers, paired=True))
    return blocks


def _point(number: int, row: dict[str, Any] | None) -> Point:
    if row and "rating" in row:
        return Point(number, Mark(row["rating"], row["low"], row["high"]), bool(row["changed"]))
    return Point(number, in_percent(row["value"], row["low"], row["high"]) if row else Mark(None))


def _left(changes: list[dict[str, Any]]) -> list[Block]:
    causes = reasons_for_leaving(changes)
    bars = [Bar(spoken(cause), count) for cause, count in causes.most_common()]
    return [Bars("Why items left the release", bars, causes.total())] if bars else []
