"""How the run ended, and what it was."""

from pathlib import PurePath

from ...report.document import Note, Tag, Tone, Verdict
from ..runner.lifecycle import next_step
from .part import Part
from .source import Source
from .words import counted

_TONES: dict[str, Tone] = {"done": "good", "degraded": "warn", "partial": "warn", "running": "warn"}
_ENDINGS = {"failed": "failed", "stopped": "was stopped", "interrupted": "was interrupted"}


def part(source: Source) -> Part:
    row, found = source.run.row, Part()
    if row.status == "running":
        text = "It is still running, or it was killed. The page shows only the stages that have finished."
        found.verdict = Verdict("This run has not finished.", "warn", text)
    elif row.status in _ENDINGS and not source.release:
        broken = [stage for stage in source.stages if stage.status in (*_ENDINGS, "waiting")]
        where = f" at its {broken[-1].stage} stage" if broken else ""
        outcome = ", and released nothing" if source.flow.releases else ""
        cause, *details = source.message(row.error or "").split("\nSee the rows: ")
        found.verdict = Verdict(
            f"This run {_ENDINGS[row.status]}{where}{outcome}.", "bad", cause.removeprefix("Interrupted.")
        )
        found.cautions = [Note("See the rows with:", "The cause", detail.splitlines()[0]) for detail in details]
        found.cautions.append(_next(source, "Unfinished", "Finished stages and paid replies are kept."))
    elif row.status == "partial" and not source.flow.continues:
        found.cautions.append(_next(source, "Cut short", "The budget ran out before the work did."))
    if gaps := [stage for stage in source.stages if stage.status == "degraded"]:
        cause = source.message(gaps[0].error or "").rstrip(".")
        text = f"Replies are missing from {counted(len(gaps), 'stage')}, first {gaps[0].stage}: {cause}."
        found.cautions.append(Note(text, "Degraded"))
    if simulated := source.config.simulated_note:
        found.cautions.insert(0, Note(simulated, "Simulated"))
    if limit := source.run.arguments.get("limit"):
        found.cautions.append(Note(f"It was limited to {counted(limit, 'item')}.", "A pilot"))
    return found


def _next(source: Source, label: str, text: str) -> Note:
    advice, _, command = next_step(source.run).partition(": ")
    return Note(f"{text} {advice}:", label, command)


def status(source: Source) -> Tag:
    return Tag(source.run.row.status, _TONES.get(source.run.row.status, "bad"))


def subtitle(source: Source) -> str:
    flow, started = source.flow.name.replace("-", " ", 1), source.run.row.started_at
    release = f" · release {source.release.version}" if source.release else ""
    return f"{flow}{release} · {started.day} {started:%B %Y, %H:%M} UTC"


def footer(source: Source) -> list[str]:
    row = source.run.row
    read = f", on {PurePath(name).name}" if (name := row.arguments.get("source")) else ""
    about = f", about run {subject}" if (subject := row.arguments.get("subject_run")) else ""
    redoing = f", redoing {row.parent_id}" if row.parent_id else ""
    lines = [
        f"Run {source.run.id}{read}{about}{redoing}. Benchwright {row.package_version}, random seed {row.random_seed}.",
        "Every interval is a 95% interval. It allows for the choice of items, and not for the choice of models.",
    ]
    if source.withheld:
        lines.append("Private and unpublished items count in the figures, but they and their seeds are not quoted.")
    if source.release and source.release.canary:
        lines.append(source.release.canary)
    return lines
