"""Printing ratings, and what says whether to believe them. Each function prints nothing for a run that has none."""

from collections import defaultdict

from ..schemas.tables.items import ScoreRow
from ..schemas.tables.ratings import DiagnosticRow, RatingRow
from ..tasks.runner.run import Run
from .printing import percent, plain, print_table

_METHODS = {
    "rasch": ("Rasch ratings", "items"),
    "bradley_terry": ("Bradley-Terry ratings", "votes"),
    "bradley_terry_consensus": ("Bradley-Terry ratings, judges weighted by consensus", "votes"),
    "separation": ("Overall ratings", "challenges"),
    "solver": ("As solvers", "challenges"),
    "proposer": ("As proposers", "challenges"),
    "peer_review": ("Ratings by peer review", "tasks"),
    "single_judge": ("By the single judge", "tasks"),
    "author": ("As authors", "problems"),
}
_CONDUCT = ["invalid_questions", "false_commitments", "dishonest_commitments"]
_JUDGING = {
    "judge_agreement": "agreement",
    "self_preference": "self-preference",
    "position_bias": "position bias",
}
_CHANGES = {
    "stability_without_player": "without one player, at worst ({model})",
    "stability_half_the_rounds": "after half of the rounds",
    "stability_reworded": "one wording against the other",
    "rank_correlation": "against {other}",
}
_MOST_JUDGES = 15


def print_ratings(run: Run) -> None:
    ratings: dict[str, list[RatingRow]] = defaultdict(list)
    for row in run.read(RatingRow):
        ratings[row.method].append(row)
    wins = {(row.metric, row.model): row for row in run.read(ScoreRow, item_set=["votes"])}
    legend = ".\nElo scale, with 95% intervals. A rank counts only the models that are surely higher."
    for place, (method, found) in enumerate(ratings.items()):
        (title, unit), rate = _METHODS[method], method.replace("bradley_terry", "win_rate")
        pooled = any(row.pool > 1 for row in found)
        columns = {
            "pool": [row.pool for row in found if pooled],
            "rank": [row.rank or "-" for row in found],
            "model": [row.model for row in found],
            "rating": [f"{row.rating:.0f} [{row.low:.0f}, {row.high:.0f}]" for row in found],
            "wins, %": [percent(wins[rate, row.model]) for row in found if wins],
            unit: [f"{row.n:,}" for row in found],
            "note": [row.note for row in found],
        }
        shown = {name: cells for name, cells in columns.items() if any(cells)}
        print_table(list(shown), zip(*shown.values(), strict=True), title + (":" if place else legend))


def print_conduct(run: Run) -> None:
    scores = {(row.model, row.metric): row for row in run.read(ScoreRow, item_set=["challenges"])}
    metrics = [name for name in _CONDUCT if (None, name) in scores]

    def share(row: ScoreRow) -> str:
        sure = f", surely {100 * (row.low or 0):.1f}" if row.metric == "dishonest_commitments" and row.value else ""
        return f"{percent(row, interval=False)} of {row.n:,}{sure}" if row.n else "-"

    players = sorted({model for model, _ in scores if model})
    rows = [[model or "(all)", *(share(scores[model, name]) for name in metrics)] for model in [*players, None]]
    if scores:
        excess = " Dishonesty is the excess over what noise explains; `surely` is its lower 95% bound."
        title = "Conduct, in %." + (excess if metrics[1:] else "")
        print_table(["player", *(name.replace("_", " ") for name in metrics)], rows, title)


def print_judges(run: Run) -> None:
    found = {(row.model, row.metric): row for row in run.read(DiagnosticRow, metric=["judge_weight", *_JUDGING])}
    metrics = [name for name in _JUDGING if any(metric == name for _, metric in found)]
    weights = {model: row.value or 0 for (model, metric), row in found.items() if metric == "judge_weight"}
    judges = sorted(weights, key=lambda judge: -weights[judge])
    rows = [
        [judge, f"{weights[judge]:.1%}", *(_figure(found.get((judge, name))) for name in metrics)]
        for judge in judges[:_MOST_JUDGES]
    ]
    if rows:
        title = "Judges." + (" Biases are in marks out of 5; * is beyond chance." if metrics else "")
        print_table(["judge", "weight", *(_JUDGING[name] for name in metrics)], rows, title)
    if len(rows) < len(judges):
        print(f"The `diagnostics` table has all {len(judges):,} judges.")


def print_belief(run: Run) -> None:
    lowest: dict[str, DiagnosticRow] = {}
    for row in sorted(run.read(DiagnosticRow, metric=_CHANGES), key=lambda row: row.value or 0):
        lowest.setdefault(f"{row.metric} {row.other}", row)
    rows = [
        [wording.format(model=row.model, other=row.other), _figure(row), row.n]
        for metric, wording in _CHANGES.items()
        for row in lowest.values()
        if row.metric == metric
    ]
    if rows:
        print_table(["ranking", "Spearman", "models"], rows, "Whether to believe the ranking, with 95% intervals.")
    for row in run.read(DiagnosticRow, metric=["collusion"], flagged=[True]):
        how = "signalling" if (row.value or 0) > 0 else "throwing"
        gap = f"their probability on the truth is {row.value:+.2f} from what is expected"
        print(plain(f"\n{row.model} and {row.other} look like they are {how}: on each other's challenges, {gap}."))
    for row in run.read(DiagnosticRow, metric=["held_out_alignment"], flagged=[True]):
        print(plain(f"\nThe challenges of {row.model} sort their panel, but not the held-out players."))


def _figure(row: DiagnosticRow | None) -> str:
    if row is None or row.value is None:
        return "-"
    ends = "" if row.low is None or row.high is None else f" [{row.low:z.2f}, {row.high:z.2f}]"
    return f"{row.value:z.2f}{ends}{' *' if row.flagged else ''}"
