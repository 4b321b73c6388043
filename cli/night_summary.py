"""What a night prints when it ends. It shows no item, since some are private."""

from collections import Counter
from collections.abc import Iterable

from ..schemas.tables.evolution import OutcomeRow
from ..schemas.tables.items import ScoreRow
from ..schemas.tables.nightly import DriftRow, NightRow, NoticeRow, QueueRow
from ..schemas.tables.ratings import RatingRow
from ..schemas.tables.releases import ReleasedItemRow
from ..tasks.nightly.drift import describe_change
from ..tasks.nightly.night import Night
from ..tasks.reporting.climbs import UNEVOLVED
from ..tasks.reporting.figures import changes_of, describe_changes, describe_rates
from ..tasks.reporting.source import Source
from ..tasks.runner.run import Run
from .evolution_summary import print_climbs, print_verdict
from .printing import percent, plain, print_table
from .release_summary import print_release


def points(rating: RatingRow | None) -> str:
    return f"{rating.rating:.0f} [{rating.low:.0f}, {rating.high:.0f}]" if rating else "-"


def print_night(run: Run) -> None:
    source = Source(run, private=False)
    print_verdict(source)
    print_climbs(source)
    _print_models(run)
    _print_turnover(run)
    print_release(run)


def _print_models(run: Run) -> None:
    (night,) = run.read(NightRow)
    scores = {(row.item_set, row.metric, row.model): row for row in run.read(ScoreRow)}
    ratings = {row.model: row for row in run.read(RatingRow)}
    before = {row.model: row.rating for row in Night(run).previous(RatingRow, pool=[night.scale])}

    def line(model: str) -> list[str]:
        rating, barred = ratings.get(model), model in run.config.nightly.barred
        return [
            model + (" (public items only)" if barred else ""),
            *(percent(scores.get((item_set, "accuracy", model))) for item_set in ("seeds", "release")),
            percent(scores.get(("release", "missing", model)), interval=False),
            points(rating),
            f"{round(rating.rating - before[model]):+}" if rating and model in before else "",
        ]

    rows = [line(model) for model in dict.fromkeys([*ratings, *run.arguments["models"]])]
    for metric in ("difficulty", "separability", "separated_pairs"):
        cells = [percent(scores.get((item_set, metric, None))) for item_set in ("seeds", "release")]
        rows.append([metric.replace("_", " "), *cells, "", "", ""])
    basis = scores["release", "difficulty", None].basis
    title = f"Accuracy in % ({basis}) and ratings on the linked scale, with 95% intervals"
    print_table(["", "seeds", "release", "missing", "rating", "since last night"], rows, title)
    if night.scale > 1 and not night.anchors:
        print("No anchor links tonight's ratings to earlier ones: the scale starts again.")
    for row in run.read(DriftRow, changed=[True]):
        print(plain(describe_change(row)))


def _counted(words: Iterable[str]) -> str:
    return ", ".join(f"{count:,} {word.replace('_', ' ')}" for word, count in Counter(words).most_common())


def _print_turnover(run: Run) -> None:
    (night,) = run.read(NightRow)
    notices, queue = run.read(NoticeRow), {row.seed_id for row in run.read(QueueRow)}
    print(f"\nCarried on from release {night.base_version}." if night.base_run else "\nBegan from the seeds.")
    if seeds := {row.seed_id: row.event.removeprefix("seed_") for row in notices if row.event.startswith("seed_")}:
        print(f"Seeds: {_counted(seeds.values())}.")
    if rekeyed := sum(row.event == "rekeyed" for row in notices):
        print(f"Keys corrected in review: {rekeyed:,}.")
    for text in filter(None, [describe_changes(changes_of(run)), describe_rates(run)]):
        print(text)
    outcomes = [row.outcome for row in run.read(OutcomeRow) if row.outcome != "held_back"]
    rest = _counted(UNEVOLVED[outcome] for outcome in outcomes if outcome != "evolved")
    done = (
        f"Evolved {outcomes.count('evolved'):,} of the {len(queue):,} seeds that were due{f'; {rest}' if rest else ''}."
    )
    print(done if queue else "No seed was due a new item.")
    if exposed := run.read(ReleasedItemRow, id=[row.item_id for row in notices if row.event == "exposed"]):
        print(f"Exposed items that stay until `nightly.turnover` and the budget reach them: {len(exposed):,}.")
