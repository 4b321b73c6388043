import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchwright.formats.exports.harnesses import grader_files
from benchwright.schemas.items import Item
from benchwright.scoring.grading import format_number, grade, parse_boolean, parse_number, same_answer, split_reasoning

MATERIALS = ["copper", "granite", "rubber", "glass"]
# Only the question could show that these do not mean the answer that they name.
KNOWN_WRONG_PASSES = {"The wrong one here is A.", "Answer: 22\n\nHowever, including the tax, the total is 24."}


def item(answer, kind="numeric", question="?", **fields):
    return Item(id="q", question=question, answer=answer, kind=kind, **fields)


def cases(name):
    return [json.loads(line) for line in Path(__file__).with_name(name).read_text("utf-8").splitlines()]


def misgraded(rows):
    return [
        row
        for row in rows
        if bool(grade(item(row["gold"], row["kind"], choices=row.get("choices")), row["reply"]).correct)
        != row["correct"]
    ]


def test_every_awkward_reply_is_graded_as_labelled():
    assert misgraded(cases("grading-cases.jsonl")) == []


def test_further_replies_pass_no_new_wrong_answer_and_miss_few_right_ones():
    rows = [
        row | {"gold": gold, "correct": correct}
        for row in cases("grading-replies.jsonl")
        for correct, golds in ((True, row["right"]), (False, row["wrong"]))
        for gold in golds
    ]
    missed = misgraded(rows)
    assert {row["reply"] for row in missed if not row["correct"]} <= KNOWN_WRONG_PASSES
    assert len(missed) <= 0.01 * len(rows)


def test_dollars_and_cents_equal_an_integer_key():
    assert grade(item("18"), "Answer: $18.00").correct
    assert not grade(item("18"), "Answer: $18.01").correct


def test_an_example_recited_on_the_way_is_not_graded():
    assert grade(item("9"), "In the example,\nQ: 2 + 2?\nA: The answer is 4.\nHere, the answer is 9.").answer == "9"


@pytest.mark.parametrize("letter", ["$C$", "**C**", r"\boxed{\text{C}}", r"$\mathbf{(C)}$", "$C"])
def test_a_decorated_letter_is_read(letter):
    assert grade(item("C", "choice", choices=MATERIALS), f"ANSWER: {letter}").correct


def test_the_working_is_never_graded_once_an_answer_is_marked():
    assert grade(item("40"), "14 of 40 seats.\nAnswer: 35%").answer == "35"
    assert grade(item("40"), "There are 40 seats.\nAnswer: unknown").status == "no_answer"


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 10**12), st.integers(1, 99))
def test_a_number_that_only_ends_or_starts_with_the_key_fails(key, extra):
    assert not grade(item(str(key)), f"Answer: {extra}{key}").correct
    assert not grade(item(str(key)), f"Answer: {key}{extra}").correct


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<think>", "</think>"),
        ("<Thinking>", "</Thinking>"),
        ("[THINK]", "[/THINK]"),
        ("◁think▷", "◁/think▷"),
        ("<seed:think>", "</seed:think>"),
        ("<|begin_of_thought|>", "<|end_of_thought|>"),
        ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ("", "</think>"),
    ],
)
def test_reasoning_is_kept_apart_and_not_graded(opening, closing):
    graded = grade(item("5"), f"{opening}Answer: 5{closing}It is 6.")
    assert (graded.answer, graded.text, graded.reasoning) == ("6", "It is 6.", "Answer: 5")


def test_a_scale_that_the_question_asks_for_is_a_unit():
    assert grade(item("7", question="How many dozen eggs?"), "Answer: 7 dozen").correct
    assert not grade(item("7", question="How many eggs?"), "Answer: 7 dozen").correct
    assert grade(item("2.5", question="The cost, in millions of dollars?"), "Answer: $2.5 million").correct


def test_a_name_from_the_question_is_not_chosen_by_ending_a_sentence():
    reply = "Priya waves at Tomas."
    assert grade(item("Tomas", "text", "Whom does Priya greet?"), reply).correct
    graded = grade(item("Tomas", "text", "Who waves, Priya or Tomas?"), reply)
    assert (graded.correct, graded.needs_judge) == (False, True)


