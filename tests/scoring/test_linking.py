"""The linked scale, adaptive placing, the watch for changed models, and the comparison of releases."""

import numpy as np
import pytest
from scipy.stats import fisher_exact

from benchwright.scoring.drift import CHANGED, likeliest_shift
from benchwright.scoring.linking import NO_BETTER, Curves, Placement, ability_from, calibrate, first_abilities
from benchwright.scoring.regression import decline, rise_in_share
from support.matrices import read_matrix
from support.public_data import DATA, needs

ABILITIES = np.array([-1.5, -0.6, 0.0, 0.7, 1.4])


def answers(abilities, mean_difficulty, count, seed):
    rng = np.random.default_rng(seed)
    curves = Curves(np.ones(count), rng.normal(mean_difficulty, 1.2, count))
    return (rng.random((len(abilities), count)) < curves.chance(abilities)).astype(float)


def rated(marks, curves):
    return np.array([ability_from(row, curves).value for row in marks])


def test_much_harder_items_give_the_same_abilities_and_a_gain_in_full():
    easy, hard = answers(ABILITIES, -1, 2000, 0), answers([*ABILITIES, 3.5], 2, 2000, 1)
    abilities = rated(easy, calibrate(easy, first_abilities(easy)))
    assert abilities == pytest.approx(ABILITIES, abs=0.15)
    assert rated(hard, calibrate(hard[:5], abilities)) == pytest.approx([*ABILITIES, 3.5], abs=0.3)


def test_a_missing_reply_is_not_a_wrong_one():
    marks = answers(ABILITIES, 0, 1000, 2)
    curves = calibrate(marks, ABILITIES)
    gappy = np.where(np.arange(1000) % 2, marks[3], np.nan)
    assert ability_from(gappy, curves).value == pytest.approx(ABILITIES[3], abs=0.25)
    assert ability_from(np.full(1000, np.nan), curves).value is None
    placement = Placement(curves, 0)
    placement.learn(placement.next_items(5), [np.nan] * 5)
    assert placement.ability().value == pytest.approx(0, abs=1e-9) and placement.graded == 0


@pytest.mark.parametrize("marks", [np.ones((3, 4)), np.zeros((3, 1)), np.array([[1.0, 0]]), [[1, 0], [np.nan] * 2]])
def test_uniform_or_tiny_records_get_finite_ratings(marks):
    marks = np.array(marks, float)
    found = ability_from(marks[0], calibrate(marks, first_abilities(marks)))
    assert -15 < found.value < 15 and found.low < found.value < found.high


def place(curves, marks, questions, seed=0):
    placement = Placement(curves, 0, seed=seed)
    while places := placement.next_items(questions - placement.graded):
        placement.learn(places, marks[places])
    return placement


def test_asking_every_item_gives_the_exact_score():
    marks = answers(ABILITIES, 0, 33, 3)
    score = place(calibrate(marks, ABILITIES), marks[2], 100).full_score()
    assert (score.n, score.low, score.high) == pytest.approx((33, marks[2].mean(), marks[2].mean()))


def test_random_questions_do_as_well_where_the_items_are_all_alike():
    rng = np.random.default_rng(5)
    for spread, no_better in ((0, True), (3, False)):
        curves = Curves(np.ones(1000), rng.normal(0, spread, 1000))
        placement = place(curves, rng.random(1000) < curves.chance(0), 100)
        assert (placement.error_against_random() > NO_BETTER) == no_better


@needs("helm-lite-matrices")
def test_a_hundred_items_estimate_a_left_out_models_gsm_score_within_two_and_a_half_points():
    matrix, errors = read_matrix("gsm", DATA / "helm-lite-matrices").astype(float), []
    for fold in range(3):
        tested = np.arange(len(matrix)) % 3 == fold
        curves = calibrate(matrix[~tested], first_abilities(matrix[~tested]))
        sittings = enumerate(np.repeat(matrix[tested], 4, axis=0))
        errors += [abs(place(curves, row, 100, seed).full_score().value - row.mean()) for seed, row in sittings]
    assert np.mean(errors) < 0.025


def shift_in(*nights):
    right = np.array(nights, int)
    return likeliest_shift(right, np.ones_like(right))


def test_on_one_anchor_the_test_is_fishers():
    shift = likeliest_shift(np.array([[15], [6]]), np.array([[20], [20]]))
    assert shift.p_value == pytest.approx(2 * fisher_exact([[15, 5], [6, 14]], "greater").pvalue)
    assert shift.size == pytest.approx(-0.45)


def test_a_few_flips_are_no_change_but_a_regression_or_an_equal_stand_in_is():
    usual = np.arange(200) < 120
    wobble, worse, other = usual ^ (np.arange(200) < 2), np.arange(200) < 100, np.roll(usual, 25)
    assert shift_in(*[usual] * 14, wobble).p_value > CHANGED
    regression = shift_in(*[usual] * 3, worse, worse)
    assert (regression.start, regression.size) == (3, pytest.approx(-0.1)) and regression.p_value < CHANGED
    stand_in = shift_in(usual, usual, other)
    assert stand_in.size == 0 and stand_in.p_value < CHANGED
    assert shift_in(usual) is None


def test_noise_alone_is_seldom_unusual():
    rng = np.random.default_rng(0)
    p_values = [shift_in(*rng.random((4, 100)) < rng.random(100)).p_value for _ in range(200)]
    assert min(p_values) > CHANGED and np.mean(np.array(p_values) < 0.01) < 0.04


def test_a_decline_needs_more_than_one_lucky_item():
    before = answers(ABILITIES, 0, 40, 4)
    assert decline(before, before, seed=0) == pytest.approx((0, 0))
    one, half = before.copy(), before.copy()
    one[:, 0] = half[:, :30] = 1
    assert max(decline(before, one, seed=0)) < 0.01 < min(decline(before, half, seed=0))
    assert rise_in_share((2, 20), (4, 20)) < 0 < rise_in_share((100, 1000), (200, 1000)) < 0.1
