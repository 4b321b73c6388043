"""New numbers: each key is checked against a formula written here, from the numbers in the new text."""

import re
from fractions import Fraction
from random import Random

import pytest

from benchwright.formats.items import read_items
from benchwright.schemas.items import Item
from benchwright.tasks.operators.computed.numbers import new_numbers
from support.public_data import DATA, needs

CRATES = "A shop has 14 crates of 23 pears and sells 57 pears. How many pears remain?"


def problem(question, solution, answer, **fields):
    return Item(id="p", kind="numeric", question=question, solution=solution, answer=str(answer), **fields)


def draws(item):
    found = [new_numbers(item, Random(seed)) for seed in range(12)]
    assert all(found)
    return found


def figures(item):
    text = f"{item.context or ''} {item.question}".replace(",", "")
    return [Fraction(number) for number in re.findall(r"\d+(?:\.\d+)?", text)]


@pytest.mark.parametrize(
    "solution",
    [
        "It has 14*23 = <<14*23=322>>322 pears.\nSo 322-57 = <<322-57=265>>265 remain.\n#### 265",
        "It has 14 crates x 23 pears/crate = 322 pears. So 322 – 57 = 265 remain.",
        "( ( 14.0 * 23.0 ) - 57.0 )",
        "X=((14.0*23.0)-57.0)",
        "14*23-x=57",
        "57+x=14*23",
        "crates = 14\npears = crates * 23\npears -= 57\nprint(pears)",
        '```python\ndef solution():\n    """Pears."""\n    stock = 14 * 23\n    return stock - 57\n```',
    ],
)
def test_every_form_of_solution_gives_the_right_new_key(solution):
    for new in draws(problem(CRATES, solution, 265, aliases=["two hundred and sixty-five"])):
        crates, each, sold = figures(new)
        assert 0 < int(new.answer) == crates * each - sold != 265
        assert new.aliases is None


def test_the_new_solution_can_be_renewed_again():
    new = new_numbers(problem(CRATES, "14*23-57", 265), Random(0))
    for again in draws(new):
        crates, each, sold = figures(again)
        assert int(again.answer) == crates * each - sold


def test_numbers_in_the_context_change_and_shares_stay_whole():
    item = problem("How many does each get?", "( 84.0 / 7.0 )", 12, context="A coach hands 84 cones to 7 teams.")
    for new in draws(item):
        cones, teams = figures(new)
        assert new.question == item.question
        assert int(new.answer) == cones / teams


def test_half_a_dozen_and_percentages_are_respected():
    item = problem(
        "Of 120 guests, half leave and a dozen arrive. Then 25% of the guests dance. How many dance?",
        "<<120/2=60>>60 stay, <<60+12=72>>72 are there and <<72*.25=18>>18 dance.",
        18,
    )
    for new in draws(item):
        guests, percent = figures(new)
        assert (percent, guests % 2) == (25, 0)
        assert int(new.answer) == (guests / 2 + 12) / 4


def test_money_and_spelt_numbers_keep_their_style():
    item = problem("Nine friends each pay $1,250.50 for an 8-day trip. What is the total?", "9*1250.5", "11254.5")
    for new in draws(item):
        assert re.fullmatch(r"[A-Z][a-z-]+ friends each pay \$[\d,]+\.\d\d for an 8-day trip\..*", new.question)


def test_the_article_still_fits():
    for new in draws(problem("An 80-page book and a 45-page book. How many pages?", "80+45", 125)):
        first, second = (str(number) for number in figures(new))
        assert first[0] == "8"
        assert second[0] != "8"


def test_a_week_gets_no_eighth_day():
    for new in draws(problem("Ida runs 6 days a week, 11 km a day. How far in a week?", "6*11", 66)):
        assert figures(new)[0] <= 7