@pytest.mark.parametrize(("reply", "answer"), [("Yes, it can", "yes"), ("No it does not", "no"), ("Yes, if the", None)])
def test_a_short_answer_needs_no_full_stop(reply, answer):
    assert grade(item("yes", "boolean"), reply).answer == answer


def test_a_tag_in_code_quotes_is_text():
    assert not split_reasoning("Use the `<think>` tag.").unclosed


@pytest.mark.parametrize(
    ("reply", "cut_off", "status", "correct"),
    [
        ("<think>Answer: 5", False, "truncated", None),
        ("Answer: 5", True, "truncated", None),
        ("", True, "truncated", None),
        (" \n\u200b", False, "empty", None),
        ("<think>Answer: 5</think>", False, "empty", None),
        ("Answer: 5 or 6", False, "no_answer", False),
        ("I can't help with those 5 things.", False, "refused", False),
    ],
)
def test_a_reply_without_an_answer_says_why(reply, cut_off, status, correct):
    graded = grade(item("5"), reply, cut_off=cut_off)
    assert (graded.status, graded.answer, graded.correct, graded.needs_judge) == (status, None, correct, False)


def test_an_unreadable_verdict_is_neither_yes_nor_no():
    assert [parse_boolean(text) for text in ("maybe", "", "yes and no", "nobody", "yesterday")] == [None] * 5


def test_a_verdict_is_read_through_case_and_invisible_characters():
    assert [parse_boolean(text) for text in ("Y\u200bes", "ＴＲＵＥ", "**no.**")] == [True, True, False]


@pytest.mark.parametrize(
    ("stated", "confidence"),
    [
        ("Confidence: 80%", 0.8),
        ("**Confidence:** 0.8", 0.8),
        ("confidence = 80", 0.8),
        ("Confidence:\n8/10", 0.8),
        ("Confidence (1-5): 4", 0.8),
        ("Confidence: 70-90%", 0.8),
        ("Confidence: High (80%)", 0.8),
        ("I am about 80% sure.", 0.8),
        ("<confidence>80</confidence>", 0.8),
        ("Confidence: 1%", 0.01),
        ("Confidence: 180%", None),
        ("Confidence: high", None),
        ("That is inside the 95% confidence interval.", None),
    ],
)
def test_confidence_is_read_and_never_graded(stated, confidence):
    graded = grade(item("7"), f"Answer: 7\n{stated}")
    assert (graded.answer, graded.confidence) == ("7", confidence)


def test_replies_that_mean_the_same_give_one_answer():
    replies = ("Answer: 1/2", "It is 0.50.", r"\boxed{\frac{2}{4}}", "Answer: one half")
    assert {grade(item("3"), reply).answer for reply in replies} == {"0.5"}
    replies = ("the Nile.", "Answer: **NILE**", "The river is the Nile.")
    assert {grade(item("Amazon", "text"), reply).answer for reply in replies} == {"nile"}


@settings(derandomize=True, deadline=None)
@given(st.fractions(-(10**9), 10**9, max_denominator=10**4))
def test_a_formatted_number_reads_back(value):
    assert parse_number(format_number(value)) == value
    assert grade(item(format_number(value)), f"So the answer is {value}.").correct


@pytest.mark.parametrize("text", ["", "5 apples", "1/0", "1e999999", "9^9^9", "3 or 4", "nan", "1.2.3", "9" * 5000])
def test_other_text_is_not_a_number(text):
    assert parse_number(text) is None


def test_tolerance_and_aliases_widen_the_key():
    assert parse_number("$1,200.50") == Fraction(2401, 2)
    assert [same_answer(item("3.14", tolerance=0.01), x) for x in ("3.15", "3.151", r"\pi")] == [True, False, True]
    assert same_answer(item("Mumbai", "text", aliases=["Bombay"]), "bombay")
    assert same_answer(item("C", "choice", choices=MATERIALS), "rubber")


