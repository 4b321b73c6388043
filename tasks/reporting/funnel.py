"""How many candidates were written, and why most of them fell."""

from collections import Counter

import polars as pl

from ...report.document import Bar, Bars, Block, Entry, Intervals, Note, Section
from ...schemas.tables.evolution import INVALID, CandidateRow, OutcomeRow, VerdictRow
from ...scoring.intervals import mean_interval
from .climbs import UNEVOLVED
from .figures import describe_rates
from .part import PERCENT, Part, mark
from .source import Source
from .words import counted, joined, label_of

_REASONS = {
    "call_failed": "the generator did not reply",
    "declined": "the operator does not fit the seed",
    "out_of_range": "the level cannot be drawn or checked",
    "degenerate": "its answers can be guessed",
    "other_language": "not in the seed's language",
    "malformed": "no usable item",
    "copy": "too like an earlier item",
    "key_given_away": "the question holds its answer",
    "program_disagrees": "a program gives another key",
    "wrong_key": "a judge found another answer",
    "ill_posed": "no single right answer",
    "off_ability": "tests something else",
    "disputed": "the judges disagreed",
    "doubtful": "the key stayed in doubt",
    "reviewer": "a reviewer rejected it",
    "unjudged": "no readable verdict",
}


def part(source: Source) -> Part:
    candidates = source.frame(CandidateRow, ["id", "seed_id", "operator", "defect"])
    if candidates.is_empty():
        return Part()
    verdicts = source.frame(VerdictRow, ["candidate_id", "step", "passed", "reason"])
    # A ruling at `confirm` outranks the one at `verify`.
    last = verdicts.sort(pl.col("step") == "confirm", maintain_order=True).unique("candidate_id", keep="last")
    reasons = Counter(last.filter(~pl.col("passed"))["reason"].to_list())
    passed, confirmed = (verdicts.filter(step=step, passed=True).height for step in ("verify", "confirm"))
    released = len({row.id for row in source.released} & set(candidates["id"]))
    steps = [
        Bar("Asked for", candidates.height),
        Bar("Well formed", candidates["defect"].null_count()),
        Bar("Verified", passed, "by the screens and programs"),
        *([Bar("Confirmed", confirmed, "only winners are judged")] if "confirm" in verdicts["step"] else []),
        Bar("Released", released),
    ]
    blocks: list[Block] = [Bars("From candidates to the release", steps, candidates.height)]
    brief = list[Block]()
    if reasons:
        ranked = sorted(reasons.items(), key=lambda pair: (-pair[1], pair[0]))
        bars = [Bar(label_of(reason), count, _REASONS.get(reason, "")) for reason, count in ranked]
        blocks.append(Bars("Why candidates were rejected", bars, reasons.total(), tone="warn"))
        brief.append(
            Bars(f"Rejected {reasons.total():,} of {counted(candidates.height, 'candidate')}", bars, reasons.total())
        )
    blocks += _operators(candidates.join(last, left_on="id", right_on="candidate_id").sort("id"))
    notes = _unevolved(source)
    if rates := describe_rates(source.run):
        notes.append(Note(rates, "The generator"))
    seeds = counted(candidates["seed_id"].n_unique(), "seed")
    lead = f"Of {counted(candidates.height, 'candidate')} for {seeds}, {reasons.total():,} fell at a check."
    lead += " Of the rest, each seed keeps its best." if released else ""
    return Part([Section("Candidates", lead, [*blocks, *notes])], brief=[*brief, *notes])


def _operators(judged: pl.DataFrame) -> list[Block]:
    judged = judged.filter(~pl.col("reason").fill_null("").is_in(["call_failed", "unjudged"]))
    entries = []
    for (operator,), own in judged.sort("operator", maintain_order=True).group_by("operator", maintain_order=True):
        share = mean_interval(own["reason"].fill_null("").is_in(INVALID).to_numpy(), own["seed_id"].to_numpy())
        entries.append(Entry(label_of(operator), [mark(share)], counted(own.height, "candidate")))
    caption = "Malformed, ill-posed, wrongly keyed or giving the key away, as far as the checks could tell."
    return [Intervals("Broken candidates by operator, %", entries, caption, covers=PERCENT)] if entries else []


def _unevolved(source: Source) -> list[Block]:
    outcomes, notes = source.frame(OutcomeRow, ["seed_id", "outcome"]), []
    for outcome, label in UNEVOLVED.items():
        if ids := outcomes.filter(outcome=outcome)["seed_id"].to_list():
            names = joined([name for name in ids if name not in source.withheld], 8)
            count = f"{counted(len(ids), 'seed')} {label}"
            notes.append(Note(f"{names}.", count) if names else Note(f"{count}."))
    return notes
