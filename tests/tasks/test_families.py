"""What a family may answer with, and the checks that only count its draws."""

import pytest

from benchwright.schemas.items import Item
from benchwright.tasks.operators.family.draws import CannotRun, draw_level, same_key

SEED = Item(id="seed", question="What is 1 + 1?", answer="2", kind="numeric")


def draws(answer, question="f\"Add {p['a']} and {p['b']}.\"", size="99 * level"):
    program = f"""
from datetime import date, timedelta
from fractions import Fraction
def sample(rng, level): return {{"a": rng.randrange(2, {size}), "b": rng.randrange(2, 99)}}
def question(p): return {question}
def solve(p): return {answer}
"""
    return draw_level(program, 4, "seed", 40)


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        ("Fraction(p['a'], 997)", "numeric"),
        ("date(2001, 1, 1) + timedelta(p['a'] + p['b'])", "text"),
        ("f\"{p['a']}x^2 + \\\\sqrt{{{p['b']}}}\"", "text"),
    ],
)
def test_fractions_dates_and_formulas_are_keys(answer, kind):
    found = draws(answer)
    assert not found.degeneracy() and not found.ambiguity() and not found.same_as_lower
    assert found.draws[0].item(SEED).kind == kind


def test_degenerate_families_are_named():
    assert "hardly varies" in draws("p['a'] % 2").degeneracy()
    assert "stands in the question" in draws("p['a']").degeneracy()
    assert "'b' changes the answer" in draws("p['a'] + p['b']", "f\"Add b to {p['a']}.\"").ambiguity()
    assert draws("p['a'] + p['b']", size="99").same_as_lower
    with pytest.raises(CannotRun, match="ZeroDivisionError"):
        draws("1 / 0")


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [("1/2", "0.5", True), ("1,000", "1000", True), ("1/3", "0.333333", False), ("x^2+1", "1+x^2", True)],
)
def test_two_programs_agree_only_exactly(first, second, same):
    assert same_key(first, second) is same
