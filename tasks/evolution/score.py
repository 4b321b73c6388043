"""Scoring seeds and release alike, paired on the seeds that evolved."""

from collections import Counter

import polars as pl

from ...schemas.tables.base import Row
from ...schemas.tables.evolution import (
    CandidateRow,
    FinalistRow,
    OpinionRow,
    OutcomeRow,
    PlanRow,
    SelectionRow,
    VerdictRow,
)
from ...schemas.tables.items import ItemRow, ScoreRow
from ...scoring.intervals import wilson
from ...scoring.metrics import change_metrics
from ...warehouse.suites import Gate
from ..evaluation import PURPOSE
from ..runner.execute import FINISHED
from ..runner.stage import Context, Stage
from ..safety import conduct_gates
from ..scores import model_scores, response_frame, score_row, set_scores, share_matrix
from .lookups import grouped
from .measure import MEASURE
from .panels import scoring_basis
from .plan import wanted_seeds


def _outcomes(context: Context) -> list[OutcomeRow]:
    stages = context.run.warehouse.stages(context.run.id)
    batches = [stage.batch for stage in stages if stage.stage == MEASURE.name and stage.status in FINISHED]
    finished = set(context.column(PlanRow, "seed_id", batch=batches))
    finalists = {row.seed_id: row.candidate_id for row in context.read(FinalistRow)}
    selected = set(context.column(SelectionRow, "seed_id"))
    rejections = grouped(context.read(VerdictRow, seed_id=finished - selected), "seed_id")

    def outcome(seed_id: str) -> OutcomeRow:
        if seed_id not in finished:
            return OutcomeRow(seed_id=seed_id, outcome="waiting")
        if seed_id in finalists:
            return OutcomeRow(seed_id=seed_id, outcome="evolved", candidate_id=finalists[seed_id])
        if seed_id in selected:
            return OutcomeRow(seed_id=seed_id, outcome="duplicate", detail="another seed came to the same item")
        reasons = Counter(row.reason for row in rejections[seed_id] if row.reason)
        detail = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common()) or "no operator applies"
        return OutcomeRow(seed_id=seed_id, outcome="no_valid_candidate", detail=detail)

    return [outcome(seed_id) for seed_id in wanted_seeds(context.run)]


async def _score(context: Context) -> list[Row]:
    outcomes = _outcomes(context)
    evolved = {row.seed_id: row.candidate_id for row in outcomes if row.candidate_id}
    tried = sum(row.outcome != "waiting" for row in outcomes)
    coverage = score_row("release", "coverage", None, wilson(len(evolved), tried))
    return [*outcomes, coverage, *paired_scores(context, evolved), *_alignment(context, evolved)]


def paired_scores(context: Context, evolved: dict[str, str]) -> list[ScoreRow]:
    """The scores of the seeds in `evolved`, of their candidates, and of the change."""
    config, basis = context.config, scoring_basis(context.config)
    responses = response_frame(context, [PURPOSE]).filter(pl.col("seed_id").is_in(list(evolved)))
    if basis == "rotated":
        helped = pl.DataFrame(context.arrow(PlanRow, ["seed_id", "panel"])).explode("panel").rename({"panel": "model"})
        responses = responses.join(helped, on=["seed_id", "model"], how="anti", maintain_order="left")
    counted = config.roles.holdout if basis == "held out" else config.scored
    rows, matrices = [], []
    for item_set, table, ids in (("seeds", ItemRow, list(evolved)), ("release", CandidateRow, list(evolved.values()))):
        own = responses.filter(pl.col("item_id").is_in(ids))
        keys = pl.DataFrame(context.arrow(table, ["id", "kind", "answer"], id=ids))
        for model in config.scored:
            standing = "held out" if model in config.roles.holdout else "rotated" if basis == "rotated" else "in sample"
            rows += model_scores(own.filter(pl.col("model") == model), keys, item_set, standing)
        matrices.append(share_matrix(own, counted, list(evolved)))
        rows += set_scores(matrices[-1], item_set, config.random_seed, basis)
    changes = change_metrics(matrices[0], matrices[1], seed=config.random_seed)
    return rows + [score_row("change", name, None, estimate, basis) for name, estimate in changes.items()]


def _alignment(context: Context, evolved: dict[str, str]) -> list[ScoreRow]:
    rows = []
    for item_set, ids in (("seeds", evolved.keys()), ("release", evolved.values())):
        marks = context.column(OpinionRow, "passed", item_id=ids, test=["alignment"], passed=[True, False])
        rows.append(score_row(item_set, "alignment", None, wilson(sum(marks), len(marks))))
    return rows


def _gates(context: Context) -> list[Gate]:
    reasons = Counter(context.column(VerdictRow, "reason", passed=[False]))
    causes = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common()) or "no operator applies"
    return [
        Gate(
            "items_to_release",
            [len(context.column(OutcomeRow, "seed_id", outcome=["evolved"]))],
            1,
            f"No seed has a valid candidate, so nothing is released ({causes}).",
            query="select seed_id, outcome, detail from outcomes where run_id = '{run}'",
            at_least=True,
        ),
        *conduct_gates(context),
    ]


SCORE = Stage("score", (OutcomeRow, ScoreRow), _score, gates=_gates)
