"""What a night did, and the trends up to it."""

from collections import Counter
from typing import Any

from ...report.document import Bar, Bars, Block, Note, Section
from ...schemas.tables.evolution import OutcomeRow
from ...schemas.tables.nightly import DriftRow, NightRow, NoticeRow
from ..nightly.drift import describe_change
from .figures import changes_of, describe_changes, reasons_for_leaving
from .hardness import release_verdict
from .part import Part
from .source import Source
from .trends import trends
from .words import counted, joined, label_of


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
    found.verdict = release_verdict(source)
    changes = changes_of(source.run)
    found.findings.insert(0, _turnover(source, night, changes))
    if night.scale > 1 and not night.anchors:
        found.cautions.append(Note("No anchor links tonight's ratings to earlier ones.", "The scale starts again"))
    if source.audience == "page" and (blocks := [*trends(source), *_left(changes)]):
        found.sections.append(Section("Over the nights", "", blocks))
    if not night.previous_run:
        found.untested.append(Note("This is the first night, so there is no trend yet.", "Trends"))
    return found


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
        text += (
            f" It noticed: {', '.join(f'{label_of(event).lower()} ({count:,})' for event, count in events.items())}."
        )
    return Note(text, "The night")


def _left(changes: list[dict[str, Any]]) -> list[Block]:
    causes = reasons_for_leaving(changes)
    bars = [Bar(label_of(cause), count) for cause, count in causes.most_common()]
    return [Bars("Why items left the release", bars, causes.total())] if bars else []
