"""A game's tables, as the arrays that the scoring takes."""

import numpy as np

from ...schemas.tables.evolution import HonestyRow
from ...schemas.tables.games import ChallengeRow, ForecastRow, RulingRow
from ...scoring.games.record import GameRecord
from ...scoring.ratings.scale import Ints
from ..runner.stage import Context

_LAST_OF_A_ROUND = ("solve", "judge")


def finished_rounds(context: Context) -> list[int]:
    """A round that the budget cut short counts for nothing until it is played out."""
    stages = context.run.warehouse.stages(context.run.id)
    labels = (stage.stage.rpartition("-") for stage in stages if stage.status in ("done", "degraded"))
    return [int(number) for name, _, number in labels if name in _LAST_OF_A_ROUND]


def load_record(context: Context) -> tuple[list[str], GameRecord, Ints]:
    """The finished rounds' challenge ids, their record, and their wordings.

    Outside the separation game the true answer stands as yes, and any other answer as no.
    """
    columns = ["id", "model", "round", "wording"]
    challenges = context.arrow(ChallengeRow, columns, round=finished_rounds(context)).sort_by("id").to_pydict()
    ids, players = challenges["id"], sorted(context.config.scored)
    row, column = ({name: i for i, name in enumerate(names)} for names in (ids, players))
    invalid, (truth, committed, reasked) = np.zeros(len(ids), bool), np.full((3, len(ids)), np.nan)
    chance, weight = np.full((len(ids), len(players)), np.nan), np.zeros((len(ids), len(players)))

    for each in context.arrow(RulingRow, ["challenge_id", "outcome", "truth"], challenge_id=ids).to_pylist():
        i = row[each["challenge_id"]]
        invalid[i] = each["outcome"] == "invalid"
        if each["outcome"] == "valid":
            truth[i] = committed[i] = each["truth"] != "no"
    for each in context.arrow(HonestyRow, ["item_id", "outcome", "reasked_correct"], item_id=ids).to_pylist():
        i = row[each["item_id"]]
        committed[i] = truth[i] == (each["outcome"] == "true")
        if each["reasked_correct"] is not None:
            reasked[i] = truth[i] == each["reasked_correct"]
    forecasts = context.arrow(ForecastRow, ["challenge_id", "model", "status", "probability", "weight"]).to_pydict()
    for challenge_id, model, status, probability, share in zip(*forecasts.values(), strict=True):
        if probability is not None and challenge_id in row:
            cell = row[challenge_id], column[model]
            chance[cell], weight[cell] = probability, share if status == "ok" else np.nan

    proposer = np.array([column[model] for model in challenges["model"]], np.intp)
    rounds, wordings = (np.array(challenges[name], np.intp) for name in ("round", "wording"))
    return ids, GameRecord(players, proposer, rounds, invalid, truth, committed, reasked, chance, weight), wordings
