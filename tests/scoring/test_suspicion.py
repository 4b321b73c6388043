import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchwright.scoring.suspicion import Pattern, suspicions

MODELS = [f"m{index}" for index in range(8)]


def simulated(count=600, false_keys=0.1):
    """Patterns from eight simulated models, weakest first, and each item's true answer."""
    random = np.random.default_rng(0)
    patterns, truths = [], []
    for _ in range(count):
        truth, *others = random.permutation(list("ABCD")).tolist()
        lures = random.dirichlet([1, 1, 1])
        solves = random.random(8) < 1 / (1 + np.exp(random.normal(0, 1.5) - np.linspace(0, 3, 8)))
        answers = [truth if solved else str(random.choice(others, p=lures)) for solved in solves]
        key = others[0] if random.random() < false_keys else truth
        patterns.append(Pattern(key, dict(zip(MODELS, answers, strict=True)), 4))
        truths.append(truth)
    return patterns, truths


def judged(answers, options=4):
    answers = {model: None if answer == "x" else answer for model, answer in zip(MODELS, answers, strict=True)}
    return suspicions([Pattern("A", answers, options), *simulated()[0]])[0]


def test_false_keys_come_first_and_are_corrected():
    patterns, truths = simulated()
    ranked = sorted(zip(suspicions(patterns), patterns, truths, strict=True), key=lambda row: -row[0].suspicion)
    assert sum(found.suggested_answer == truth != pattern.key for found, pattern, truth in ranked[:40]) >= 38


def test_right_and_wrong_alone_still_rank_false_keys_first():
    patterns, truths = simulated()
    marks = [Pattern(p.key, {m: a if a == p.key else None for m, a in p.answers.items()}) for p in patterns]
    ranked = sorted(zip(suspicions(marks), patterns, truths, strict=True), key=lambda row: -row[0].suspicion)
    assert sum(truth != pattern.key for _, pattern, truth in ranked[:40]) >= 34
    assert not any(found.suggested_answer for found, _, _ in ranked)


def test_a_sound_set_raises_few_alarms():
    assert np.mean([found.suspicion > 0.5 for found in suspicions(simulated(false_keys=0)[0])]) < 0.01


@pytest.mark.parametrize("options", [4, None])
def test_agreement_on_another_answer_is_worse_than_scatter(options):
    agreed, scattered = judged("BBBBBBBB", options), judged("BCDBCDBC", options)
    assert agreed.suspicion > scattered.suspicion > judged("AAAAAAAA", options).suspicion
    assert (agreed.suggested_answer, agreed.reason) == ("B", "8 of 8 models answer B; 0 give the key, A")


def test_the_strong_dissenting_is_worse_than_the_weak():
    assert judged("AAAABBBB").suspicion > 2 * judged("BBBBAAAA").suspicion
    assert judged("AAAAxxxx").suspicion > judged("xxxxAAAA").suspicion


def test_an_unanswered_item_is_not_taken_for_a_failed_one():
    unanswered = suspicions([Pattern("A", {}, 4), *simulated()[0]])[0]
    assert unanswered.suspicion < 0.25
    assert unanswered.reason == "no model gave a readable answer"


ANSWERS = st.dictionaries(st.sampled_from(MODELS), st.sampled_from(["A", "B", "C", "", None]))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.builds(Pattern, st.just("A"), ANSWERS, st.sampled_from([2, 4, None])), max_size=8))
def test_any_patterns_give_probabilities_whatever_their_order(patterns):
    forward = [found.suspicion for found in suspicions(patterns)]
    assert all(0 < value <= 1 for value in forward)
    assert [found.suspicion for found in suspicions(patterns[::-1])][::-1] == pytest.approx(forward, abs=1e-6)
