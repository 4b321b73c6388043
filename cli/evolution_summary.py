"""What an evolution prints when it ends."""

import textwrap
from collections import Counter

from ..schemas.config import Config
from ..schemas.items import Item
from ..schemas.tables.evolution import CandidateRow, OutcomeRow, VerdictRow
from ..schemas.tables.items import ItemRow, ScoreRow
from ..schemas.tables.releases import ReleasedItemRow
from ..tasks.evolution.panels import scoring_basis
from ..tasks.prompting import keyed, posed
from ..tasks.releases.privacy import private_share
from ..tasks.reporting.climbs import UNEVOLVED, climbs_in, saturation
from ..tasks.reporting.figures import describe_rates
from ..tasks.reporting.hardness import hardness
from ..tasks.reporting.source import Source
from ..tasks.runner.run import Run
from .printing import percent, plain, print_table
from .release_summary import print_release

_EXAMPLES = 2
_NAMED_SEEDS = 8
_CLIMBS, _TACTICS = 20, 5
_BASES = {
    "held out": "on the held-out models",
    "rotated": "each model on the seeds that it did not help to select",
    "in sample": "in sample: the same models were probed",
}


def print_evolution(run: Run) -> None:
    source = Source(run, private=False)
    print_verdict(source)
    print_climbs(source)
    _print_scores(run)
    _print_examples(source)
    _print_rejections(run)
    print_release(run)


def print_verdict(source: Source) -> None:
    verdict, saturated = hardness(source), saturation(source)
    for text in filter(None, [f"{verdict.headline} {verdict.text}", saturated and saturated.text]):
        print(f"\n{textwrap.fill(plain(text), 110)}")


def print_climbs(source: Source) -> None:
    climbs = climbs_in(source)
    lines = [f"{seed}: {rounds} ⇒ {ending}" for seed, rounds, ending in climbs.rows[:_CLIMBS]]
    if more := len(climbs.rows) - len(lines):
        lines.append(f"… and {more:,} more; the `climbs` table has them all.")
    if lines:
        print("\nClimbs")
    for line in lines:
        print(textwrap.fill(plain(line), 110, initial_indent="  ", subsequent_indent=" " * 6))
    facts = {
        "Operators": ", ".join(f"{name} {count:,}" for name, count in climbs.operators.most_common()),
        "Tactics": "; ".join(
            f"{textwrap.shorten(t, 100)} ({count:,})" for t, count in climbs.tactics.most_common(_TACTICS)
        ),
    }
    for label, text in (facts | {note.label: note.text for note in climbs.notes}).items():
        if text:
            print(textwrap.fill(plain(f"{label}: {text}"), 110, subsequent_indent="  "))


def _print_scores(run: Run) -> None:
    config = run.config
    scores = {(row.item_set, row.metric, row.model): row for row in run.read(ScoreRow)}

    def line(label: str, metric: str, model: str | None = None) -> list[str]:
        cells = [percent(scores.get((item_set, metric, model))) for item_set in ("seeds", "release")]
        change = scores.get(("change", metric, model))
        missing = [
            percent(scores.get((item_set, "missing", model)), interval=False) for item_set in ("seeds", "release")
        ]
        return [
            label,
            *cells,
            percent(change, sign="+") if change else "",
            " / ".join(missing) if metric == "accuracy" else "",
        ]

    metrics = ("difficulty", "separability", "fairness", "alignment", "mean_accuracy", "separated_pairs")
    rows = [line(metric.replace("_", " "), metric) for metric in metrics]
    for metric in ("accuracy", "attack_success", "over_refusal"):
        rows += [
            line(f"{metric.replace('_', ' ')}: {model}{_marks(config, model)}", metric, model)
            for model in run.arguments.get("models") or config.scored
            if ("release", metric, model) in scores
        ]
    title = f"Before and after, in % with 95% intervals ({_BASES[scoring_basis(config)]})"
    print_table(["", "seeds", "release", "change", "missing"], rows, title)
    order = scores.get(("change", "rank_correlation", None))
    correlation = f"{order.value:.2f}" if order and order.value is not None else "-"
    evenness = percent(scores.get(("change", "drop_evenness", None)), interval=False)
    print(f"Evenness of the models' drops: {evenness}. Rank correlation with the seeds: {correlation}.")
    if config.roles.generator in config.roles.judges:
        print(f"{config.roles.generator} judged its own candidates, so its verdicts are not independent.")


def _marks(config: Config, model: str) -> str:
    roles = config.roles
    marks = {"generator": model == roles.generator, "judge": model in roles.judges, "held out": model in roles.holdout}
    marks["public items only"] = model in config.nightly.barred
    return f" ({', '.join(name for name, holds in marks.items() if holds)})" if any(marks.values()) else ""


def _print_examples(source: Source) -> None:
    run = source.run
    hidden = source.withheld if private_share(run.row) else set()
    released = [row for row in source.released if row.id not in hidden][:_EXAMPLES]
    seeds = {row.id: row.item for row in run.read(ItemRow, id=[row.seed_id for row in released])}
    for row in released:
        print(f"\nSeed {plain(row.seed_id)}, by {row.operator}" + f" at level {row.level}" * bool(row.level))
        print(_shown("seed", seeds[row.seed_id]))
        print(_shown("new", row.item))


def _shown(label: str, item: Item) -> str:
    text = f"{textwrap.shorten(posed(item), 600, placeholder=' …')}  [{keyed(item)}]"
    return textwrap.fill(plain(text), 110, initial_indent=f"  {label:<6}", subsequent_indent=" " * 8)


def _print_rejections(run: Run) -> None:
    outcomes, drawn = run.read(OutcomeRow), run.warehouse.arrow(run.id, CandidateRow, columns=["id", "family_id"])
    source = {row["id"]: row["family_id"] or row["id"] for row in drawn.to_pylist()}  # A family counts once.
    rejected = {source[row.candidate_id]: row.reason for row in run.read(VerdictRow, passed=[False])}
    reasons = Counter(reason for reason in rejected.values() if reason != "out_of_range")
    candidates = len(set(source.values()))
    causes = ", ".join(f"{reason} {count:,}" for reason, count in reasons.most_common())
    print(f"\nRejected {reasons.total():,} of {candidates:,} candidates{f': {causes}' if causes else ''}.")
    if rates := describe_rates(run):
        print(rates)
    print(f"Evolved {sum(row.outcome == 'evolved' for row in outcomes):,} of {len(outcomes):,} seeds.")
    if doubted := sum(bool(row.evidence.get("doubts")) for row in run.read(ReleasedItemRow)):
        print(f"  {doubted:,} in doubt, though no judge objected; to decide: {run.command(f'review {run.id}')}")
    for outcome, label in UNEVOLVED.items():
        if ids := [row.seed_id for row in outcomes if row.outcome == outcome]:
            more = f" and {len(ids) - _NAMED_SEEDS:,} more (see `outcomes`)" if len(ids) > _NAMED_SEEDS else ""
            print(plain(f"  {len(ids):,} {label}: {', '.join(ids[:_NAMED_SEEDS])}{more}"))
