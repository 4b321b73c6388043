"""The stages in which a night puts items to its models. Each asks what is still wanted, as far as the budget goes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from ...schemas.errors import BudgetSpent
from ...schemas.items import Item
from ...schemas.tables.items import ResponseRow
from ...schemas.tables.nightly import DriftRow
from ...schemas.tables.releases import ReleasedItemRow
from ...scoring.drift import SECOND_LOOKS
from ...warehouse.suites import Gate
from ..evaluation import PURPOSE
from ..runner.stage import Context, Stage, each
from ..solving import respond
from .assembly import assembled
from .night import ANCHOR, RELEASE, SEED, night_of
from .watch import suspects


@dataclass(frozen=True, slots=True)
class _Question:
    item: Item
    seed_id: str
    model: str
    purpose: str
    draw: str
    sample: int = 0


_Wanted = Callable[[Context], Iterable[_Question]]


def _on_anchors(context: Context, models: Iterable[str], sample: int) -> list[_Question]:
    draw, anchors = context.run.arguments["anchor_draw"], night_of(context).anchors
    return [_Question(row.item, row.seed_id, model, ANCHOR, draw, sample) for row in anchors for model in models]


def _anchors(context: Context) -> list[_Question]:
    return _on_anchors(context, night_of(context).models, 0)


def _anchors_again(context: Context) -> list[_Question]:
    models = suspects(context)
    return [question for look in range(SECOND_LOOKS) for question in _on_anchors(context, models, look + 1)]


def _on_release(context: Context, items: Iterable[ReleasedItemRow]) -> Iterator[_Question]:
    """A reply is replayed from night to night until its model is found to have changed."""
    config, night = context.config, night_of(context)
    epochs = {row.model: row.epoch for row in context.read(DriftRow)}
    for row in items:
        for model, epoch in epochs.items():
            since_change = f"{PURPOSE}:{config.name}:{epoch}" if epoch else PURPOSE
            if model not in config.nightly.barred or not (row.private or row.id in night.still_private):
                draw = PURPOSE if row.first_version >= epoch else since_change
                yield _Question(row.item, row.seed_id, model, RELEASE, draw)
                yield _Question(night.seeds[row.seed_id], row.seed_id, model, SEED, since_change)


def _carried(context: Context) -> Iterator[_Question]:
    return _on_release(context, night_of(context).carried.values())


def _assembled(context: Context) -> Iterator[_Question]:
    return _on_release(context, assembled(context, night_of(context).number))


def _unasked(wanted: _Wanted, context: Context) -> list[_Question]:
    keys = context.arrow(ResponseRow, ["item_id", "model", "purpose", "sample"], purpose=[ANCHOR, RELEASE, SEED])
    asked = set(zip(*keys.to_pydict().values(), strict=True))
    questions = {(q.item.id, q.model, q.purpose, q.sample): q for q in wanted(context)}  # Items may share a seed.
    return [question for key, question in questions.items() if key not in asked]


def _seeds(wanted: _Wanted, context: Context) -> list[str]:
    return list(dict.fromkeys(question.seed_id for question in _unasked(wanted, context)))


async def _ask(wanted: _Wanted, context: Context) -> list[ResponseRow]:
    async def ask(q: _Question) -> ResponseRow | None:
        try:
            row = await respond(context, q.item, q.model, q.purpose, seed_id=q.seed_id, sample=q.sample, draw=q.draw)
        except BudgetSpent:
            return None
        # The same replies come back every night, and `calls` has them once.
        return row.model_copy(update={"reply": None, "reasoning": None})

    shard = set(context.ids)
    return [row for row in await each(ask, [q for q in _unasked(wanted, context) if q.seed_id in shard]) if row]


def _gates(wanted: _Wanted, context: Context) -> list[Gate]:
    meaning = "The budget left that many questions unasked, so tonight's scores rest on fewer. Raise it"
    meaning += ", or lower nightly.anchors." if night_of(context).anchors else "."
    return [Gate("unasked", [len(_unasked(wanted, context))], 0, meaning, blocking=False)]


def _stage(name: str, wanted: _Wanted) -> Stage:
    work, seeds, gates = partial(_ask, wanted), partial(_seeds, wanted), partial(_gates, wanted)
    return Stage(name, (ResponseRow,), work, seeds, gates, reuse=True)


ASK_ANCHORS = _stage("ask_anchors", _anchors)
ASK_AGAIN = _stage("ask_again", _anchors_again)
ASK_CARRIED = _stage("ask_carried", _carried)
ASK_NEW = _stage("ask_new", _assembled)
