from types import SimpleNamespace

import pytest

from benchwright.llm.structured import read, strict_schema
from benchwright.schemas.config import Config
from benchwright.schemas.items import Item
from benchwright.schemas.replies import Review, answering_in_numbers
from benchwright.schemas.tables.evolution import CandidateRow
from benchwright.scoring.similarity import CopyIndex
from benchwright.tasks.evolution.checks import copied, gives_key_away, run_its_program
from benchwright.tasks.evolution.generator_prompts import generation_prompt
from benchwright.tasks.operators import OPERATORS
from benchwright.tasks.operators.drafts import item_from


def numeric(question, answer="33", name="new"):
    return Item(id=name, kind="numeric", question=question, answer=answer)


SEED = numeric("A baker makes 48 muffins and sells 15 of them. How many muffins are left?", name="seed")
FRESH = numeric("Nine crates of 4 melons arrive at a stall, and 3 melons are bruised. How many can be sold?")


def test_new_numbers_and_a_new_noun_are_a_copy():
    twin = numeric("A baker makes 60 cakes and sells 12 of them. How many cakes are left?", "48")
    assert "its seed" in copied(twin, OPERATORS["rewrite"], SEED, [], CopyIndex())
    assert copied(FRESH, OPERATORS["rewrite"], SEED, [], CopyIndex()) is None


@pytest.mark.parametrize(
    ("question", "answer", "operator", "copy"),
    [
        ("Once 15 are sold from a tray of 48 buns, what number remains on it?", "33", "rewrite", True),
        ("Of 48 buns on a tray, 10 go at noon and 5 at night. What number remains?", "33.0", "rewrite", True),
        ("Of 48 buns on a tray, 10 go at noon and 6 at night. What number remains?", "32", "rewrite", False),
        ("Once 15 are sold from a tray of 48 buns, what number remains on it?", "33", "paraphrase", False),
    ],
)
def test_a_rewrite_with_its_seeds_key_and_numbers_is_a_copy(question, answer, operator, copy):
    assert bool(copied(numeric(question, answer), OPERATORS[operator], SEED, [], CopyIndex())) is copy


def test_a_copy_of_an_earlier_candidate_or_another_seed_is_named():
    other, known = FRESH.model_copy(update={"id": "other"}), CopyIndex()
    assert copied(FRESH, OPERATORS["rewrite"], SEED, [other], known) == "a copy of other"
    known.add(other)
    assert copied(FRESH, OPERATORS["rewrite"], SEED, [], known) == "a copy of other"


def test_a_stated_key_is_given_away():
    assert gives_key_away(numeric(f"{FRESH.question} The answer is 33."), SEED)
    assert not gives_key_away(numeric("Of 66 melons, 33 are bruised. How many are sound?"), SEED)


@pytest.mark.parametrize(
    ("program", "passed"),
    [("print(9 * 4 - 3)", True), ("print(9 * 4)", False), ("print(33)", None), ("import numpy", None), ("1 +", None)],
)
def test_only_a_program_that_computes_the_key_confirms_it(program, passed):
    fields = FRESH.model_dump(exclude={"metadata"})
    candidate = CandidateRow(**fields, seed_id="seed", round=1, operator="rewrite", author="m", program=program)
    assert run_its_program(candidate).passed is passed


@pytest.mark.parametrize(
    ("choices", "answer", "key"),
    [
        (["red", "green"], "Green", "B"),
        (["A) red", "B) green"], "B", "B"),
        (["B", "A"], "A", "B"),
        (["red", "Red"], "red", None),
        (["red", "green"], "blue", None),
    ],
)
def test_a_drafts_key_is_its_options_text_first(choices, answer, key):
    seed = Item(id="s", kind="choice", question="Which?", choices=["x", "y"], answer="A")
    draft = {"question": "What colour is grass?", "choices": choices, "answer": answer, "solution": ""}
    if key:
        assert item_from(draft, seed, OPERATORS["rewrite"]).answer == key
    else:
        with pytest.raises(ValueError, match=r"repeated|not one of the options"):
            item_from(draft, seed, OPERATORS["rewrite"])


def test_only_worked_examples_of_the_seeds_kind_are_shown():
    reply = {"question": "q", "solution": "s", "answer": "1"}
    examples = [
        {"original": "A sum", "reply": reply | {"program": "print(1)"}},
        {"original": "A choice", "reply": reply | {"choices": ["1", "2"]}},
    ]
    config = Config.model_validate({"evolution": {"examples": examples}})
    first, answer, last = generation_prompt(config, OPERATORS["rewrite"], SEED, None, [], "a zoo")
    assert "A sum" in first["content"] and "print(1)" in answer["content"]
    assert SEED.question in last["content"] and last["content"].endswith("a zoo")


@pytest.mark.parametrize(("given", "answer"), [("12", "12"), ("12.5", "12.5"), ('"3/4"', "3/4")])
def test_a_judge_is_asked_for_a_number_and_read_whatever_it_gives(given, answer):
    shape = answering_in_numbers(Review)
    assert list(strict_schema(shape)["properties"].items())[1] == ("answer", {"type": "number"})
    text = f'{{"answer": {given}, "well_posed": "yes", "key_correct": "yes", "same_ability": "yes"}}'
    assert read(SimpleNamespace(finish="stop", text=text), shape).answer == answer
