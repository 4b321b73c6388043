import numpy as np
import pytest

from benchwright.scoring.comparisons import compare, gap_variance, holm, items_needed, smallest_gap
from support.score_draws import Design, called_different, coverage

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def pair(wins, losses, n):
    return np.arange(n) < wins, (np.arange(n) >= wins) & (np.arange(n) < wins + losses)


def test_millers_worked_examples():
    assert items_needed(gap_variance(1 / 9), 0.03) == 969
    gaps = [smallest_gap(gap_variance(1 / 9, (1 / 6, 1 / 6), samples), 198) for samples in (1, 10)]
    assert gaps == pytest.approx([0.1327, 0.0757], abs=5e-5)


def test_millers_969_items_detect_three_points():
    (found,) = compare([pair(54, 54, 969)], noticeable=0.03)
    assert found.detectable == pytest.approx(0.03, abs=1e-4)


def test_holm_matches_a_worked_case():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([]) == []


def test_unclustered_answers_give_mcnemars_test():
    (found,) = compare([pair(1, 7, 21)], noticeable=0.03)
    assert found.p_value == pytest.approx(0.0339, abs=1e-4)


@pytest.mark.parametrize(
    ("counts", "finding"),
    [
        ((30, 5, 200), "noticeable"),
        ((5, 30, 200), "noticeable"),
        ((300, 100, 20_000), "measurable"),
        ((100, 100, 20_000), "negligible"),
        ((12, 5, 50), "unsettled"),
        ((0, 0, 20), "unsettled"),
        ((0, 0, 0), "untested"),
    ],
)
def test_measurable_is_kept_apart_from_noticeable(counts, finding):
    assert compare([pair(*counts)], noticeable=0.03)[0].finding == finding


def test_a_gap_that_stands_alone_falls_among_many_comparisons():
    close = pair(20, 8, 200)
    (alone,), (among, *_) = (compare([close, *[pair(9, 9, 200)] * more], noticeable=0.03) for more in (0, 9))
    assert (alone.finding, among.finding) == ("noticeable", "unsettled")
    assert among.detectable > alone.detectable


def test_models_are_compared_on_the_items_that_both_answered():
    (found,) = compare([([1, 1, 0, 0], [1, 1, np.nan, np.nan])], noticeable=0.03)
    assert (found.first, found.second, found.gap.value, found.gap.n) == (1, 1, 0, 2)
    assert found.detectable > 0.5


def test_one_lucky_seed_with_many_variants_is_no_difference():
    seeds = [0] * 30 + list(range(1, 71))
    assert compare([pair(30, 0, 100)], seeds, noticeable=0.03)[0].finding == "unsettled"


@pytest.mark.parametrize("design", [Design(30, 8, 0.6), Design(200, 8, 0.9)])
def test_intervals_cover_and_equal_models_are_seldom_called_different(design):
    assert all(0.92 <= share <= 0.98 for share in coverage(design, 600))
    assert called_different(design, 1000, [0, 0]) <= 0.06
