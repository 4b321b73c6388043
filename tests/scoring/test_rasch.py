import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from benchwright.schemas.errors import InputError
from benchwright.scoring.ratings.rasch import fit_rasch
from benchwright.scoring.ratings.scale import CENTRE, ELO_PER_LOGIT
from support.players import rasch_matrix, sigmoid
from support.players_public import LSAT_FREE_SLOPE, LSAT_SLOPE_1, lsat, responses_of
from support.public_data import DATA, needs


def by_model(matrix, **options):
    return sorted(fit_rasch(*responses_of(np.array(matrix, dtype=float)), **options).ratings, key=lambda r: r.model)


@needs("lsat")
def test_lsat_with_slope_one():
    fit = fit_rasch(*responses_of(lsat(DATA)), spread=1)
    assert fit.difficulty == pytest.approx(LSAT_SLOPE_1, abs=0.001)
    assert fit.log_likelihood == pytest.approx(-2473.054, abs=0.001)


@needs("lsat")
def test_lsat_with_a_free_slope():
    fit, (slope, difficulties) = fit_rasch(*responses_of(lsat(DATA))), LSAT_FREE_SLOPE
    assert fit.spread == pytest.approx(slope, abs=0.005)
    assert fit.difficulty / fit.spread == pytest.approx(difficulties, abs=0.01)


@pytest.mark.parametrize(("models", "items", "missing", "runs"), [(6, 120, 0.3, 120), (150, 25, 0.1, 8)])
def test_intervals_cover_the_truth(models, items, missing, runs):
    rng, hits = np.random.default_rng(0), []
    for _ in range(runs):
        ability, matrix = rasch_matrix(rng, models, items, missing)
        truth = CENTRE + ELO_PER_LOGIT * (ability - ability.mean())
        hits += [r.low <= value <= r.high for r, value in zip(by_model(matrix), truth, strict=True)]
    assert 0.92 <= np.mean(hits) <= 0.98


def test_a_model_that_met_only_hard_items_is_not_marked_down():
    rng = np.random.default_rng(0)
    difficulty = rng.normal(0, 1.5, 2000)
    matrix = (rng.random((20, 2000)) < sigmoid(-difficulty)).astype(float)
    matrix[0, matrix[1:].mean(axis=0) > 0.5] = np.nan
    assert np.nanmean(matrix[0]) < 0.3
    assert by_model(matrix)[0].rating == pytest.approx(CENTRE, abs=30)


def test_samples_and_variants_of_one_seed_add_no_certainty():
    matrix = rasch_matrix(np.random.default_rng(0), 5, 80)[1]
    models, items, correct = responses_of(matrix)
    once = fit_rasch(models, items, correct).ratings
    assert fit_rasch(models * 4, items * 4, np.tile(correct, 4)).ratings == once
    copies = by_model(np.repeat(matrix, 4, axis=1), clusters={f"q{i:06}": str(i // 4) for i in range(320)})
    assert np.mean([r.high - r.low for r in copies]) == pytest.approx(np.mean([r.high - r.low for r in once]), rel=0.15)


def test_the_order_of_responses_changes_nothing():
    models, items, correct = responses_of(rasch_matrix(np.random.default_rng(0), 4, 30, 0.2)[1])
    assert fit_rasch(models[::-1], items[::-1], correct[::-1]).ratings == fit_rasch(models, items, correct).ratings


def test_perfect_and_hopeless_models_are_finite_and_noted():
    matrix = rasch_matrix(np.random.default_rng(0), 5, 60)[1]
    matrix[0], matrix[1] = 1, 0
    best, worst, *rest = by_model(matrix)
    assert "no upper limit" in best.note and "no lower limit" in worst.note
    assert all(worst.rating < r.rating < best.rating < 3000 and r.note is None for r in rest)


def test_models_that_share_no_item_are_in_separate_pools():
    matrix = rasch_matrix(np.random.default_rng(0), 5, 60)[1]
    matrix[:2, :30] = matrix[2:, 30:] = np.nan
    ratings = by_model(matrix)
    assert [r.pool for r in ratings] == [2, 2, 1, 1, 1]
    assert all("within a pool" in r.note for r in ratings)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=st.sampled_from([0, 1, np.nan])))
def test_any_table_gives_finite_ratings_inside_their_intervals(matrix):
    matrix[0, 0] = 1
    assert all(-5000 < r.low <= r.rating <= r.high < 7000 for r in by_model(matrix))


def test_too_large_a_table_is_refused():
    names = [str(i) for i in range(6000)]
    with pytest.raises(InputError, match="limit"):
        fit_rasch(names, names, np.ones(6000))


def test_a_lone_model_is_said_to_have_no_meaningful_rating():
    (only,) = fit_rasch(["a", "a"], ["x", "y"], [True, False]).ratings
    assert "no other model" in only.note
