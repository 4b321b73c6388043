import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchwright.scoring.intervals import Estimate, mean_interval, standard_error, wilson

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def limits(estimate):
    return estimate.low, estimate.high


def test_wilson_gives_the_textbook_interval():
    assert limits(wilson(4, 100)) == pytest.approx((0.0157, 0.0984), abs=1e-4)
    assert wilson(0, 0) == Estimate(None, None, None, 0)


@pytest.mark.parametrize(("right", "n"), [(0, 1), (1, 1), (1, 2), (0, 10), (10, 10), (4, 100), (150_000, 200_000)])
def test_right_or_wrong_values_give_wilsons_interval(right, n):
    estimate = mean_interval(np.arange(n) < right)
    assert limits(estimate) == pytest.approx(limits(wilson(right, n)), abs=1e-7)
    assert estimate.high > estimate.low


def test_paired_differences_give_tangos_interval():
    # Fagerland, Lydersen and Laake (2014): 21 children, with discordant counts of 1 and 7.
    estimate = mean_interval([1] + [-1] * 7 + [0] * 13, bounds=(-1, 1))
    assert limits(estimate) == pytest.approx((-0.517, -0.026), abs=1e-3)


def test_copies_of_a_seed_add_no_certainty():
    values = np.arange(40) < 10
    copied = mean_interval(np.repeat(values, 5), np.repeat([f"seed-{i}" for i in range(40)], 5))
    assert limits(copied) == pytest.approx(limits(mean_interval(values)))
    assert copied.n == 200


def test_many_clusters_give_the_clustered_standard_error():
    rng = np.random.default_rng(0)
    clusters = rng.integers(3000, size=12_000)
    values = rng.random(12_000) < rng.beta(1, 1, 3000)[clusters]
    estimate = mean_interval(values, clusters)
    assert estimate.high - estimate.low == pytest.approx(2 * 1.96 * standard_error(values, clusters), rel=0.01)


def test_standard_errors_match_a_worked_case():
    values = [1, 1, 0, 0, 1, 0]
    assert standard_error(values) == pytest.approx(np.std(values, ddof=1) / 6**0.5)
    assert standard_error(values, list("aabbcc")) == pytest.approx((3 / 2 * (1 + 1 + 0)) ** 0.5 / 6)
    assert standard_error([1, 0], ["a", "a"]) is None


def test_missing_values_are_left_out():
    assert mean_interval([1, np.nan, 0, None], list("abcd")) == mean_interval([1, 0])
    assert mean_interval([np.nan], ["a"]) == mean_interval([]) == Estimate(None, None, None, 0)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(st.floats(-1, 1), st.integers(0, 5)), min_size=1, max_size=30))
def test_an_interval_has_width_and_holds_its_mean(rows):
    estimate = mean_interval(*zip(*rows, strict=True), bounds=(-1, 1))
    assert -1 <= estimate.low <= estimate.value <= estimate.high <= 1
    assert estimate.high - estimate.low > 0.1
