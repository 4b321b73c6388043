"""Answers in another form pass, and answers that differ by one symbol do not."""

import json
from itertools import product

import pytest

from benchwright import Item, grade, read_items

ALL = "Find all solutions."
CASES = [
    # The question, the key, right answers and wrong ones.
    ("?", "total > 100", ["`total>100`"], ["total < 100", "total >= 100", "total 100"]),
    ("?", "xs[1:]", ["xs[ 1: ]."], ["xs[:1]", "XS[1:]"]),
    ("?", "../a", ["`../a`"], ["./a", "a"]),
    ("?", "args", ["Args", "*args*"], ["*args", "__args__", "!args", "../args"]),
    ("?", "B♭", ["b♭"], ["B♯", "B"]),
    ("?", "O(n log n)", ["O( n log n )"], ["O(n / log n)"]),
    ("?", "] ) >", ["])>", "] ) >."], ["] )", ") ] >", "] ) > >"]),
    ("?", "[[1], [2]]", ["[[1],[2]]"], ["[1, 2]", "[[2], [1]]"]),
    ("?", '{"a": true, "b": null}', ["{'b': None, 'a': True}"], ['{"a": false, "b": null}']),
    ("?", "'Hello'", ['"Hello"', "Hello"], ["'HELLO'", "'Hello '"]),
    ("?", "CO", ["CO."], ["Co"]),
    ("?", "02139", ["02139"], ["2139"]),
    ("Which version?", "3.10", ["3.10"], ["3.1"]),
    ("?", "10:30", ["$10:30$"], ["1:3"]),
    ("?", "2020-03-04", ["March 4th, 2020", "4 Mar 2020"], ["3 April 2020", "03/04/2020", "March 2020"]),
    ("?", "90 km/h", ["25 m/s"], ["90 mph", "90 m/s"]),
    ("?", "$2m$", ["m + m", r"\boxed{2 m}"], ["2", "2M"]),
    ("?", "R - r", ["-r + R"], ["r - R", "0"]),
    ("?", r"\frac{1}{30!}", [r"\dfrac{1}{30 \cdot 29!}"], [r"\frac{1}{31!}", "0"]),
    ("?", "x e^{-40}", [r"\frac{x}{e^{40}}"], ["x e^{-45}"]),
    ("?", r"(-\infty, 6)", ["x<6", r"\{x \mid x < 6\}", r"x \in (-\infty, 6)"], [r"x \le 6", "x > 6"]),
    ("?", r"x < 1 \text{ or } x \ge 2", [r"(-\infty, 1) \cup [2, \infty)"], [r"(-\infty, 1) \cup (2, \infty)"]),
    (ALL, "-2, 3", ["x = 3 or x = −2", r"\{3, -2\}"], ["3", "2, 3", "-2, 3, 4", "x = 3, y = -2"]),
    ("Sort all of them.", "1, 2, 3", ["1,2,3"], ["3, 2, 1"]),
    (ALL, "(1, 2), (3, 4)", ["(3,4), (1,2)"], ["(2,1), (4,3)"]),
    ("?", "(1, 2)", ["x=1, y=2"], ["(2, 1)", "[1, 2]", r"\{1, 2\}"]),
    ("?", "f(x) = 2x", ["f(t) = t + t", "2x"], ["f(x) = x", "g(x) = 2x"]),
    ("?", "y = 2x + 1", ["y - 1 = 2x"], ["x = 2y + 1"]),
    ("?", r"\frac{\pi}{6}", [r"30^\circ"], ["30", "0.5"]),
    ("?", "14.29", [r"\frac{100}{7}"], [r"\frac{101}{7}", "14.3"]),
    ("?", r"\frac{5}{2}", [r"2\frac{1}{2}"], [r"2(\frac{1}{2})"]),
    ("?", r"25\%", [r"\frac{1}{4}", "25"], [r"0.25\%"]),
    ("?", r"\left[ 0, \sqrt[3]{8} \right]", [r"0 \le x \le 2"], ["(0, 2)"]),
    ("?", r"4\sqrt{3} \text{ m}", [r"\sqrt{48}"], [r"4\sqrt{3} \text{ km}"]),
    ("?", r"3 \text{ million}", [], ["3"]),
    ("?", "2 or -2", [r"\pm 2", "-2, 2"], ["2"]),
    ("?", "b < a < c", ["c > a > b"], ["c > b > a", r"b < a \le c"]),
    ("?", r"x = k\pi, k \in \mathbb{Z}", [r"n\pi"], [r"2n\pi", r"k\pi, k \in \mathbb{R}"]),
    ("Its radius is r.", r"\pi r", [], [r"\pi h"]),
    ("?", "f(x) = x", [r"f(x) = x \text{ for all } x"], [r"f(x) = x \text{ for all } x > 0 \text{, and else } 0"]),
    ("Find $a+b$.", "a + b = 7", ["7"], ["8"]),
    ("Find the equation of the line.", "x + y = 7", ["y = 7 - x"], ["7"]),
    ("For an integer n?", r"\lceil n/2 \rceil", [r"\lfloor (n+1)/2 \rfloor"], [r"\lfloor n/2 \rfloor", "n/2"]),
    ("What is the ratio?", "2:4:6", ["1:2:3"], ["3:2:1"]),
    ("What is the duration?", "10:30", [], ["1:3"]),
    ("How many days?", "5 days", ["5"], ["5 weeks"]),
    ("?", "maybe", ["Maybe."], ["yes"]),
]


