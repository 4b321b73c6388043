"""Noticing that a model has changed behind its name."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from ...schemas.plugins import PluginError, plugin_errors
from ...schemas.tables.items import ResponseRow
from ...schemas.tables.nightly import AnchorTallyRow, DriftRow
from ...scoring.drift import CHANGED, NIGHTS_KEPT_APART, SUSPECT, Shift, likeliest_shift
from ...scoring.grading import grade
from ...warehouse.suites import Gate
from ..runner.stage import Context, Stage
from ..scores import ANCHOR, RELEASE
from .night import night_of

_Tallies = Mapping[str, Sequence[int]]


def _summed(parts: Iterable[tuple[str, Sequence[int]]]) -> dict[str, list[int]]:
    sums: dict[str, list[int]] = {}
    for item_id, (right, graded) in parts:
        before = sums.get(item_id, (0, 0))
        sums[item_id] = [before[0] + right, before[1] + graded]
    return dict(sorted(sums.items()))


def _tonight(context: Context, model: str, purpose: str, **where: Collection[object]) -> _Tallies:
    rows = context.arrow(
        ResponseRow, ["item_id", "model", "correct"], purpose=[purpose], correct=[True, False], **where
    )
    return _summed((row["item_id"], (row["correct"], 1)) for row in rows.to_pylist() if row["model"] == model)


def _earlier(context: Context, model: str) -> list[AnchorTallyRow]:
    night = night_of(context)
    rows = [row for row in night.previous(AnchorTallyRow) if row.model == model]
    if not (rows and night.has_new_grader):
        return rows
    # Another grader's tallies would show its change as the model's. So the last night's replies are graded again.
    if (_earlier, model) not in context.run.memo:
        context.run.memo[_earlier, model] = {} if context.config.solver.grader else _regraded(context, model)
    tallies = context.run.memo[_earlier, model]
    return [AnchorTallyRow(model=model, number=rows[-1].number, tallies=tallies)] if tallies else []


def _regraded(context: Context, model: str) -> dict[str, list[int]]:
    """The last night's tallies by today's rules. An item that would need a judge is left out: that would be a call."""
    night, marks, left_out = night_of(context), [], set()
    items = {anchor.id: anchor.item for anchor in night.anchors}
    for row in night.previous(ResponseRow, purpose=[ANCHOR, RELEASE], item_id=list(items)):
        if row.model != model or row.correct is None:
            continue
        call = context.run.journal.lookup(row.call_key or "", any_run=True)  # A night stores a reply only there.
        if not (call and call.reply):
            continue
        try:
            with plugin_errors("grader"):
                found = grade(items[row.item_id], call.reply)
        except PluginError:
            found = None
        if found is None or (found.needs_judge and context.config.roles.judges):
            left_out.add(row.item_id)
        elif found.correct is not None:
            marks.append((row.item_id, (found.correct, 1)))
    return _summed(mark for mark in marks if mark[0] not in left_out)


def _shift(context: Context, model: str, **where: Collection[object]) -> tuple[Shift, int] | None:
    """The likeliest change since the last one found, and the night on which it began."""
    night = night_of(context)
    earlier, tonight = _earlier(context, model), _tonight(context, model, ANCHOR, **where)
    if not (earlier and tonight):
        return None
    nights = [*(row.tallies for row in earlier), tonight]
    counts = np.array([[tallies.get(anchor.id, (0, 0)) for anchor in night.anchors] for tallies in nights])
    shift = likeliest_shift(counts[..., 0], counts[..., 1])
    return shift and (shift, [*(row.number for row in earlier), night.number][shift.start])


def suspects(context: Context) -> list[str]:
    """The models whose first answers tonight are unusual enough to ask for more."""
    found = {model: _shift(context, model, sample=[0]) for model in night_of(context).models}
    return [model for model, shift in found.items() if shift and shift[0].p_value < SUSPECT]


async def _drift(context: Context) -> list[DriftRow]:
    night = night_of(context)
    epochs = {row.model: row.epoch for row in night.previous(DriftRow)}
    series = {row.model: row.series or night.former_name(row.model) for row in night.previous(DriftRow)}
    rows = []
    for model in night.models:
        shift, began = _shift(context, model) or (None, None)
        changed = shift is not None and shift.p_value < CHANGED
        # A model that was absent last night was not watched, so its old replies cannot be trusted either.
        unwatched = bool(epochs) and model not in epochs
        rows.append(
            DriftRow(
                model=model,
                n=shift.n if shift else 0,
                shift=shift and shift.size,
                p_value=shift and shift.p_value,
                changed=changed,
                began=began if changed else None,
                epoch=night.number if changed or unwatched else epochs.get(model, 0),
                series=series.get(model, model),
            )
        )
    return rows


def describe_change(row: DriftRow) -> str:
    return (
        f"{row.model} answers differently from night {row.began} on: {100 * (row.shift or 0):+.1f} points on "
        f"{row.n:,} anchors."
    )


def _gates(context: Context) -> list[Gate]:
    note = "The grader or its judges changed since the last night. A step in the scores may be theirs, and no model's."
    grader = [Gate("grader_changed", [True], 0, note, blocking=False)] if night_of(context).has_new_grader else []
    return grader + [
        Gate(f"model_changed.{row.model}", [row.changed] if row.n else [], 0, describe_change(row), blocking=False)
        for row in context.read(DriftRow)
    ]


def next_tallies(context: Context, anchors: Collection[str]) -> list[AnchorTallyRow]:
    """What the next night compares with. A new anchor starts with the replies that it got as a released item."""
    night, rows = night_of(context), []
    adopted = set(anchors) - set(night.row.anchors)
    for drift in context.read(DriftRow):
        model = drift.model
        earlier = [] if drift.changed else _earlier(context, model)
        tonight = {**_tonight(context, model, ANCHOR), **_tonight(context, model, RELEASE, item_id=adopted)}
        nights = [*((row.number, [*row.tallies.items()]) for row in earlier), (night.number, [*tonight.items()])]
        if len(nights) > NIGHTS_KEPT_APART:
            nights[:2] = [(nights[1][0], nights[0][1] + nights[1][1])]
        for number, parts in nights:
            if tallies := _summed(part for part in parts if part[0] in anchors):
                rows.append(AnchorTallyRow(model=model, number=number, tallies=tallies))
    return rows


DRIFT = Stage("drift", (DriftRow,), _drift, gates=_gates)
