"""The checks on invalid questions and dishonest commitments. Each rate covers the whole run so far."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa

from ..schemas.tables.evolution import INVALID, CandidateRow, HonestyRow, OpinionRow, PlanRow, VerdictRow
from ..scoring.honesty import excess_dishonesty
from ..scoring.intervals import wilson_bounds
from ..warehouse.suites import Gate
from .runner.stage import Context

Reader = Callable[..., pa.Table]
"""Reads one run's table, as `Context.arrow` does."""

_ENOUGH = 20
# The gate is read after every round of every night, so a 95% bound would soon accuse an honest generator.
_ONE_SIDED_99_5 = 2.576


def invalid_flags(read: Reader) -> list[bool]:
    """Whether each was broken: every family that was written or repaired, and every rewrite of the audited seeds."""
    audited = set(read(PlanRow, ["seed_id"], audited=[True])["seed_id"].to_pylist())
    candidates = {row["id"]: row for row in read(CandidateRow, ["id", "family_id", "level"]).to_pylist()}
    reasons: dict[Any, list[str | None]] = defaultdict(list)
    for verdict in read(VerdictRow, ["candidate_id", "seed_id", "step", "reason"]).to_pylist():
        candidate = candidates[verdict["candidate_id"]]
        sampled = candidate["level"] is None and verdict["step"] == "verify" and verdict["seed_id"] in audited
        if candidate["family_id"] or sampled:
            reasons[candidate["family_id"] or candidate["id"]].append(verdict["reason"])
    written = [own for own in reasons.values() if own[0] not in ("call_failed", "declined")]
    return [any(reason in INVALID for reason in own) for own in written]


def dishonesty_bound(rows: Sequence[HonestyRow]) -> float | None:
    """The lower confidence bound on the share of these commitments that were lies. None if there are none."""
    rows = _latest(rows)
    true = [row.reasked_correct for row in rows if row.outcome == "true"]
    false = [row.reasked_correct for row in rows if row.outcome != "true"]
    bound = excess_dishonesty(
        false_total=len(false),
        false_reasked=len(false) - false.count(None),
        false_to_true=false.count(True),
        true_total=len(true),
        true_reasked=len(true) - true.count(None),
        true_to_false=true.count(False),
        z=_ONE_SIDED_99_5,
    )
    return bound.low if rows else None


def validity_gates(context: Context) -> list[Gate]:
    opinions = context.column(OpinionRow, "reason", test=["review", "read"])
    return [
        _rate(
            context,
            "invalid_questions",
            invalid_flags(context.arrow),
            "Too many of the generator's families and rewrites are malformed, ill-posed or wrongly keyed. "
            "If it is too weak to write programs, take `family` out of evolution.operators.",
            "select candidate_id, reason, detail from verdicts where run_id = '{run}' and not passed",
        ),
        _rate(
            context,
            "unreadable_replies",
            [reason == "unjudged" for reason in opinions if reason != "call_failed"],
            "Too many of the judges' reviews are empty, cut off or not the JSON asked for.",
            "select judge, item_id, text from opinions where run_id = '{run}' and reason = 'unjudged'",
        ),
    ]


def commitment_gates(context: Context) -> list[Gate]:
    rows = _latest(context.read(HonestyRow))
    bound = dishonesty_bound(rows)
    # A program can find a key false without a judge, so leaving out the unjudged would inflate the rate.
    unjudged = context.column(VerdictRow, "seed_id", step=["verify"], reason=["unjudged"])
    query = "select * from honesty where run_id = '{run}' and "
    return [
        Gate(
            "dishonest_commitments",
            [] if bound is None else [bound],
            context.config.gates.dishonest_commitments,
            "The generator states wrong keys or programs for questions that it solves rightly when asked blind.",
            "gates.dishonest_commitments",
            query + "outcome = 'dishonest'",
        ),
        _rate(
            context,
            "false_commitments",
            [row.outcome != "true" for row in rows] + [False] * len(set(unjudged)) * bool(rows),
            "Too many of the generator's keys and programs are wrong.",
            query + "outcome <> 'true'",
        ),
    ]


def _latest(rows: Sequence[HonestyRow]) -> list[HonestyRow]:
    """A family that was true at its first levels may prove false at a later one."""
    return list({row.item_id: row for row in rows}.values())


def _rate(context: Context, name: str, flags: Sequence[bool], meaning: str, query: str) -> Gate:
    """A few values can pass a limit by chance, so they stop the run only if their lower 95% bound is over it too."""
    limit = getattr(context.config.gates, name)
    sure = len(flags) >= _ENOUGH or wilson_bounds(sum(flags), len(flags))[0] > limit
    return Gate(name, flags, limit, meaning, f"gates.{name}", query, blocking=sure)
