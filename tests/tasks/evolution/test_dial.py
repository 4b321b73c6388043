"""The search for a level, against a model that solves every level below a known one."""

from types import SimpleNamespace

import pytest

from benchwright.tasks.evolution.climb import FIRST_LEVELS
from benchwright.tasks.evolution.dial import Dial, Level
from benchwright.tasks.evolution.probes import Panel, miss_of


def reply(item_id, correct, status="ok", text="Answer: 3"):
    return SimpleNamespace(item_id=item_id, model="best", correct=correct, status=status, reply=text)


def search(answer):
    """The dial at its end, and the probes that it took. `answer` gives the reply to a level's nth draw."""
    responses, numbers = [], set(FIRST_LEVELS)
    while True:
        levels = []
        for number in sorted(numbers):
            draws = [SimpleNamespace(id=(number, at)) for at in range(4)]
            own = [row for row in responses if row.item_id[0] == number]
            levels.append(Level(number, draws[:3], draws[3:], own, False, Panel({"best": 1, "weak": 0.2}), 0.4))
        dial = Dial(levels, 1, 32, from_the_top=False)
        if wanted := dial.wanted_probes():
            responses += [answer(*draw.id) for draw, _ in wanted]
        elif more := dial.next_levels():
            numbers |= set(more)
        else:
            return dial, len(responses)


@pytest.mark.parametrize("limit", [1, 2, 3, 5, 8, 11, 30])
def test_the_search_ends_at_or_just_above_the_first_level_that_is_missed(limit):
    dial, probes = search(lambda level, at: reply((level, at), level < limit))
    assert limit <= dial.choice().number <= limit * 1.25 and dial.choice() is dial.hard
    assert probes <= 18


def test_a_split_ends_the_search_at_once():
    dial, probes = search(lambda level, at: reply((level, at), level < 4 or at == 2))
    assert (dial.hard.number, dial.hard.state, probes) == (4, "split", 4)


def test_a_model_that_solves_everything_is_asked_once_a_level():
    dial, probes = search(lambda level, at: reply((level, at), True))
    assert (dial.hard, dial.choice().number, probes) == (None, 32, 5)


def test_a_cut_off_never_makes_a_level_hard():
    dial, _ = search(lambda level, at: reply((level, at), *((True,) if level < 4 else (None, "truncated"))))
    assert (dial.hard, dial.choice().number) == (None, 3)


@pytest.mark.parametrize(
    ("response", "miss"),
    [
        (reply("a", False), "error"),
        (reply("a", False, text="I could not finish the search, so this is a guess.\nAnswer: 3"), "give-up"),
        (reply("a", False, "unparsed"), "give-up"),
        (reply("a", None, "truncated"), "cut-off"),
        (reply("a", True, text="A guess.\nAnswer: 3"), None),
    ],
)
def test_kinds_of_miss(response, miss):
    assert miss_of(response) == miss
