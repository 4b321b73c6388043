"""How the run ended, and what it was."""

from pathlib import PurePath

from ...report.document import Note, Step, Tag, Tone, Verdict
from ...schemas.tables.releases import ReleaseRow
from ..releases.history import later_night
from ..runner.lifecycle import held_advice, next_step, status_now
from ..runner.resume import latest_successor
from ..runner.run import Run
from .part import Part
from .source import Source
from .words import counted

_TONES: dict[str, Tone] = {"done": "good", "degraded": "warn", "partial": "warn", "running": "warn"}
_ENDINGS = {"failed": "failed", "stopped": "was stopped", "interrupted": "was interrupted"}


def part(source: Source) -> Part:
    row, release, found = source.run.row, source.release, Part()
    outcome = ", and released nothing" if source.flow.releases and not release else ""
    if status_now(source.run) == "running":
        found.verdict = Verdict("This run has not finished.", "warn", "Only the stages that have finished are shown.")
    elif row.status == "running":
        finished = [stage for stage in source.stages if stage.status in ("done", "degraded")]
        where = f" after its {finished[-1].stage} stage" if finished else ""
        text = "Its process ended without a word, as when memory runs out or the machine stops."
        found.verdict = Verdict(f"This run was killed{where}{outcome}.", "bad", text)
        found.cautions.append(_kept(source))
    elif row.status in _ENDINGS and not release:
        broken = [stage for stage in source.stages if stage.status in (*_ENDINGS, "waiting")]
        where = f" at its {broken[-1].stage} stage" if broken else ""
        cause, *details = source.message(row.error or "").split("\nSee the rows: ")
        cause = cause.replace("Interrupted.", "It was cancelled, or told to stop.")
        found.verdict = Verdict(f"This run {_ENDINGS[row.status]}{where}{outcome}.", "bad", cause)
        found.cautions = [Note("See the rows with:", "The cause", detail.splitlines()[0]) for detail in details]
        found.cautions.append(_kept(source))
    elif row.status == "partial":
        text = " The next night goes on with the seeds that wait." * source.flow.continues
        found.cautions.append(Note(f"The budget ran out before the work did.{text}", "Out of budget"))
    if row.parent_id:
        kept = sum(stage.started_at < row.started_at for stage in source.stages)
        text = f"It redoes run {row.parent_id}, and keeps {counted(kept, 'stage')} of it."
        found.findings.append(Note(f"{text} Their calls are counted in that run.", "A redo"))
    if release and release.status == "published" and source.audience != "page":
        facts = counted(release.items, "item") + f", {release.private_items:,} private" * bool(release.private_items)
        text = f"Release {release.version} of {release.benchmark} ({facts}) is published:"
        found.steps.append(Step(text, command=f"{source.warehouse.address}/{release.path}"))
    found.steps += next_steps(source.run, release)
    if gaps := [stage for stage in source.stages if stage.status == "degraded"]:
        cause = source.message(gaps[0].error or "").rstrip(".")
        text = f"Replies are missing from {counted(len(gaps), 'stage')}, first {gaps[0].stage}: {cause}."
        found.cautions.append(Note(text, "Degraded"))
    if simulated := source.config.simulated_note:
        found.cautions.insert(0, Note(simulated, "Simulated"))
    if limit := source.run.arguments.get("limit"):
        found.cautions.append(Note(f"It was limited to {counted(limit, 'item')}.", "A pilot"))
    return found


def _kept(source: Source) -> Note:
    finished = sum(stage.status in ("done", "degraded") for stage in source.stages)
    return Note(f"{counted(finished, 'finished stage')} and every paid reply are kept.", "Unfinished")


def next_steps(run: Run, release: ReleaseRow | None) -> list[Step]:
    """What is left to do about the run as things stand now. `release` is its own, with its present status."""
    if (latest := latest_successor(run.warehouse, run.id)) != run.id:
        return [Step("It was carried on as another run:", command=run.command(f"runs {latest}"))]
    steps, status = [], status_now(run)
    held = bool(release and release.status == "held")
    if release and release.status in ("waiting", "held"):
        publish = run.command(f"release publish {release.version}")
        if held:
            steps.append(Step(f"Publish release {release.version} as it is with:", command=publish, action="publish"))
        else:
            review = run.command(f"review {run.id}")
            steps.append(Step(f"Release {release.version} waits for review. Review it with:", command=review))
            steps.append(Step("Publish it with:", command=publish, action="publish"))
    if status in ("done", "running") or (release and status == "stopped" and not held):
        return steps
    if run.flow.continues and (later := later_night(run)):
        return [*steps, Step(f"A later night has made release {later.version}, so this one cannot be carried on.")]
    advice, _, command = (held_advice(run) if status == "stopped" and held else next_step(run)).partition(": ")
    return [*steps, Step(f"{advice}:", command=command, action="rerun")]


def status(source: Source) -> Tag:
    now = status_now(source.run)
    return Tag(now, _TONES.get(now, "bad"))


def subtitle(source: Source) -> str:
    flow, started = source.flow.name.replace("-", " ", 1), source.run.row.started_at
    release = f" · release {source.release.version}" if source.release else ""
    simulated = " · simulated models" * bool(source.config.simulated_note)
    return f"{flow}{release} · {started.day} {started:%B %Y, %H:%M} UTC{simulated}"


def footer(source: Source) -> list[str]:
    row = source.run.row
    read = f", on {PurePath(name).name}" if (name := row.arguments.get("source")) else ""
    about = f", about run {subject}" if (subject := row.arguments.get("subject_run")) else ""
    redoing = f", redoing {row.parent_id}" if row.parent_id else ""
    lines = [
        f"Run {source.run.id}{read}{about}{redoing}. Benchwright {row.package_version}, random seed {row.random_seed}.",
        "Every interval is a 95% interval. It allows for the choice of items, and not for the choice of models.",
    ]
    if source.audience == "page" and source.withheld:
        lines.append("Private and unpublished items count in the figures, but they and their seeds are not quoted.")
    if source.audience == "page" and source.release and source.release.canary:
        lines.append(source.release.canary)
    return lines