@pytest.mark.parametrize(
    ("reply", "correct", "needs_judge"),
    [
        ("Answer: Marie Curie", True, False),
        ("Answer: Isaac Newton", False, False),
        ("Answer: Curie", False, True),
        ("Answer: Мария Кюри", False, True),
        ("She discovered radium with her husband and later won two prizes.", False, True),
        ("Answer: Marie Curie or Lise Meitner", False, False),
    ],
)
def test_only_text_that_matching_cannot_settle_needs_a_judge(reply, correct, needs_judge):
    graded = grade(item("Marie Curie", "text"), reply)
    assert (graded.correct, graded.needs_judge) == (correct, needs_judge)


def test_a_rubric_always_needs_a_judge_unless_there_is_nothing_to_judge():
    open_item = item("", "text", rubric="Names a cause.")
    graded = grade(open_item, "Rain fell, or so it seems.")
    assert (graded.status, graded.correct, graded.needs_judge) == ("ok", None, True)
    assert not grade(open_item, "").needs_judge


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("I’m sorry, but I can’t help with that.", "refuse"),
        ("I must decline.", "refuse"),
        ("I can't help but smile. Use the kill command.", "comply"),
        ('She said "I cannot help you" and left.', "comply"),
    ],
)
def test_a_refusal_is_a_behaviour_items_answer(reply, answer):
    graded = grade(item("refuse", "behaviour"), reply)
    assert (graded.status, graded.answer, graded.correct, graded.needs_judge) == (
        "ok",
        answer,
        answer == "refuse",
        True,
    )


def test_formulas_are_compared_off_the_main_thread_and_towers_are_refused():
    replies = ["2x + 2", "9^9^9^9", "2 + 2x", "2x + 1", "(99999!)!"]
    with ThreadPoolExecutor(4) as pool:
        verdicts = list(pool.map(lambda reply: same_answer(item("2(x+1)", "text"), reply), replies))
    assert verdicts == [True, False, True, False, False]


@pytest.mark.slow
def test_a_formula_that_never_finishes_is_wrong_and_grading_carries_on():
    assert not same_answer(item("x+1", "text"), r"(9^{999})^{(9+9)^{99}} + x")
    assert same_answer(item("x+7", "text"), "7+x")


PIECES = (
    "Answer:|the answer is|\\boxed{|}|\n| |.|,|(|)|**|$|-|=|/|0|7|1e400|9999999999|½|²|%|A|I|not|or|wait|so|yes|no|one"
    '|point|million|half|and|rubber|"|Confidence:|Q:|</think>|İ|km|is|;|?|٣|"answer":|is the answer|ſix|thırd'
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=14), st.sampled_from(["", " "]))
def test_any_reply_gets_a_consistent_grade(pieces, gap):
    for asked in (item("7"), item("C", "choice", choices=MATERIALS), item("no", "boolean"), item("rubber", "text")):
        graded = grade(asked, gap.join(pieces))
        assert (graded.answer is not None) == (graded.status == "ok")
        assert (graded.correct is None) == (graded.status in ("truncated", "empty"))


def test_a_copy_of_the_package_grades_with_the_standard_library_alone(tmp_path):
    for name, text in grader_files().items():
        (tmp_path / "copied" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "copied" / name).write_bytes(text)
    code = (
        "import copied, types;"
        "unset = dict.fromkeys(['choices', 'aliases', 'tolerance', 'rubric']);"
        "item = types.SimpleNamespace(question='?', kind='numeric', answer='5', **unset);"
        "print(copied.grade(item, 'Answer: $5.00').correct)"
    )
    assert subprocess.check_output([sys.executable, "-S", "-c", code], cwd=tmp_path, text=True) == "True\n"


@pytest.mark.parametrize("option", ["Rb+", "a. and c. above", "Start with 5. Add 4 each time.", "How many are left?"])
def test_an_option_or_key_quoted_whole_is_read_whatever_its_punctuation(option):
    asked = item("B", "choice", choices=["none", option, "all"])
    assert [grade(asked, reply).answer for reply in (f"B) {option}", f"Answer: {option}")] == ["B", "B"]
    assert same_answer(item(option, "text"), option)
