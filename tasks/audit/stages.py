"""The stages of `audit`."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice, product

from ...formats.columns import listed
from ...schemas.errors import InputError
from ...schemas.items import Item
from ...schemas.kinds import kind_of
from ...schemas.replies import KeyCheck
from ...schemas.tables.audit import Finding, FindingRow, SuspectRow
from ...scoring.grading import grade, same_answer
from ...scoring.suspicion import Suspicion
from ...warehouse.suites import Gate
from ..evolution.judging import wrong_answer
from ..overrides import fingerprint, overrides_of
from ..releases.privacy import private_among
from ..runner.stage import Context, Stage, each
from ..solving import ask_judge
from .inputs import items_of, subject_of
from .patterns import screen

_FAULTS = {"wrong_key": "the key wrong", "ill_posed": "it ill-posed"}
_QUOTED = 240


async def judge_suspect(context: Context, judge: str, item: Item, suggested: str | None) -> FindingRow:
    """The key and its rival are shown unmarked and in a shuffled order, so that the judge cannot defer to either."""
    rival = suggested or wrong_answer(item)
    order = context.rng("audit", item.id, judge).choice([1, -1])
    first, second = (item.answer, rival)[::order]
    check, reply = await ask_judge(context, judge, "audit/hear", KeyCheck, item, first=first, second=second)
    if check is None:
        return FindingRow(item_id=item.id, judge=judge, finding=None, answer=None, reasoning=reply.error or reply.text)
    on_key, on_rival = (check.first_correct == "yes", check.second_correct == "yes")[::order]
    own = _own_answer(item, check.answer)
    finding: Finding | None = None
    if check.well_posed == "no":
        finding = "ill_posed"
    elif not on_key and own != item.answer:
        finding, own = "wrong_key", own or (rival if on_rival else None)
    elif on_key and (not kind_of(item).closed or (own in (None, item.answer) and not on_rival)):
        finding = "sound"
    return FindingRow(item_id=item.id, judge=judge, finding=finding, answer=own, reasoning=check.explanation)


def _own_answer(item: Item, stated: str) -> str | None:
    if same_answer(item, stated):
        return item.answer
    if kind_of(item).tests_conduct:
        return wrong_answer(item) if stated.strip(" .").lower() == wrong_answer(item) else None
    own = grade(item, f"Answer: {stated}")
    return own.answer if own.status == "ok" else None


def weigh(pattern: Suspicion, findings: Sequence[FindingRow]) -> tuple[Suspicion, bool | None]:
    """The suspicion after judging, and whether most of the judges, silent ones included, found a fault.

    The pattern of responses counts as one more judge.
    """
    against = [row for row in findings if row.finding in _FAULTS]
    sound, judges = sum(row.finding == "sound" for row in findings), len(findings)
    confirmed = True if 2 * len(against) > judges else False if 2 * sound > judges else None
    suspicion = (pattern.suspicion + len(against)) / (1 + len(against) + sound)

    counts = Counter(_FAULTS.get(row.finding, "it sound") for row in findings if row.finding)
    views = ", ".join(f"{count} of {judges} judges find {view}" for view, count in counts.most_common())
    reason = f"{pattern.reason}; {views or 'no judge gave a usable ruling'}"
    if quoted := next((row for row in against if row.reasoning and confirmed is not False), None):
        reason += f" ({quoted.judge}: {_ending(quoted.reasoning or '')})"

    keys = Counter(row.answer for row in against if row.finding == "wrong_key" and row.answer)
    agreed = next((answer for answer, count in keys.items() if 2 * count > judges), None)
    return Suspicion(suspicion, reason, pattern.suggested_answer if confirmed is None else agreed), confirmed


def _ending(reasoning: str) -> str:
    """The end of an explanation, where a judge puts its conclusion."""
    backwards = textwrap.shorten(" ".join(reversed(reasoning.split())), _QUOTED, placeholder=" …")
    return " ".join(reversed(backwards.split()))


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
    items, overrides = items_of(warehouse, _subject(context)), overrides_of(warehouse, context.config.name)
    if not items:
        raise InputError("These responses give only the items' ids, so judges have nothing to read. Drop --judges.")
    barred = set(context.config.roles.judges) & set(context.config.nightly.barred)
    private = private_among(warehouse, list(items.values())) if barred else set()
    allowed = (items[name] for name in found if name in items and name not in private)
    # A reviewer outranks the judges, and an item with only a rubric has no key to rule on.
    waiting = (item for item in allowed if item.answer and not overrides.review(item))
    cases = product(islice(waiting, context.run.arguments["top"]), context.config.roles.judges)
    return await each(lambda case: judge_suspect(context, case[1], case[0], found[case[0].id].suggested_answer), cases)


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
