"""The stages of `audit`."""

from collections import defaultdict
from itertools import islice, product

from ...formats.columns import listed
from ...schemas.errors import InputError
from ...schemas.tables.audit import FindingRow, SuspectRow
from ...scoring.suspicion import Suspicion
from ...warehouse.suites import Gate
from ..nightly.privacy import private_among
from ..runner.stage import Context, Stage, each
from ..standing import fingerprint, standing_of
from .hearing import hear, weigh
from .material import items_of, subject_of
from .patterns import screen


def _subject(context: Context) -> str:
    return subject_of(context.run.warehouse, context.run.id)


def _screened(context: Context) -> dict[str, Suspicion]:
    if screen not in context.run.memo:
        warehouse, subject, by = context.run.warehouse, _subject(context), context.run.arguments["by"]
        fields = {name for item in items_of(warehouse, subject).values() for name in item.metadata} if by else set()
        if by and by not in fields:
            raise InputError(f"--by: no item has the metadata {by!r}. They have {listed(sorted(fields)) or 'none'}.")
        context.run.memo[screen] = screen(warehouse, subject, by)
    return context.run.memo[screen]


async def _hear(context: Context) -> list[FindingRow]:
    warehouse, found = context.run.warehouse, _screened(context)
    items, standing = items_of(warehouse, _subject(context)), standing_of(warehouse, context.config.name)
    if not items:
        raise InputError("These responses give only the items' ids, so judges have nothing to read. Drop --judges.")
    barred = set(context.config.roles.judges) & set(context.config.nightly.barred)
    private = private_among(warehouse, list(items.values())) if barred else set()
    allowed = (items[name] for name in found if name in items and name not in private)
    # A reviewer outranks the judges, and an item with only a rubric has no key to rule on.
    waiting = (item for item in allowed if item.answer and not standing.review(item))
    cases = product(islice(waiting, context.run.arguments["top"]), context.config.roles.judges)
    return await each(lambda case: hear(context, case[1], case[0], found[case[0].id].suggested_answer), cases)


def _gates(context: Context) -> list[Gate]:
    unusable = [finding is None for finding in context.column(FindingRow, "finding")]
    query = "select judge, reasoning from findings where run_id = '{run}' and finding is null"
    meaning = "Too many of the judges' rulings are unreadable or contradict themselves."
    limit = context.config.gates.unreadable_replies
    return [Gate("unreadable_findings", unusable, limit, meaning, "gates.unreadable_replies", query)]


async def _rank(context: Context) -> list[SuspectRow]:
    subject, findings = _subject(context), defaultdict(list)
    items = items_of(context.run.warehouse, subject)
    for row in context.read(FindingRow):
        findings[row.item_id].append(row)
    weighed = {
        item_id: weigh(found, findings[item_id]) if item_id in findings else (found, None)
        for item_id, found in _screened(context).items()
    }
    ranked = sorted(weighed.items(), key=lambda pair: -pair[1][0].suspicion)
    return [
        SuspectRow(
            item_id=item_id,
            audited_run=subject,
            rank=rank,
            **vars(found),
            confirmed=confirmed,
            fingerprint=fingerprint(items[item_id]) if item_id in items else None,
        )
        for rank, (item_id, (found, confirmed)) in enumerate(ranked, 1)
    ]


HEAR = Stage("hear", (FindingRow,), _hear, gates=_gates)
RANK = Stage("rank", (SuspectRow,), _rank)
