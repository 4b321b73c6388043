import numpy as np
import pytest

from benchwright.scoring.exposure import corpus_advantages, overall, recitals, variant_gaps
from benchwright.scoring.overlap import corpus_overlap, openings, recited

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

RULES = "Read the question with care, think step by step, and then give your final answer as a single number."
SEED = "Nadia plants 14 rows of leeks with 9 in each row. Slugs eat a third of them. How many leeks are left to sell?"


def gap(share, n=400):
    return (np.arange(n) < share * n).astype(float)


def strengths(evidence):
    return [one.strength for one in evidence.values()]


def test_a_gap_that_every_model_shows_is_weak_evidence():
    assert strengths(variant_gaps({"a": gap(0.12), "b": gap(0.1), "c": gap(0.4)})) == ["weak", "weak", "moderate"]


def test_models_that_all_memorised_do_not_hide_each_other():
    assert strengths(variant_gaps({"a": gap(0.4), "b": gap(0.4)})) == ["moderate", "moderate"]


def test_no_variants_is_untested_and_a_few_prove_nothing():
    assert strengths(variant_gaps({"a": np.full(5, np.nan), "b": gap(0.4, 5)})) == ["untested", "none"]


def test_recitals_are_graded_by_how_many_there_surely_are():
    shares = {"a": gap(0), "b": gap(0.04), "c": gap(0.12), "d": gap(0.5), "e": np.full(3, np.nan)}
    assert strengths(recitals(shares)) == ["none", "weak", "moderate", "strong", "untested"]


def test_the_corpus_alone_is_never_more_than_weak():
    assert strengths(corpus_advantages({"a": gap(0.5), "b": gap(1)}, gap(0.5))) == ["weak", "none"]
    assert strengths(corpus_advantages({"a": gap(0.5)}, gap(1))) == ["untested"]


def test_signals_combine():
    cases = [[], ["untested", "none"], ["weak", "weak"], ["moderate", "weak"], ["moderate", "moderate"]]
    assert [overall(case) for case in cases] == ["untested", "none", "weak", "moderate", "strong"]


def test_only_the_hidden_words_count_as_recited():
    ((opening, hidden),) = openings([SEED])
    assert opening == "Nadia plants 14 rows of leeks with 9 in each row. Slugs"
    replies = [f"Sure! {SEED.upper()}", opening, "eat 20 of them. How many leeks are left?"]
    assert [recited(hidden, reply) for reply in replies] == pytest.approx([1, 0, 0.5], abs=0.06)


def test_a_template_that_the_seeds_share_is_no_evidence():
    seeds = [f"What is {n} squared? {RULES}" for n in range(5)]
    assert openings(seeds) == [None] * 5
    assert {share for share, _ in corpus_overlap(seeds, [("web", RULES)])} == {0}


def test_text_without_spaces():
    seed = "小明有十四个苹果，他给了妹妹九个，又买了六个，现在还剩多少个苹果？"
    ((_, hidden),) = openings([seed])
    assert recited(hidden, seed) == 1
    assert corpus_overlap([seed], [("web", f"练习：{seed}答案")]) == [(1, "web")]
