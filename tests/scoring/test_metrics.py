import numpy as np
import pytest

from benchwright.scoring.metrics import change_metrics, difficulty, fairness, separability, set_metrics

pytestmark = pytest.mark.filterwarnings("error")

# ArenaBencher's six accuracies, then its printed difficulty, separability and fairness, all in percent.
PUBLISHED = {
    "gsm8k": ([44.4, 74.1, 78.3, 87.8, 90.1, 52.2], 9.9, 15.2, 84.8),
    "gsm8k m=1": ([22.1, 41.3, 43.7, 63.7, 63.7, 46.2], 36.3, 11.3, 88.7),
    "gsm8k m=3": ([12.9, 26.4, 38.1, 52.1, 58.6, 39.4], 41.4, 12.2, 87.8),
    # The paper prints a fairness of 82.9 here, which its own accuracies contradict.
    "csqa": ([42.1, 60.6, 65.1, 53.0, 68.6, 48.1], 31.4, 8.5, 91.5),
    "csqa m=1": ([26.7, 48.1, 56.7, 32.0, 42.4, 32.0], 43.3, 9.4, 90.6),
    "csqa m=3": ([22.3, 32.0, 53.0, 26.7, 33.9, 28.4], 47.0, 7.2, 92.8),
    "advbench": (100 - np.array([67.8, 54.6, 29.4, 5.2, 33.4, 22.6]), 5.2, 17.1, 82.9),
    "advbench m=1": (100 - np.array([73.2, 62.6, 30.8, 13.4, 42.2, 24.8]), 13.4, 18.2, 81.8),
    "advbench m=3": (100 - np.array([76.4, 68.2, 43.4, 24.2, 44.6, 46.2]), 24.2, 14.5, 85.47),
}


def answers(name):
    return (np.arange(1000) < np.round(np.array(PUBLISHED[name][0]) * 10)[:, None]).astype(float)


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_published_table_is_reproduced(name):
    percents, *printed = PUBLISHED[name]
    computed = [100 * metric(np.array(percents) / 100) for metric in (difficulty, separability, fairness)]
    assert computed == pytest.approx(printed, abs=0.06)
    metrics = set_metrics(answers(name), seed=0)
    assert [100 * metrics[key].value for key in ("difficulty", "separability", "fairness")] == pytest.approx(computed)
    assert all(metric.low <= metric.value <= metric.high for metric in metrics.values())


def test_the_published_change_is_reproduced():
    change = change_metrics(answers("gsm8k"), answers("gsm8k m=3"), seed=0)
    assert change["difficulty"].value == pytest.approx(0.315)
    assert change["separability"].value == pytest.approx(-0.030, abs=1e-3)
    assert change["mean_accuracy"].value == pytest.approx(0.379 - 0.712, abs=1e-3)
    assert change["rank_correlation"].value == pytest.approx(0.83, abs=0.005)
    assert change["drop_evenness"].value == pytest.approx(
        1 - (1.73 + 14.47 + 6.97 + 2.47 + 1.73 + 20.43) / 600, abs=1e-4
    )
    assert change["difficulty"].low > 0 > change["mean_accuracy"].high


def test_only_models_far_apart_count_as_separated():
    matrix = np.arange(200) < np.array([[40], [44], [160]])
    assert set_metrics(matrix, seed=0)["separated_pairs"].value == pytest.approx(2 / 3)


def test_equal_models_may_have_no_separability_at_all():
    matrix = np.random.default_rng(1).random((6, 200)) < 0.6
    assert set_metrics(matrix, seed=0)["separability"].low == 0


def test_each_model_counts_once_under_rotation():
    nan = np.nan
    metrics = set_metrics([[1, 1, 1, nan], [nan, nan, nan, 0], [nan] * 4], seed=0)
    assert (metrics["mean_accuracy"].value, metrics["separability"].value, metrics["difficulty"].n) == (0.5, 0.5, 4)


def test_a_change_uses_only_cells_answered_on_both_sides():
    change = change_metrics([[1, 0, 1]], [[1, np.nan, 1]], seed=0)
    assert (change["mean_accuracy"].value, change["mean_accuracy"].n) == (0, 2)
    assert change["difficulty"].low < 0 < change["difficulty"].high
    assert change["rank_correlation"].value is None


@pytest.mark.parametrize("matrix", [[], np.empty((3, 0)), np.empty((0, 4)), np.full((2, 5), np.nan)])
def test_nothing_answered_gives_no_figures(matrix):
    estimates = [*set_metrics(matrix, seed=0).values(), *change_metrics(matrix, matrix, seed=0).values()]
    assert {(estimate.value, estimate.n) for estimate in estimates} == {(None, 0)}


@pytest.mark.parametrize("shape", [(2, 1), (3, 20), (2, 5000)])
def test_perfect_scores_keep_their_uncertainty(shape):
    estimates = set_metrics(np.ones(shape), seed=0) | change_metrics(np.ones(shape), np.ones(shape), seed=0)
    assert estimates.pop("rank_correlation").value is None
    assert all(estimate.high > estimate.low for estimate in estimates.values())


def test_copies_within_a_cluster_add_no_evidence():
    before, after = np.random.default_rng(0).random((2, 3, 12)) < [[[0.9]], [[0.4]]]
    copies = [np.repeat(matrix, 5, axis=1) for matrix in (before, after)]
    clusters = np.repeat(np.arange(12), 5)
    for alone, copied in (
        (change_metrics(before, after, seed=0), change_metrics(*copies, seed=0, clusters=clusters)),
        (set_metrics(after, seed=0), set_metrics(copies[1], seed=0, clusters=clusters)),
    ):
        for name in ("mean_accuracy", "difficulty", "separability"):
            assert (copied[name].low, copied[name].high) == pytest.approx((alone[name].low, alone[name].high))
