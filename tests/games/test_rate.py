import json

import pytest
from typer.testing import CliRunner

from benchwright.cli.main import build_app
from benchwright.flows.rate import import_votes
from benchwright.flows.responses import import_responses
from benchwright.schemas.errors import InputError
from benchwright.warehouse.store import Warehouse
from support import players_public as public
from support.public_data import DATA, needs

SERIES = [("x", "y", 10), ("y", "x", 1), ("y", "z", 10), ("z", "y", 1)]
VOTES = [{"model_a": a, "model_b": b, "winner": "model_a"} for a, b, wins in SERIES for _ in range(wins)]


class Desk:
    def __init__(self, folder):
        self.folder, self.warehouse = folder, str(folder / "data")

    def load(self, flow, rows, **options):
        path = self.folder / "rows.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return flow(str(path), warehouse=self.warehouse, **options)

    def rate(self, *flags):
        words = ["rate", "latest", "--warehouse", self.warehouse, *map(str, flags)]
        return CliRunner().invoke(build_app(), words, catch_exceptions=False).stdout

    def pairs(self, query):
        return dict(tuple(row.values()) for row in Warehouse(self.warehouse).query(query))


@pytest.fixture
def desk(prefect_server, tmp_path):
    return Desk(tmp_path)


def test_votes_are_rated_and_rating_again_replaces_the_ratings(desk):
    desk.load(import_votes, VOTES)
    board = desk.folder / "board.csv"
    board.write_text("Rank,Model\n1,Z\n2,Y\n3,X\n4,W\n")
    assert "Against board.csv −1.00" in " ".join(desk.rate("--against", board).split())
    expected = {"x": 1400, "y": 1000, "z": 600}
    assert desk.pairs("select model, sum(rating) from ratings group by all") == pytest.approx(expected)

    with pytest.raises(InputError, match="22 votes have no `judge`"):
        desk.rate("--consensus")
    board.write_text("model,score\nx,1\nother,2\n")
    with pytest.raises(InputError, match="shares 1 with the run"):
        desk.rate("--against", board)
    assert desk.pairs("select model, sum(rating) from ratings group by all") == pytest.approx(expected)


def test_responses_get_rasch_ratings_and_calibration(desk):
    def reply(model, n):
        answer = n if n < {"strong": 30, "weak": 10}[model] else -1
        text = f"Answer: {answer}\nConfidence: 75%"
        return {"id": f"q{n}", "question": f"What is {n} + 0?", "answer": str(n), "model": model, "reply": text}

    desk.load(import_responses, [reply(model, n) for model in ("strong", "weak") for n in range(40)])
    assert "Rasch ratings" in desk.rate()
    assert desk.pairs("select model, rank from ratings") == {"strong": 1, "weak": 2}
    errors = desk.pairs("select model, value from scores where metric = 'calibration_error'")
    assert errors == pytest.approx({"strong": 0, "weak": 0.5})
    assert desk.pairs("select model, accuracy from confidence_bins") == {"strong": 0.75, "weak": 0.25}


@needs("llmfao")
def test_the_published_llmfao_file_gives_the_published_scores(desk):
    import_votes(str(DATA / "llmfao/crowd-comparisons.csv"), warehouse=desk.warehouse)
    ours = public.strengths(desk.pairs("select model, rating from ratings"))
    assert ours == pytest.approx(public.llmfao_scores(DATA))


@needs("peer-rank")
def test_peer_rank_with_consensus_gives_the_humans_order(desk):
    desk.load(import_votes, public.peer_rank_votes(DATA), consensus=True)
    rates = desk.pairs("select model, value from scores where metric = 'win_rate'")
    assert [rates[model] for model in public.PEER_RANK_ORDER] == pytest.approx(public.PEER_RANK_ALL)
    weighted = desk.pairs("select model, rating from ratings where method like '%consensus' order by rating desc")
    assert list(weighted) == public.PEER_RANK_ORDER


@needs("lsat")
@pytest.mark.slow
def test_lsat_difficulties(desk):
    responses = zip(*public.responses_of(public.lsat(DATA)), strict=True)
    desk.load(import_responses, [{"id": item, "model": model, "correct": bool(ok)} for model, item, ok in responses])
    desk.rate("--spread", 1)
    found = desk.pairs("select item_id, difficulty from difficulties order by 1")
    assert list(found.values()) == pytest.approx(public.LSAT_SLOPE_1, abs=0.01)


@pytest.mark.parametrize("stray", [[], [{"model_a": "x", "model_b": "y", "winner": "tie"}]])
def test_votes_on_a_few_questions_count_as_a_few(desk, stray):
    """x wins four questions of six, unanimously. That is no proof, however many people voted."""
    votes = [{"model_a": "x", "model_b": "y", "winner": winner, "question_id": n} for n, winner in enumerate("xxxxyy")]
    desk.load(import_votes, votes * 50 + stray)
    assert desk.pairs("select model, rank from ratings") == {"x": 1, "y": 1}
