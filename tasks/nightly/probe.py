"""The stages in which a night puts items to its models. Each asks what is still wanted, as far as the budget goes."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, takewhile

from ...schemas.errors import BudgetSpent
from ...schemas.items import Item
from ...schemas.tables.items import ResponseRow
from ...schemas.tables.nightly import DriftRow
from ...schemas.tables.releases import ReleasedItemRow
from ...scoring.drift import SECOND_LOOKS
from ...warehouse.suites import Gate
from ..evolution.measure import score_draw
from ..runner.stage import Context, Stage, each
from ..scores import ANCHOR, PURPOSE, RELEASE, SEED, VOTE, shuffled
from ..solving import respond
from .assembly import assembled
from .drift import suspects
from .night import night_of

_SHARE = 1 / 3


@dataclass(frozen=True, slots=True)
class _Question:
    item: Item
    seed_id: str
    model: str
    purpose: str
    draw: str
    sample: int = 0


_Wanted = Callable[[Context], Iterable[_Question]]


def _may_see(context: Context, model: str, item_id: str, *, private: bool = False) -> bool:
    return model not in context.config.nightly.barred or not (private or item_id in night_of(context).still_private)


def _on_anchors(context: Context, models: Iterable[str], sample: int) -> list[_Question]:
    draw, anchors = context.run.arguments["anchor_draw"], night_of(context).anchors
    return [
        _Question(row.item, row.seed_id, model, ANCHOR, draw, sample)
        for row in anchors
        for model in models
        if _may_see(context, model, row.id)
    ]


def _anchors(context: Context) -> list[_Question]:
    return _on_anchors(context, night_of(context).models, 0)


def _anchors_again(context: Context) -> list[_Question]:
    models = suspects(context)
    return [question for look in range(SECOND_LOOKS) for question in _on_anchors(context, models, look + 1)]


def _votes(context: Context) -> list[_Question]:
    """The replies that retire items. No score uses them, or the items that a model failed by chance would stay.

    Only the pool is asked, and only once for each item, until a model is found to have changed.
    """
    config, epochs = context.config, {row.model: row.epoch for row in context.read(DriftRow)}
    return [
        _Question(row.item, row.seed_id, model, VOTE, f"{VOTE}:{config.name}:{epochs[model]}")
        for row in (night_of(context).carried.values() if config.nightly.turnover else ())
        for model in config.pool
    ]


def _on_release(context: Context, items: Iterable[ReleasedItemRow]) -> Iterator[_Question]:
    """The responses to the release, asked afresh each night. With `reuse_replies`, only of a changed model."""
    config, night, tonight = context.config, night_of(context), score_draw(context)
    epochs = {row.model: row.epoch if config.reuse_replies else 0 for row in context.read(DriftRow)}
    for row in items:
        for model, epoch in epochs.items():
            since_change = f"{PURPOSE}:{config.name}:{epoch}" if epoch else tonight
            if _may_see(context, model, row.id, private=row.private):
                draw = tonight if row.first_version >= epoch else since_change
                yield _Question(row.item, row.seed_id, model, RELEASE, draw)
                yield _Question(night.seeds[row.seed_id], row.seed_id, model, SEED, since_change)


def _carried(context: Context) -> Iterator[_Question]:
    return _on_release(context, night_of(context).carried.values())


def _assembled(context: Context) -> Iterator[_Question]:
    return _on_release(context, assembled(context))


def _unasked(wanted: _Wanted, context: Context) -> list[_Question]:
    keys = context.arrow(ResponseRow, ["item_id", "model", "purpose", "sample"], purpose=[ANCHOR, RELEASE, SEED, VOTE])
    asked = set(zip(*keys.to_pydict().values(), strict=True))
    questions = {(q.item.id, q.model, q.purpose, q.sample): q for q in wanted(context)}  # Items may share a seed.
    return [question for key, question in questions.items() if key not in asked]


def _seeds(wanted: _Wanted, context: Context) -> list[str]:
    """The responses to the seeds, in random order, so that a spent budget leaves a fair sample."""
    return shuffled({question.seed_id for question in _unasked(wanted, context)}, context.config)


def _seeds_within_share(wanted: _Wanted, context: Context) -> list[str]:
    """Those that a share of the budget can pay for, at tonight's cost of a call. The rest is left for new items."""
    seeds, spent, night = _seeds(wanted, context), context.run.journal.spent(), night_of(context)
    costs = {"calls": 1} | {name: getattr(spent, name) / (spent.calls or 1) for name in ("tokens", "usd")}
    left = context.run.budget_left().model_dump(exclude_none=True)
    calls = [_SHARE * cap / costs[name] for name, cap in left.items() if costs[name]]
    if not calls:
        return seeds
    replayed = [VOTE, RELEASE, SEED] if context.config.reuse_replies else [VOTE]
    free = {(row.item_id, row.purpose) for row in night.previous(ResponseRow, purpose=replayed)}
    free |= {(anchor, RELEASE) for anchor in night.row.anchors}
    counts = Counter(q.seed_id for q in _unasked(wanted, context) if (q.item.id, q.purpose) not in free)
    return seeds[: sum(total <= min(calls) for total in accumulate(counts[seed_id] for seed_id in seeds))]


def fully_asked(context: Context, items: Sequence[ReleasedItemRow]) -> Sequence[ReleasedItemRow]:
    """The items to score on. Past the budget's end only anchors and new items have replies: no fair sample."""
    short = {question.seed_id for question in _unasked(_assembled, context)}
    order = shuffled({row.seed_id for row in items}, context.config)
    reached = set(takewhile(lambda seed_id: seed_id not in short, order))
    return [row for row in items if row.seed_id in reached] or items


async def _ask(wanted: _Wanted, context: Context) -> list[ResponseRow]:
    async def ask(q: _Question) -> ResponseRow | None:
        options = {"seed_id": q.seed_id, "sample": q.sample, "draw": q.draw, "reuse": q.purpose == VOTE}
        try:
            row = await respond(context, q.item, q.model, q.purpose, **options)
        except BudgetSpent:
            return None
        return row.model_copy(update={"reply": None, "reasoning": None})  # `calls` has the text.

    places = {seed_id: at for at, seed_id in enumerate(context.ids)}
    questions = sorted((q for q in _unasked(wanted, context) if q.seed_id in places), key=lambda q: places[q.seed_id])
    return [row for row in await each(ask, questions) if row]


def _gates(wanted: _Wanted, context: Context) -> list[Gate]:
    meaning = "The budget left that many questions unasked, so tonight's figures rest on fewer. Raise it."
    return [Gate("unasked", [len(_unasked(wanted, context))], 0, meaning, blocking=False)]


def _stage(name: str, wanted: _Wanted) -> Stage:
    return Stage(name, (ResponseRow,), partial(_ask, wanted), partial(_seeds, wanted), partial(_gates, wanted))


def _first_part(name: str, wanted: _Wanted) -> Stage:
    return Stage(name, (ResponseRow,), partial(_ask, wanted), partial(_seeds_within_share, wanted))


ASK_ANCHORS = _stage("ask_anchors", _anchors)
ASK_AGAIN = _stage("ask_again", _anchors_again)
ASK_POOL = _first_part("ask_pool", _votes)
ASK_CARRIED = _first_part("ask_carried", _carried)
ASK_NEW = _stage("ask_new", _assembled)
