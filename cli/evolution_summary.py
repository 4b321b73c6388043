"""What an evolution prints when it ends."""

import textwrap
from collections import Counter

from ..schemas.config import Config
from ..schemas.items import Item
from ..schemas.tables.evolution import OutcomeRow, VerdictRow
from ..schemas.tables.items import ItemRow, ScoreRow
from ..schemas.tables.releases import ReleasedItemRow, ReleaseRow
from ..tasks.evolution.panels import scoring_basis
from ..tasks.prompting import keyed, posed
from ..tasks.reporting.words import counted
from ..tasks.runner.run import Run
from .printing import percent, plain, print_table

_EXAMPLES = 3
_NAMED_SEEDS = 8
_BASES = {
    "held out": "on the held-out models",
    "rotated": "each model on the seeds that it did not help to select",
    "in sample": "in sample: the same models selected the items, which flatters the release",
}
_UNEVOLVED = {
    "no_valid_candidate": "with no valid candidate",
    "duplicate": "that came to another seed's item",
    "held_back": "held back as broken",
    "waiting": "waiting for budget",
}


def print_evolution(run: Run) -> None:
    _print_scores(run)
    _print_examples(run)
    _print_rejections(run)
    for release in run.read(ReleaseRow):
        state = f", held because {release.reason}" if release.status == "held" else ""
        state += ", degraded" if release.degraded else ""
        path = run.warehouse.root / release.path
        print(f"\nRelease {release.version} of {release.benchmark} ({counted(release.items, 'item')}{state}): {path}")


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
            for model in config.scored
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
    return f" ({', '.join(name for name, holds in marks.items() if holds)})" if any(marks.values()) else ""


def _print_examples(run: Run) -> None:
    released = run.read(ReleasedItemRow)[:_EXAMPLES]
    seeds = {row.id: row.item for row in run.read(ItemRow, id=[row.seed_id for row in released])}
    for row in released:
        print(f"\nSeed {plain(row.seed_id)}, by {row.operator}")
        print(_shown("seed", seeds[row.seed_id]))
        print(_shown("new", row.item))


def _shown(label: str, item: Item) -> str:
    text = f"{textwrap.shorten(posed(item), 600, placeholder=' …')}  [{keyed(item)}]"
    return textwrap.fill(plain(text), 110, initial_indent=f"  {label:<6}", subsequent_indent=" " * 8)


def _print_rejections(run: Run) -> None:
    verdicts, outcomes = run.read(VerdictRow), run.read(OutcomeRow)
    reasons = Counter(verdict.reason for verdict in verdicts if verdict.reason)
    candidates = sum(verdict.step == "verify" for verdict in verdicts)
    causes = ", ".join(f"{reason} {count:,}" for reason, count in reasons.most_common())
    print(f"\nRejected {reasons.total():,} of {candidates:,} candidates{f': {causes}' if causes else ''}.")
    print(f"Evolved {sum(row.outcome == 'evolved' for row in outcomes):,} of {len(outcomes):,} seeds.")
    if doubted := sum(bool(row.evidence.get("doubts")) for row in run.read(ReleasedItemRow)):
        print(f"  {doubted:,} in doubt, though no judge objected; to decide: {run.command(f'review {run.id}')}")
    for outcome, label in _UNEVOLVED.items():
        if ids := [row.seed_id for row in outcomes if row.outcome == outcome]:
            more = f" and {len(ids) - _NAMED_SEEDS:,} more (see `outcomes`)" if len(ids) > _NAMED_SEEDS else ""
            print(plain(f"  {len(ids):,} {label}: {', '.join(ids[:_NAMED_SEEDS])}{more}"))
