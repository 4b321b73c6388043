import numpy as np
import pytest

from benchwright.scoring.games import peer_review as review
from benchwright.scoring.games.duel import author_ratings
from benchwright.scoring.ratings.rasch import fit_rasch
from benchwright.scoring.ratings.stability import stability
from support.players import sigmoid

MODELS = list("abcdef")
OWN = np.eye(6)


def marked(change=lambda marks, position, rng: marks, tasks=120, seed=0):
    """Simulated marks for models of rising quality."""
    rng = np.random.default_rng(seed)
    position = rng.random((tasks, 6, 6)).argsort(axis=2) / 5
    marks = np.linspace(2, 4, 6) + rng.normal(0, 0.5, (tasks, 1, 6)) + rng.normal(0, 0.4, (tasks, 6, 6))
    return review.Marks(MODELS, change(marks, position, rng), position)


def ratings(marks):
    return {r.model: r.rating for r in review.peer_ratings(MODELS, marks.by_peers, review.judge_weights(marks))}


def only(judge):
    return OWN[judge][:, None]


def test_better_models_rank_higher_and_weigh_more():
    weights = review.judge_weights(marked())
    assert list(ratings(marked())) == MODELS[::-1]
    assert weights.sum() == pytest.approx(1) and np.all(np.diff(weights) > 0)


def test_a_random_judge_is_silenced_however_well_it_answers():
    marks = marked(lambda marks, _, rng: np.where(only(5), rng.integers(1, 6, marks.shape), marks))
    assert review.judge_weights(marks)[5] < 0.03
    assert review.judge_agreement(marks)["f"] < 0.1 < 0.5 < review.judge_agreement(marks)["a"]


@pytest.mark.parametrize("habit", [OWN * only(2) * 2, -only(2)], ids=["vain", "harsh"])
def test_vanity_and_harshness_gain_a_judge_nothing(habit):
    assert ratings(marked(lambda marks, *_: marks + habit)) == pytest.approx(ratings(marked()), abs=2)


def test_planted_biases_are_measured_on_their_own_judges():
    marks = marked(lambda marks, position, _: marks + OWN * only(2) * 0.8 - only(4) * position * 0.6 - only(0))
    vanity, position = review.self_preference(marks), review.position_bias(marks)
    assert [vanity[model].value for model in MODELS] == pytest.approx([0, 0, 0.8, 0, 0, 0], abs=0.15)
    assert [position[model].value for model in MODELS] == pytest.approx([0, 0, 0, 0, 0.6, 0], abs=0.15)
    assert vanity["c"].low > 0.6 and position["e"].low > 0.4


def accused(marks):
    biases = [*review.self_preference(marks).items(), *review.position_bias(marks).items()]
    return {model for model, bias in biases if review.beyond_chance(bias, len(biases))}


def test_a_game_of_fair_judges_seldom_accuses_any_and_a_biased_judge_is_still_named():
    assert np.mean([bool(accused(marked(tasks=40, seed=seed))) for seed in range(200)]) <= 0.08
    assert accused(marked(lambda marks, *_: marks + OWN * only(2) * 0.5, tasks=40)) == {"c"}
    assert accused(marked(tasks=1)) == set()


def test_no_marks_give_even_weights_and_no_ratings():
    marks = marked(lambda marks, *_: marks * np.nan, tasks=1)
    assert review.judge_weights(marks) == pytest.approx(np.full(6, 1 / 6))
    assert ratings(marks) == review.self_preference(marks) == review.position_bias(marks) == {}


@pytest.mark.parametrize(
    ("marks", "weights", "passes"),
    [
        ([4, 4, 3], [1, 1, 1], True),
        ([4, 3], [1, 1], False),
        ([5, 3, 3], [1, 1, 1], False),
        ([5, 3, 3], [3, 1, 1], True),
        ([5, 3], [1, 1], True),
    ],
)
def test_a_task_needs_both_its_mean_and_its_median(marks, weights, passes):
    assert review.task_passes(np.array(marks), np.array(weights), mean_above=3.5, median_above=3) is passes


def test_a_duel_rates_solvers_and_authors_apart():
    rng = np.random.default_rng(0)
    ability = dict(zip(MODELS, np.linspace(-1.5, 1.5, 6), strict=True))
    authors = {f"{model}{i}": model for model in MODELS for i in range(100)}
    attempts = [
        (solver, problem, rng.random() < sigmoid(ability[solver] + ability[author]))
        for problem, author in authors.items()
        for solver in MODELS
        if solver != author
    ]
    fit = fit_rasch(*zip(*attempts, strict=True))
    assert [r.model for r in fit.ratings] == MODELS[::-1]
    assert [r.model for r in author_ratings(fit, authors)] == MODELS
    assert author_ratings(fit, {}) == []


def test_stability_shows_a_ranking_that_hangs_on_the_wording():
    wordings, rounds = np.arange(8) % 2, np.arange(8) // 2
    scores = np.where(wordings[:, None], -1, 2) * np.arange(6)

    def rerank(chosen, without):
        return {model: value for model, value in zip(MODELS, scores[chosen].sum(0), strict=True) if model != without}

    found = {(each.change, each.player): each.correlation.value for each in stability(rerank, "ab", rounds, wordings)}
    assert found == {
        **{("without_player", player): 1 for player in "ab"},
        ("half_the_rounds", None): 1,
        ("reworded", None): -1,
    }
