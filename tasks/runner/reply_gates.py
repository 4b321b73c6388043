"""Stopping a run whose models reply, but not with anything that can be used. Each model is checked on its own."""

from collections import Counter
from collections.abc import Iterator

from ...llm.routes import route_of
from ...warehouse.suites import Gate
from .stage import Context, Tally

_FEW = 5
"""Fewer faulty replies than this stop nothing, since a late round may make only a handful of calls."""
_QUERY = "select model, finish, error, count(*) from calls where run_id = '{run}' group by all order by all"


def reply_gates(context: Context, tally: Tally) -> Iterator[Gate]:
    roles = context.config.roles
    if faults := Counter({cause: n for cause, n in tally.graded.items() if cause}):
        yield _ungraded(context, faults, tally.graded.total())
    for model in sorted(tally.asked):
        plain, structured = (
            Counter({what: n for (name, shaped, what), n in tally.replies.items() if (name, shaped) == (model, wanted)})
            for wanted in (False, True)
        )
        role = "Judge" if model in roles.judges else "Generator" if model == roles.generator else None
        # Rounds push models to their limit, so there a solver's cut-off is a finding and not a fault.
        counted = (Counter() if context.round else plain) + (structured if role else Counter())
        if counted["cut_off"] >= _FEW:
            yield _cut_off(context, model, counted)
        if role:
            yield from _unusable(context, f"{role} {model}", structured)


def _ungraded(context: Context, faults: Counter[str], total: int) -> Gate:
    """The checks on replies without a grade. A few only warn; many stop the run."""
    meaning = f"{faults.total():,} replies could not be graded, most with: {faults.most_common(1)[0][0]}"
    query = "select item_id, detail from responses where run_id = '{run}' and status = 'error' and detail is not null"
    limit = context.config.gates.failed_calls
    many = faults.total() >= _FEW and faults.total() > limit * total
    threshold, setting = (limit, "gates.failed_calls") if many else (0, None)
    return Gate("ungraded_replies", _flags(faults.total(), total), threshold, meaning, setting, query, blocking=many)


def _cut_off(context: Context, model: str, counts: Counter[str]) -> Gate:
    spec = context.config.models[model]
    local = route_of(spec) == "local"
    meaning = (
        f"{counts['cut_off']:,} of {model}'s {counts['asked']:,} replies were cut off, most likely on hard items. "
    )
    if local:
        meaning += "An embedded model has no more room to give."
    else:
        meaning += (
            f"Give it more room with --set models.{model}.max_tokens=MORE, which asks again for those replies only. "
            "If it has all that its server allows, widen the server's window or lower its reasoning effort."
        )
    flags = _flags(counts["cut_off"], counts["asked"])
    limit = context.config.gates.cut_off_replies
    return Gate("cut_off_replies", flags, limit, meaning, "gates.cut_off_replies", _QUERY, blocking=not local)


def _unusable(context: Context, who: str, counts: Counter[str]) -> Iterator[Gate]:
    refusals = {what: n for what, n in counts.items() if what.startswith(("filtered", "refused"))}
    refused, asked = sum(refusals.values()), counts["asked"]
    if refused + counts["unreadable"] < _FEW:
        return
    if refused > counts["unreadable"]:
        name, why = "refused_calls", ", ".join(f"{n:,} {what}" for what, n in sorted(refusals.items()))
        meaning = (
            f"{who} refused {refused:,} of {asked:,} requests ({why}). A rerun asks those that were filtered again."
        )
    else:
        name = "unreadable_calls"
        meaning = f"{who} gave no readable reply to {refused + counts['unreadable']:,} of {asked:,} requests."
    meaning += " Or give the role to another model in a new run, which takes over this one's replies."
    flags = _flags(refused + counts["unreadable"], asked)
    yield Gate(name, flags, context.config.gates.unreadable_replies, meaning, "gates.unreadable_replies", _QUERY)


def _flags(faulty: int, asked: int) -> list[bool]:
    return [True] * faulty + [False] * (asked - faulty)
