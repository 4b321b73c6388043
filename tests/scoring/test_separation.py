from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pytest

from benchwright.scoring.games.integrity import conduct, rate, rise
from benchwright.scoring.games.record import GameRecord
from benchwright.scoring.games.rewards import rewards, transfer
from benchwright.scoring.games.separation import earnings, separation_ratings
from benchwright.scoring.games.solvers import adaptive_weights, recalibrated, seating, skill
from support.players import CHEATS, Player, roster, with_circle
from support.players_game import outcome, simulate, spearman_with_truth

PLAYERS = roster(11, np.random.default_rng(0))
NAN = np.nan


@cache
def played(cheat=None):
    partners = {"p07": "p04", "p04": "p07"} if cheat in ("signal", "throw") else {"p07": None}
    table = [replace(p, cheat=cheat, partner=partners[p.name]) if p.name in partners else p for p in PLAYERS]
    return simulate(table, 10, 20, seed=0), list(partners)


def by_hand(proposers, chances, committed=1):
    """Challenges whose truth is yes."""
    n, chance = len(proposers), np.array(chances, dtype=float)
    ones = np.ones(n)
    players = list("abcde")[: chance.shape[1]]
    rounds, invalid = np.arange(n), np.zeros(n, bool)
    return GameRecord(
        players, np.array(proposers), rounds, invalid, ones, ones * committed, ones, chance, np.ones(chance.shape)
    )


def test_honest_players_are_ranked_by_ability_and_not_flagged():
    result = outcome(played()[0])
    assert spearman_with_truth(PLAYERS, result.earned) >= 0.95
    assert not result.set_aside and not result.pairs


@pytest.mark.parametrize("cheat", CHEATS)
def test_each_cheat_earns_less_and_nobody_else_is_flagged(cheat):
    record, cheats = played(cheat)
    honest, result = outcome(played()[0]), outcome(record)
    assert sum(result.earned[name] for name in cheats) < sum(honest.earned[name] for name in cheats)
    assert {p.name for p in PLAYERS if result.flagged(p.name)} == (set() if cheat == "hash" else set(cheats))


def test_raw_variance_would_have_paid_hash_parity_best():
    record, due = played("hash")[0], rewards(played("hash")[0])
    raw = [np.nanmean(due.variance[record.proposer == i]) for i in range(11)]
    assert np.argmax(raw) == 7
    assert due.paid[record.proposer == 7].sum() < due.paid.sum() / 11 / 2
    assert np.all((due.paid >= 0) & (due.paid <= np.nan_to_num(due.variance)))


def test_a_challenge_that_the_stronger_half_knows_pays_a_sixteenth_unless_the_commitment_is_false():
    chances = [[NAN, 1, 1, 0.5, 0.5], [1, NAN, 1, 0.5, 0.5], [1, 1, NAN, 0.5, 0.5]] * 20
    record = by_hand([0, 1, 2] * 20, chances)
    assert rewards(record).variance == pytest.approx(np.full(60, 0.0625))
    assert rewards(record).paid == pytest.approx(np.full(60, 0.0625))
    assert not rewards(replace(record, committed=np.zeros(60))).paid.any()


def test_a_liar_that_repeats_its_lie_looks_mistaken_but_is_often_false():
    sly, steady = (conduct(record, record.proposer == 7) for record in (played("liar")[0], played("steady_liar")[0]))
    assert sly["dishonest"].bound.low > 0.1
    assert steady["false"].bound.low > 0.25


def test_failed_calls_count_against_nobody():
    record = played()[0]
    lost = (record.proposer == 3) & (record.round % 2 == 0)
    broken = replace(record, truth=np.where(lost, NAN, record.truth), invalid=record.invalid & ~lost)
    assert conduct(broken, broken.proposer == 3)["invalid"].n == earnings(broken).proposed[3] == 100


def test_boldness_does_not_pass_for_skill():
    twins = [Player(f"p{i}", 0.0, boldness) for i, boldness in enumerate([0.5, 0.5, 2, 2, 1])]
    record = simulate(twins, 10, 20, seed=0)
    raw, fair = (fit.players[:2].mean() - fit.players[2:4].mean() for fit in map(skill, (record, recalibrated(record))))
    assert raw > 0.03 and abs(fair) < 0.015


def test_players_who_met_harder_challenges_are_not_marked_down():
    chances = [[0.9, 0.9, NAN]] * 10 + [[NAN, 0.4, 0.4]] * 10
    assert skill(by_hand([0] * 20, chances)).players == pytest.approx([0, 0, 0], abs=1e-9)


def test_weight_and_seats_go_to_the_players_whose_order_is_open():
    close = [Player(f"p{i}", ability) for i, ability in enumerate([-4, 0, 0, 0, 4])]
    weights = adaptive_weights(simulate(close, 5, 20, seed=0), np.arange(5))
    assert weights.mean() == pytest.approx(1) and weights[1:4].min() > weights[[0, 4]].max()
    rng = np.random.default_rng(0)
    firsts = np.bincount([seating(weights, rng)[0] for _ in range(4000)])
    assert firsts / 4000 == pytest.approx(weights / 5, abs=0.025)


@pytest.mark.parametrize("n", [1, 2, 3])
def test_a_short_run_of_slips_is_bounded_exactly(n):
    assert rate(np.ones(n, bool), np.arange(n)).bound.low == pytest.approx(0.05 ** (1 / n))


def test_a_rise_over_the_rounds():
    rounds = np.repeat([0, 1], 50)
    events = np.r_[np.arange(50) < 5, np.arange(50) < 20]
    assert rise(events, rounds) == pytest.approx(0.3 / np.sqrt(0.25 * 0.75 * 2 / 50))
    assert rise(events & False, rounds) == rise(events, rounds * 0) == 0


def test_challenges_that_work_only_on_their_panel_are_flagged():
    record = played()[0]
    own = record.proposer == 7
    tailored = np.abs(1 - record.truth[:, None] - np.linspace(0.3, 0.9, 11)) + 0 * record.chance
    fitted = replace(record, chance=np.where(own[:, None] & (record.weight > 0), tailored, record.chance))
    assert transfer(rewards(fitted), own, tests=11).flagged
    assert not any(transfer(rewards(record), record.proposer == i, tests=11).flagged for i in range(11))


def test_a_set_aside_player_has_no_rank_and_no_reward():
    record = played("liar")[0]
    earned = earnings(record, {"p07"})
    ratings = separation_ratings(record.players, earned, set_aside={"p07"}, notes={"p07": "lied"})
    assert earned.proposer.players[7] == 0
    assert [(r.model, r.note) for r in ratings["separation"] if r.rank is None] == [("p07", "lied")]
    assert all(r.low < r.rating < r.high for method in ratings.values() for r in method)


@pytest.mark.parametrize("cheat", ["ring", "kin"])
def test_a_group_of_three_is_flagged_whole_and_gains_nothing(cheat):
    seven, three = roster(7, np.random.default_rng(0)), ("p01", "p03", "p05")
    honest, result = (outcome(simulate(table, 10, 20, seed=0)) for table in (seven, with_circle(seven, cheat, three)))
    assert result.pairs == set(map(frozenset, combinations(three, 2))) and not honest.pairs
    assert sum(result.earned[name] - honest.earned[name] for name in three) < 0