@pytest.mark.parametrize(
    ("kept", "question", "solution", "answer"),
    [
        ("60 minutes", "A tap gives 13 liters a minute for 60 minutes, an hour. How much?", "13*60", 780),
        ("in 1990", "Ida moved in 1990 and stayed 17 years. What year did she leave?", "1990+17", 2007),
        ("9 am to 11 am", "A press runs from 9 am to 11 am at 35 sheets an hour. How many?", "(11-9)*35", 70),
        ("8 legs", "A spider has 8 legs. How many do 13 spiders have?", "8*13", 104),
        ("$20 bill", "Ida pays for a $13 hat with a $20 bill. What is her change?", "20-13", 7),
        ("4 weeks in April", "Rent is $90 a week. There are 4 weeks in April. What is due?", "90*4", 360),
        ("40,000 km", "The earth is 40,000 km around. How long at 500 km a day?", "40000/500", 80),
        ("3 marks", "Ida got 3 marks of 62, 71 and 83. What is her mean?", "(62+71+83)/3", 72),
        ("8 adults and 6", "A party of 14 has 8 adults and 6 kids. Adults pay $31. What is paid?", "8*31", 248),
        # 17 is both a given and a result.
        (
            "9 red and 8 blue",
            "Ida has 9 red and 8 blue pens at $17 each and a $40 case. What are they worth?",
            "<<9+8=17>>17 pens cost <<17*17=289>>289, so <<289+40=329>>329.",
            329,
        ),
        # The first 9 is Ida with her 8 friends, added in the head.
        (
            "8 friends",
            "Ida and 8 friends buy $9 tickets. Her 8 guests add $15 each. What is spent?",
            "<<9*9=81>>81 and <<8*15=120>>120 make <<81+120=201>>201.",
            201,
        ),
    ],
)
def test_a_number_that_is_not_freely_given_stays(kept, question, solution, answer):
    assert all(kept in new.question for new in draws(problem(question, solution, answer)))


@pytest.mark.parametrize(
    ("question", "solution", "answer"),
    [
        (CRATES, "14*23-57", 266),
        (CRATES, "<<322-57=265>>265", 265),
        (CRATES, "<<14*23=320>>320 and <<320-57=263>>263", 263),
        (CRATES, None, 265),
        (CRATES, "14*23/0", 265),
        (CRATES, "9**9**9**9", 265),
        (CRATES, "(" * 1500 + "265" + ")" * 1500, 265),
        (CRATES, "x = 14\n" + "x = x * x\n" * 60, 265),
        (CRATES, "import os\nx = 14 * 23 - 57", 265),
        (CRATES, "x = 14 * 23\nif x > 57:\n    x -= 57\nprint(x)", 265),
        ("A van takes 8 people. How many vans do 43 people fill?", "vans = 43 // 8", 5),
        ("Two bins hold 110, one 30 more. What is in the smaller?", "Let x be it. 2x = <<110-30=80>>80, 80/2=40", 40),
        ("Ida had 12 figs. She ate 30 figs and gave 21 figs away. How many more did she eat?", "30-21", 9),
        ("Al has 4 figs. Bo has 19 fewer figs than Al and 7 pens. Cy has 11 pens. How many pens?", "7+11", 18),
        ("Ida found 71 caps and 24 tins. Now she has 26 caps and 18 tins. How many more caps?", "26-18", 8),
        ("Every day Ida reads 7 hours, sews 5 hours and rows 58 hours. How much longer does she read?", "7-5", 2),
        ("Ida tiene 14 cajas y 23 bolsas. ¿Cuántas son?", "14+23", 37),
    ],
)
def test_declines_rather_than_guess(question, solution, answer):
    assert new_numbers(problem(question, solution, answer), Random(0)) is None


def test_the_old_key_falls_outside_the_tolerance():
    assert all(abs(int(new.answer) - 265) > 40 for new in draws(problem(CRATES, "14*23-57", 265, tolerance=40)))


@pytest.mark.slow
@needs("gsm8k", "svamp")
@pytest.mark.parametrize(("name", "share"), [("gsm8k/test.jsonl", 0.4), ("svamp/SVAMP.json", 0.8)])
def test_coverage_of_public_sets(name, share):
    items = read_items(DATA / name).items
    assert sum(new_numbers(item, Random(item.id)) is not None for item in items) >= share * len(items)
