"""The verdict on a release: whether it is harder than its seeds, and whether it is in use."""

from dataclasses import replace

from ...report.document import Figure, Tone, Verdict
from ...schemas.tables.items import ScoreRow
from ...schemas.tables.nightly import DriftRow
from ...schemas.tables.runs import CheckRow
from .part import FEW, direction
from .results import Results
from .words import between, counted, joined, percent, points, sentence

_WHO = {
    "held out": "On the held-out models, which took no part in selecting the items",
    "rotated": "With each model scored only on the items that it did not help to select",
    "in sample": "On the same models that were probed",
}
_STATES: dict[str, tuple[str, Tone]] = {
    "waiting": ("waits for review", "warn"),
    "held": ("is held", "bad"),
    "withdrawn": ("has been withdrawn", "bad"),
}


def release_verdict(results: Results) -> Verdict:
    """`hardness`, led by the release's status and by any model that changed."""
    release, harder = results.release, hardness(results)
    assert release
    it = harder.headline.replace("The release", "It").replace("the release", "it")
    if release.status == "published":
        headline, tone, text = f"Release {release.version} is published. {it}", harder.tone, harder.text
    else:
        state, tone = _STATES[release.status]
        reason = f"{sentence(release.reason)} " if release.reason else ""
        headline, text = f"Release {release.version} {state}.", f"{reason}{harder.headline} {harder.text}"
    if changed := [row.model for row in results.read(DriftRow) if row.changed]:
        headline += f" The {'models' if changed[1:] else 'model'} behind {joined(changed, 3)} changed."
        tone = "bad" if tone == "bad" else "warn"
    return replace(harder, headline=headline, tone=tone, text=text)


def hardness(results: Results) -> Verdict:
    change = results.score("change", "mean_accuracy")
    if not change or change.value is None:
        text = "No model has a graded reply to both a seed and its new item."
        return Verdict("Whether the release is harder is unknown.", "warn", text)
    headline, tone = _headline(change, fresh=results.all_fresh)
    if direction(change) <= 0 and any(
        row.name == "saturated" and row.passed is False for row in results.read(CheckRow)
    ):
        harder = "is harder only for the weaker models" if direction(change) else "is no harder than its seeds"
        headline, tone = f"The release {harder}: the best model still solves nearly all of it.", "warn"
    moved = f"{'fell' if change.value < 0 else 'rose'} by {points(abs(change.value))} points"
    text = f"{_WHO[change.basis or 'in sample']}, mean accuracy {moved if change.value else 'did not move'}. "
    text += f"The 95% interval of the change runs from {between(change.low, change.high, signed=True)}"
    text += "." if direction(change) else ", so it may be none at all."
    if direction(change) < 0 and direction(results.score("change", "separability")) < 0:
        headline, tone = f"{headline[:-1]}. It tells the models apart less well.", "warn"
    return Verdict(headline, tone, text, _figures(results))


def _headline(change: ScoreRow, *, fresh: bool) -> tuple[str, Tone]:
    seeds, small = counted(change.n, "item"), change.n < FEW
    if direction(change) > 0:
        return "The release is easier than its seeds.", "bad"
    if not direction(change):
        if small:
            return f"No gain is shown: {seeds} cannot settle whether the release is harder.", "warn"
        return "No gain is shown: the release is not measurably harder than its seeds.", "warn"
    if change.basis == "in sample" and not fresh:
        only = f", and on only {seeds}" if small else ""
        return f"The release looks harder, but only on the models that selected it{only}.", "warn"
    if small:
        return f"The release is harder than its seeds, in a small run of {seeds}.", "warn"
    return "The release is harder than its seeds.", "good"


def _figures(results: Results) -> list[Figure]:
    figures = []
    for metric in ("mean_accuracy", "difficulty", "separability"):
        before, after, change = (results.score(item_set, metric) for item_set in ("seeds", "release", "change"))
        if before and after and change and change.value is not None:
            label, note = metric.replace("_", " ").capitalize(), between(change.low, change.high, signed=True)
            figures.append(Figure(f"{label}, %", f"{points(before.value)} → {points(after.value)}", f"change: {note}"))
    if (coverage := results.score("release", "coverage")) and coverage.value is not None:
        share = f"{round(coverage.value * coverage.n):,} of {coverage.n:,}"
        figures.append(Figure("Seeds with an item", share, percent(coverage.value)))
    return figures
