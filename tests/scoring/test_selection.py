import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchwright.scoring.selection import merit, next_probes, published_loss
from support.matrices import FOLDER, read_matrix

PANEL = ["weak", "middling", "strong"]
STRENGTH = {"weak": 0.4, "middling": 0.7, "strong": 0.9}
quick = settings(derandomize=True, max_examples=60, deadline=None)


def probe(truth, panel, strength):
    results = {candidate: {} for candidate in truth}
    while probes := next_probes(results, panel, strength):
        for candidate, model in probes:
            assert model in panel and model not in results[candidate]
            results[candidate][model] = truth[candidate][model]
    return results


def pattern(*answers):
    return dict(zip(PANEL, answers, strict=True))


@st.composite
def seeds(draw):
    panel = [f"m{index}" for index in range(draw(st.integers(1, 20)))]
    strength = draw(st.dictionaries(st.sampled_from(panel), st.floats(0, 1) | st.just(float("nan"))))
    answers = st.fixed_dictionaries(dict.fromkeys(panel, st.sampled_from([True, False, None])))
    return draw(st.dictionaries(st.text("abc", min_size=1, max_size=3), answers, max_size=6)), panel, strength


@quick
@given(seeds())
def test_probing_ends_having_asked_about_everyone_whatever_the_order(seed):
    truth, panel, strength = seed
    results = probe(truth, panel, strength)
    assert all(results.values())
    assert probe(dict(reversed(truth.items())), panel[::-1], strength) == results


@quick
@given(seeds())
def test_lost_responses_never_add_merit(seed):
    truth, panel, strength = seed
    for answers in truth.values():
        unasked = {model: correct for model, correct in answers.items() if correct is not None}
        right = {model: correct is not False for model, correct in answers.items()}
        assert merit(answers, panel, strength) <= min(merit(unasked, panel, strength), merit(right, panel, strength))


def test_merit_wants_difficulty_and_the_models_in_their_usual_order():
    def worth(*answers):
        return merit(pattern(*answers), PANEL, STRENGTH)

    assert worth(False, False, True) > worth(False, True, True) > worth(True, True, True)
    assert worth(False, False, True) > worth(True, False, True)
    assert worth(False, False, False) > worth(True, True, True)


def test_one_lucky_failure_counts_for_less_than_two():
    assert merit({"weak": False}, PANEL, STRENGTH) < merit({"weak": False, "middling": False}, PANEL, STRENGTH)


def test_models_outside_the_panel_have_no_say():
    other = merit({"weak": False, "held": False}, PANEL, {**STRENGTH, "held": 0.99})
    assert other == merit({"weak": False}, PANEL, STRENGTH)


def test_an_easy_candidate_is_dropped_early_and_the_hard_one_wins():
    truth = {"easy": pattern(True, True, True), "hard": pattern(False, False, True), "mild": pattern(False, True, True)}
    results = probe(truth, PANEL, STRENGTH)
    assert len(results["easy"]) == 1
    assert max(results, key=lambda candidate: merit(results[candidate], PANEL, STRENGTH)) == "hard"


def test_equal_models_share_the_first_probes():
    asked = [model for _, model in next_probes({f"seed-{n}": {} for n in range(300)}, PANEL, {})]
    assert all(70 < asked.count(model) < 130 for model in PANEL)


def test_nothing_to_probe():
    assert next_probes({}, PANEL, STRENGTH) == next_probes({"a": {}}, [], {}) == []


def test_published_loss_is_the_share_of_wrong_answers():
    assert published_loss(pattern(False, False, True)) == pytest.approx(2 / 3)
    assert published_loss(pattern(False, None, None)) == pytest.approx(1 / 3)
    assert published_loss({}) == 0


@pytest.mark.skipif(not FOLDER.exists(), reason="needs the HELM Lite matrices")
def test_the_gsm_matrix_has_its_published_totals():
    matrix = read_matrix("gsm")
    assert matrix.shape == (83, 1000)
    assert matrix.sum(axis=1)[:3].tolist() == [648, 375, 28]
