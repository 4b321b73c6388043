import numpy as np
import pytest

from benchwright.scoring.calibration import Bin, brier, reliability_bins, rms_calibration_error


def test_brier_of_a_shrug_a_sure_hit_and_a_sure_miss():
    assert brier([0.5, 0.5], [True, False]) == 0.25
    assert brier([1, 1], [1, 0]) == 0.5


@pytest.mark.parametrize("answers", [1, 99, 100, 150, 200, 250])
def test_every_bin_counts_at_any_size(answers):
    assert rms_calibration_error([0.9] * answers, [0] * answers) == pytest.approx(0.9)


def test_the_last_bin_takes_the_remainder():
    error = rms_calibration_error([0.2] * 100 + [0.9] * 150, [0] * 100 + [1] * 150)
    assert error == pytest.approx(np.sqrt(0.4 * 0.2**2 + 0.6 * 0.1**2))


def test_tied_confidences_give_one_result_in_any_order():
    rng = np.random.default_rng(0)
    confidence, outcome = rng.choice([0.6, 0.9], 450), rng.random(450) < 0.5
    orders = [rng.permutation(450) for _ in range(5)] + [np.argsort(outcome)]
    assert len({rms_calibration_error(confidence[order], outcome[order]) for order in orders}) == 1
    assert rms_calibration_error([0.5] * 200, [0] * 100 + [1] * 100) == 0


def test_reliability_bins_keep_edges_and_certainty():
    assert reliability_bins([0.7, 0.1 * 7, 1.0, 0.0], [1, 0, 1, 0]) == [
        Bin(0.0, 0.1, 1, 0.0, 0.0),
        Bin(0.7, 0.8, 2, pytest.approx(0.7), 0.5),
        Bin(0.9, 1.0, 1, 1.0, 1.0),
    ]


@pytest.mark.parametrize(("confidence", "outcome"), [([], []), ([90], [1]), ([np.nan], [1]), ([0.5], [1, 0])])
def test_unusable_forecasts_are_refused(confidence, outcome):
    with pytest.raises(ValueError, match="confidence"):
        brier(confidence, outcome)