def passes(item, answers):
    return [answer for answer in answers if grade(item, f"Some working.\nAnswer: {answer}").correct]


@pytest.mark.parametrize(("question", "key", "right", "wrong"), CASES)
def test_a_text_key(question, key, right, wrong):
    assert passes(Item(id="q", kind="text", question=question, answer=key), [key, *right, *wrong]) == [key, *right]


@pytest.mark.parametrize(("key", "answer"), [(r"\frac{600}{7}", "85.71"), ("y + 1 = x^2", "x^2 - 1"), ("2n", "2k")])
def test_a_formula_that_a_judge_might_accept_is_undecided(key, answer):
    found = grade(Item(id="q", kind="text", question="?", answer=key), f"Answer: {answer}")
    assert (found.correct, found.tier) == (False, "undecided")


def test_a_key_of_brackets_equals_only_itself(tmp_path):
    keys = [" ".join(key) for size in (1, 2) for key in product(")]}>", repeat=size)]
    (tmp_path / "a.json").write_text(json.dumps([{"input": f"Close {key}", "target": key} for key in keys]))
    for item in read_items(tmp_path / "a.json"):
        for form in ("{}", "The stack is empty. So the answer is {}.", "Answer: `{}`"):
            assert [key for key in keys if grade(item, form.format(key)).correct] == [item.answer]


def test_case_counts_as_the_setting_says():
    def item(key, match_case):
        return Item(id="q", kind="text", question="?", answer=key, match_case=match_case)

    assert passes(item("Paris", True), ["Paris", "paris"]) == ["Paris"] and passes(item("CO", False), ["co"])


def test_a_literal_keeps_its_type():
    item = Item(id="q", kind="literal", question="?", answer="5")
    assert passes(item, ["5", "`5`", "'5'", "[5]", "assert f(1) == 5"]) == ["5", "`5`", "assert f(1) == 5"]


@pytest.mark.parametrize("kind", ["text", "literal"])
def test_an_exact_answer_that_is_taken_back_is_undecided(kind):
    item = Item(id="q", kind=kind, question="?", answer="['a']")
    assert grade(item, "Answer: ['a']\nThe rest is dropped.").correct and grade(item, "Answer:\n[\n 'a'\n]").correct
    found = grade(item, "Answer: ['a']\nWait, it is empty.")
    assert (found.correct, found.tier) == (False, "undecided")


def test_every_right_option_and_no_other_must_be_chosen():
    item = Item(id="q", kind="multi_choice", question="?", answer="AC", choices=["tin", "oak", "iron", "wool"])
    right = ["AC", "C, A", "(a) and (c)", "tin and iron", "A. tin, C. iron"]
    assert passes(item, [*right, "A", "ABC", "A or C", "not A and C", "A. oak, C"]) == right


@pytest.mark.parametrize(
    ("question", "key", "reply", "correct"),
    [
        ("Wie viel kostet das?", "12500", "Antwort: 12.500", True),
        ("Wie viel kostet das?", "12.5", "Antwort: 12.500", False),
        ("How much is it?", "12500", "Answer: 12.500", False),
        ("How much is it?", "2", r"Answer: 2, \frac{\sqrt{3}}{11}", False),
        ("How much is it?", "2.75", "The result is (2.75)", True),
    ],
)
def test_a_number_is_read_in_the_questions_language(question, key, reply, correct):
    assert grade(Item(id="q", kind="numeric", question=question, answer=key), reply).correct is correct


def test_a_review_of_the_options_is_read_in_other_languages():
    item = Item(id="q", kind="choice", question="?", answer="C", choices=["w", "x", "y", "z"])
    for reply in ("A错误；B错误；C正确；D错误。", "A ist falsch, B ist falsch, C ist richtig."):
        assert grade(item, reply).answer == "C"


def test_each_grade_names_its_tier():
    item = Item(id="q", kind="text", question="?", answer="Marie Curie", aliases=["2x"])
    replies = ["Answer: Marie Curie", "Answer: x + x", "I think. It was Marie Curie.", "Answer: Madame Curie"]
    assert [grade(item, reply).tier for reply in replies] == ["marked", "library", "prose", "undecided"]
