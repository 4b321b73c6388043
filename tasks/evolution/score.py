"""Scoring seeds and release alike, with each item paired with its seed."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from ...schemas.tables.base import Row
from ...schemas.tables.evolution import FinalistRow, OpinionRow, OutcomeRow, PlanRow, SelectionRow, VerdictRow
from ...schemas.tables.items import ItemRow, ScoreRow
from ...schemas.tables.releases import ReleasedItemRow
from ...scoring.intervals import wilson
from ...scoring.metrics import change_metrics, set_metrics
from ...warehouse.suites import Gate
from ..grading_judges import refusal_judge_gates
from ..runner.execute import FINISHED
from ..runner.stage import Context, Stage
from ..scores import PURPOSE, model_scores, response_frame, score_row, share_matrix
from .evidence import evolved_items
from .lookups import grouped
from .measure import MEASURE
from .panels import scoring_basis
from .parts import clusters_of
from .plan import nothing_gets_harder, wanted_seeds

UNTRIED = ("waiting", "not_tried")


def outcomes_of(context: Context) -> list[OutcomeRow]:
    stages = context.run.warehouse.stages(context.run.id)
    batches = [stage.batch for stage in stages if stage.stage == MEASURE.name and stage.status in FINISHED]
    finished = set(context.column(PlanRow, "seed_id", batch=batches))
    finalists = {row.seed_id: row.candidate_id for row in reversed(context.read(FinalistRow))}
    selected = set(context.column(SelectionRow, "seed_id"))
    rejections = grouped(context.read(VerdictRow, seed_id=finished - selected), "seed_id")

    stopped_early = bool(batches) and nothing_gets_harder(context.run, max(batches))

    def outcome(seed_id: str) -> OutcomeRow:
        if seed_id not in finished:
            return OutcomeRow(seed_id=seed_id, outcome="not_tried" if stopped_early else "waiting")
        if seed_id in finalists:
            return OutcomeRow(seed_id=seed_id, outcome="evolved", candidate_id=finalists[seed_id])
        if seed_id in selected:
            return OutcomeRow(seed_id=seed_id, outcome="duplicate", detail="another seed came to the same item")
        reasons = Counter(row.reason for row in rejections[seed_id] if row.reason)
        detail = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common()) or "no operator applies"
        return OutcomeRow(seed_id=seed_id, outcome="no_valid_candidate", detail=detail)

    return [outcome(seed_id) for seed_id in wanted_seeds(context.run)]


async def _score(context: Context) -> list[Row]:
    outcomes, items = outcomes_of(context), evolved_items(context, 0)
    tried = sum(row.outcome not in UNTRIED for row in outcomes)
    coverage = score_row("release", "coverage", None, wilson(len({row.seed_id for row in items}), tried))
    models = context.run.arguments.get("models") or context.config.scored  # With those that are barred.
    scores = paired_scores(context, items, response_frame(context, [PURPOSE]), models)
    return [*outcomes, coverage, *scores, *alignment_scores(context)]


def paired_scores(
    context: Context, items: Sequence[ReleasedItemRow], responses: pl.DataFrame, models: Sequence[str]
) -> list[ScoreRow]:
    """The scores of the items, of their seeds, and of the change. A seed counts once for each item that it has."""
    config, basis = context.config, scoring_basis(context.config)
    shared = dict(responses.select("item_id", "cluster").iter_rows()) if "cluster" in responses.columns else {}
    clusters = clusters_of([*row.seeds, f"\0{shared.get(row.seed_id, row.seed_id)}"] for row in items)
    ids, seed_ids = [row.id for row in items], [row.seed_id for row in items]
    pairs = pl.DataFrame([ids, seed_ids, clusters], dict.fromkeys(["new", "old", "cluster"], pl.String), orient="col")
    responses = responses.drop("seed_id", "cluster", strict=False)

    def side(column: str) -> pl.DataFrame:
        """With the new item's id as `seed_id`, the unit of every score."""
        linked = pairs.select("cluster", item_id=column, seed_id="new")
        return responses.join(linked, on="item_id", maintain_order="left")

    helped = [(row.id, model) for row in items for model in row.panel if basis == "rotated"]
    helpers = pl.DataFrame(helped, {"seed_id": pl.String, "model": pl.String}, orient="row")
    new = side("new").join(helpers, on=["seed_id", "model"], how="anti", maintain_order="left")
    old = side("old").join(new, on=["seed_id", "model"], how="semi", maintain_order="left")

    def standing(model: str) -> str:
        if model not in config.scored:
            return "public items only"
        return "held out" if model in config.roles.holdout else "rotated" if basis == "rotated" else "in sample"

    fields = dict.fromkeys(["id", "kind", "answer"], pl.String)
    old_keys = pl.DataFrame(context.arrow(ItemRow, list(fields), id=seed_ids))
    new_keys = pl.DataFrame([(row.id, row.kind, row.answer) for row in items], fields, orient="row")
    counted = config.roles.holdout if basis == "held out" else config.scored
    rows, matrices, metrics = [], [], {}
    for item_set, own, keys in (("seeds", old, old_keys), ("release", new, new_keys)):
        for model in models:
            rows += model_scores(own.filter(pl.col("model") == model), keys, item_set, standing(model))
        matrices.append(share_matrix(own, counted, ids))
        metrics[item_set] = set_metrics(matrices[-1], clusters=clusters, seed=config.random_seed)
    metrics["change"] = change_metrics(matrices[0], matrices[1], clusters=clusters, seed=config.random_seed)
    for item_set, estimates in metrics.items():
        rows += [score_row(item_set, name, None, estimate, basis) for name, estimate in estimates.items()]
    return rows


def alignment_scores(context: Context) -> list[ScoreRow]:
    """From the audited seeds."""
    marks: dict[str, list[bool]] = {"seeds": [], "release": []}
    for row in context.read(OpinionRow, test=["alignment"], passed=[True, False]):
        marks["seeds" if row.item_id == row.seed_id else "release"].append(bool(row.passed))
    return [score_row(name, "alignment", None, wilson(sum(own), len(own))) for name, own in marks.items()]


def saturation_gates(context: Context) -> list[Gate]:
    """It only warns: a release that is no harder is still new, and so still of use against leaked seeds."""
    scores = context.read(ScoreRow, item_set=["release"], metric=["accuracy"])
    best = sorted(row.value for row in scores if row.value is not None and row.model in context.config.pool)[-1:]
    meaning = "The pool's best model still solves nearly all of the release."
    query = "select seed_id, round, summary from climbs where run_id = '{run}' order by all"
    return [Gate("saturated", best, context.config.gates.saturated, meaning, "gates.saturated", query, blocking=False)]


def release_gates(context: Context) -> list[Gate]:
    reasons = Counter(context.column(VerdictRow, "reason", passed=[False]))
    causes = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common()) or "no operator applies"
    return [
        Gate(
            "items_to_release",
            [len(context.column(OutcomeRow, "seed_id", outcome=["evolved"]))],
            1,
            f"No seed has a valid candidate, so nothing is released ({causes})."
            + " `benchwright review` offers the doubtful ones." * ("doubtful" in reasons),
            query="select seed_id, outcome, detail from outcomes where run_id = '{run}'",
            at_least=True,
        ),
        *refusal_judge_gates(context),
    ]


def _gates(context: Context) -> list[Gate]:
    return [*release_gates(context), *saturation_gates(context)]


SCORE = Stage("score", (OutcomeRow, ScoreRow), _score, gates=_gates)
