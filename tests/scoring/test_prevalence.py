import random

import pytest

from benchwright.scoring.intervals import prevalence, wilson


def test_picked_items_count_only_for_themselves():
    rate = prevalence(1000, [True] * 20, [True] + [False] * 48)
    assert (rate.value, rate.n) == (pytest.approx((20 + 980 / 49) / 1000), 69)


def test_a_small_sample_of_a_large_set_has_wilsons_interval():
    rate, plain = prevalence(10**7, [], [True] * 4 + [False] * 96), wilson(4, 100)
    assert (rate.low, rate.high) == pytest.approx((plain.low, plain.high), abs=1e-6)


def test_a_census_is_exact_and_no_sample_is_no_rate():
    for rate in (prevalence(4, [True], [True, False, False]), prevalence(4, [True, True, False, False], [])):
        assert (rate.value, rate.low, rate.high) == (0.5, 0.5, 0.5)
    assert prevalence(4, [True], []).value is prevalence(4, [True], [None]).value is None


def test_a_skipped_item_may_be_invalid():
    skipped, invalid = (prevalence(500, [], [False] * 40 + [last] * 10) for last in (None, True))
    assert (skipped.value, skipped.low, skipped.high) == (0, 0, invalid.high)


@pytest.mark.parametrize(("size", "invalid", "drawn"), [(1000, 40, 50), (100, 10, 50), (60, 20, 50), (1000, 300, 30)])
def test_the_interval_covers(size, invalid, drawn):
    items, draws = [True] * invalid + [False] * (size - invalid), random.Random(0)
    rates = [prevalence(size, [], draws.sample(items, drawn)) for _ in range(1000)]
    assert sum(rate.low <= invalid / size <= rate.high for rate in rates) >= 920
