import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchwright.scoring.ratings.bradley_terry import fit_bradley_terry
from benchwright.scoring.ratings.stability import rank_correlation
from benchwright.scoring.ratings.votes import Votes, peer_consensus, win_rates
from support import players_public as public
from support.players import sigmoid
from support.public_data import DATA, needs


def fit(rows, **options):
    return {r.model: r for r in fit_bradley_terry(Votes.of(*zip(*rows, strict=True)), **options)}


def series(first, second, wins, losses):
    return [(first, second, 1)] * wins + [(first, second, 0)] * losses


@needs("llmfao")
def test_all_llmfao_scores():
    ratings = fit_bradley_terry(public.as_votes(public.llmfao_votes(DATA)))
    assert len(ratings) == 59
    assert public.strengths({r.model: r.rating for r in ratings}) == pytest.approx(public.llmfao_scores(DATA))


@needs("peer-rank")
def test_peer_rank_win_rates_and_the_humans_order():
    rows = public.peer_rank_votes(DATA)
    votes, by_gpt4 = public.as_votes(rows), public.as_votes([row for row in rows if row["judge"] == "gpt4"])
    assert [win_rates(votes)[model] for model in public.PEER_RANK_ORDER] == pytest.approx(public.PEER_RANK_ALL)
    assert [win_rates(by_gpt4)[model] for model in public.PEER_RANK_ORDER] == pytest.approx(public.PEER_RANK_GPT4)
    weights = peer_consensus(votes, [row["judge"] for row in rows]).votes
    assert [r.model for r in fit_bradley_terry(votes, weights=weights)] == public.PEER_RANK_ORDER


def test_ten_to_one_odds_are_400_points_and_a_tie_is_half_a_win():
    ratings = fit(series("a", "b", 99, 9) + [("b", "a", 0.5)] * 2)
    assert (ratings["a"].rating, ratings["b"].rating) == pytest.approx((1200, 800))


def test_ranks_tie_where_intervals_overlap():
    ratings = fit(series("a", "b", 52, 48) + series("a", "c", 90, 10) + series("b", "c", 90, 10))
    assert [ratings[model].rank for model in "abc"] == [1, 1, 3]


def test_three_straight_wins_are_no_proof():
    assert [r.rank for r in fit(series("a", "b", 3, 0)).values()] == [1, 1]


def test_an_unbeaten_model_is_noted_and_leaves_the_others_alone():
    rest = series("a", "b", 30, 10) + series("b", "c", 30, 10)
    before, after = fit(rest), fit(rest + series("top", "a", 20, 0) + series("c", "last", 20, 0))
    assert after["top"].note.startswith("unbeaten") and after["last"].note.startswith("winless")
    assert list(after) == ["top", "a", "b", "c", "last"]
    assert [after[model].rating for model in "abc"] == pytest.approx([before[model].rating for model in "abc"])


def test_models_that_never_meet_are_ranked_apart():
    ratings = fit(series("a", "b", 90, 10) + series("x", "y", 90, 10) + series("y", "z", 90, 10))
    assert [(r.model, r.pool, r.rank) for r in ratings.values()] == [
        *[("x", 1, 1), ("y", 1, 2), ("z", 1, 3)],
        *[("a", 2, 1), ("b", 2, 2)],
    ]
    assert all("within a pool" in r.note for r in ratings.values())


def test_the_order_of_votes_changes_nothing_and_clusters_widen_intervals():
    rows = series("a", "b", 120, 80)
    assert fit(rows) == fit(rows[::-1])
    assert fit(rows)["b"].rank == 2
    assert fit(rows, clusters=[str(i // 20) for i in range(200)])["b"].rank == 1


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.lists(st.tuples(st.permutations("abcde"), st.sampled_from([0, 0.5, 1])), min_size=1, max_size=20))
def test_any_votes_give_finite_ratings_inside_their_intervals(drawn):
    ratings = fit([(order[0], order[1], score) for order, score in drawn])
    assert all(-5000 < r.low <= r.rating <= r.high < 7000 for r in ratings.values())


def test_outside_judges_are_weighted_by_agreement():
    rng = np.random.default_rng(0)
    first, judge = rng.integers(6, size=3000), rng.integers(5, size=3000)
    second = (first + rng.integers(1, 6, 3000)) % 6
    won = rng.random(3000) < sigmoid((first - second) * np.array([1, 1, 1, 0, -1])[judge])
    names = np.array(["good1", "good2", "good3", "random", "contrary"])[judge].tolist()
    consensus = peer_consensus(Votes(list("abcdef"), first, second, won.astype(float)), names)
    assert consensus.rule == "agreement"
    assert consensus.judges["contrary"] < 0.001 and consensus.judges["random"] < 0.05 < 0.3 < consensus.judges["good1"]


def test_rank_correlation_uses_shared_models_and_midranks():
    ours = dict(zip("abcdez", [1, 2, 3, 4, 5, 9], strict=True))
    found = rank_correlation(ours, dict(zip("abcdey", [5, 6, 7, 8, 7, 0], strict=True)))
    assert (found.value, found.n) == (pytest.approx(0.8207826816681233), 5)
    assert rank_correlation(ours, ours).low < 0.9
    assert rank_correlation(ours, {"a": 1, "b": 2}) is rank_correlation(ours, dict.fromkeys("abc", 1)) is None


def test_the_rank_correlations_interval_covers():
    rng, truth = np.random.default_rng(0), 6 / np.pi * np.arcsin(0.8 / 2)
    draws = rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], (600, 15))
    found = [rank_correlation(dict(enumerate(draw[:, 0])), dict(enumerate(draw[:, 1]))) for draw in draws]
    assert 0.92 <= np.mean([each.low <= truth <= each.high for each in found]) <= 0.98
