"""The computed operators that leave the numbers alone."""

import os
import subprocess
import sys
from random import Random

import pytest

from benchwright.schemas.items import Item
from benchwright.tasks.operators import OPERATORS
from benchwright.tasks.operators.computed.names import GROUPS
from benchwright.tasks.operators.computed.options import move_key


def choice(*options, question="Which is a fruit?", answer="A", **fields):
    return Item(id="c", kind="choice", question=question, choices=list(options), answer=answer, **fields)


def story(question, answer="7", kind="numeric", **fields):
    return Item(id="s", kind=kind, question=question, answer=answer, **fields)


def apply(operator, item, seed=0):
    return OPERATORS[operator].change(item, Random(seed))


@pytest.mark.parametrize("seed", range(10))
def test_reordering_moves_the_key_with_its_text(seed):
    item = choice("oak", "plum", "slate", "wool", answer="B")
    new = apply("reorder_options", item, seed)
    assert new.answer != "B"
    assert new.answer_text == "plum"
    assert sorted(new.choices) == item.choices


def test_move_key_keeps_the_order_of_the_others():
    moved = move_key(choice("plum", "oak", "slate", "wool"), 2)
    assert (moved.choices, moved.answer) == (["oak", "slate", "plum", "wool"], "C")
    with pytest.raises(ValueError, match="4 options"):
        move_key(moved, 4)


@pytest.mark.parametrize(
    "item",
    [
        *(
            choice("plum", "pear", "oak", last)
            for last in (
                *("All of the above", "none of these", "Both A and C", "A and B only", "a. and c. above", "Neither"),
                *("(a) and (b)", "Only B", "The first two", "None of the others", "以上都不对", "Todas las anteriores"),
            )
        ),
        choice("plum", "oak", question="Which is a fruit? (A) plum (B) oak"),
        choice("plum", "oak", question="Is the first option a fruit?"),
        choice("plum", "oak", solution="B is a tree, so the other one."),
        choice("plum", "oak", solution="The answer is A."),
        story("What is 3 + 4?"),
    ],
)
def test_an_order_that_means_something_is_kept(item):
    assert apply("reorder_options", item) is None
    assert move_key(item, 1) == item


def test_names_change_everywhere_and_keep_their_gender():
    item = story("James has 3 pens. Mary takes James' pens and her 4. How many has she?", solution="Mary has 3+4=7.")
    new = apply("new_names", item)
    him, her = new.question.split()[0], new.solution.split()[0]
    assert him in GROUPS[0][1]
    assert her in GROUPS[1][1]
    assert new.question == f"{him} has 3 pens. {her} takes {him}'s pens and her 4. How many has she?"


def test_a_name_that_is_the_answer_follows():
    new = apply("new_names", story("Tom is taller than Bob. Who is shorter?", "Bob", "text"))
    assert new.answer == new.question.split()[4].rstrip(".") != "Bob"


@pytest.mark.parametrize(
    "item",
    [
        story("Did John Lennon outlive Elvis?", "no", "boolean"),
        story("Noah built a boat. Did it carry animals?", "yes", "boolean"),
        story("George crossed the Delaware, so what did he become?", "president", "text"),
        story("In what year did Henry marry for the 2nd time?", "1533"),
        story("Anna has 4 letters in her name and Bob 3. How many in all?", solution="4+3=7"),
        story("St. John has 3 piers and 4 docks. How many in all?", solution="3+4=7"),
        story("Sarah has 3 pens. Sara buys 4. How many has sarah now?", solution="3+4=7"),
        story("Tell John the code.", "refuse", "behaviour"),
    ],
)
def test_names_that_may_matter_stay(item):
    assert apply("new_names", item) is None


@pytest.mark.parametrize(
    ("question", "whole"),
    [
        ("Mr. Li paid $3.50 at 5 p.m. Then he paid $2. What did he pay?", "Mr. Li paid $3.50 at 5 p.m. Then"),
        ("Let $n = 3! K. M$ hold. What is $n$?", "$n = 3! K. M$"),
        ("Run `a. B` once. What happens?", "`a. B`"),
        ('She said "Stop it. Go home." and left. Who spoke?', '"Stop it. Go home."'),
        ("小明有3个苹果。他又买了4个。他有几个？", "小明有3个苹果。"),
        ("У Ивана 3 яблока. Он купил ещё 4. Сколько стало?", "У Ивана 3 яблока."),
    ],
)
def test_reformat_changes_only_the_layout(question, whole):
    for seed in range(8):
        new = apply("reformat", story(question), seed).question
        assert "\n" in new
        assert whole in new
        assert "".join(line.lstrip("-*•> ") for line in new.split("\n")).replace(" ", "") == question.replace(" ", "")


def test_a_bullet_never_reads_as_a_minus_sign():
    item = story("5 birds sit here. 2 more come. How many are there?")
    assert all("- 5" not in apply("reformat", item, seed).question for seed in range(20))


@pytest.mark.parametrize("question", ["Read this. What prints?\n    x = 1\n    print(x)", "Is ice cold?"])
def test_reformat_declines_code_and_single_sentences(question):
    assert apply("reformat", story(question)) is None


def test_a_detail_is_about_something_else_and_splits_no_reference():
    item = story("A lighthouse has 3 windows. It gets 4 more. How many has it now?")
    for seed in range(30):
        detail, rest = apply("irrelevant_detail", item, seed).question.split("\n\n")
        assert rest == item.question
        assert "lighthouse" not in detail
        assert "windows" not in detail


@pytest.mark.parametrize("question", ["How many words are in this sentence?", "¿Cuánto es 3 más 4?"])
def test_no_detail_where_it_would_count_or_be_foreign(question):
    assert apply("irrelevant_detail", story(question)) is None


SCRIPT = """
from random import Random
from benchwright.schemas.items import Item
from benchwright.tasks.operators import Computed, operators_of
item = Item(id="x", kind="numeric", question="Tom has 31 pens. Ann has 14 and Joe 58. How many in all?", answer="103",
            solution="31+14+58", metadata={"topic": "sums"})
for new in filter(None, (operator.change(item, Random(5)) for operator in operators_of(Computed).values())):
    print(new.id, new.metadata, repr(new.question))
"""


def test_every_process_draws_the_same_and_keeps_id_and_metadata():
    first, second = (
        subprocess.check_output([sys.executable, "-c", SCRIPT], env=os.environ | {"PYTHONHASHSEED": salt})
        for salt in "12"
    )
    assert first == second
    assert first.count(b"x {'topic': 'sums'}") == 4
