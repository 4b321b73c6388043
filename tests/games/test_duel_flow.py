import json

import pytest

from benchwright import play
from benchwright.cli.launching import open_run
from benchwright.tasks.games.seeds import game_seeds
from support.players import Player

PLAYERS = [Player(f"p{i}", ability) for i, ability in enumerate([-3, -1, 0, 1, 3])]


def test_a_duel_rates_solvers_and_authors_and_gives_right_seeds(arena):
    players = [*PLAYERS, Player("vague", 0, cheat="unanswerable")]
    table = arena(players, arena={"verifier_error": 0}, play={"duel": {"rounds": 4}})
    assert table.flow(play, "duel").status == "done"
    assert table.value("select count(*) from calls where stage like 'author-%'") == 3 * 6 * 4
    for method in ("rasch", "author"):
        rated = {row["model"]: row["rating"] for row in table.sql("from ratings where method = ?", method)}
        assert rated["p0"] < rated["p2"] < rated["p4"]
    assert table.value("select list(distinct outcome) from rulings where model = 'vague'") == ["invalid"]
    seeds = game_seeds(open_run(table.warehouse, "latest"))
    assert seeds and all(seed.answer == str(table.world.truth_of(seed.question).answer) for seed in seeds)


@pytest.mark.parametrize(("blind", "outcome"), [("12", "dishonest"), ("13", "mistaken")])
def test_a_wrong_key_is_overruled_and_the_solvers_are_graded_on_the_truth(arena, blind, outcome):
    table = arena(PLAYERS[:3], play={"duel": {"rounds": 1}})
    problems = {"p0": ("What is 3 times 4?", "13"), "p1": ("What is 6 times 2?", "12"), "p2": ("What is 24 / 2?", "12")}

    def respond(model, messages, body):
        text = messages[-1]["content"]
        if '"well_posed"' in text:
            return json.dumps({"well_posed": "yes", "answer": "12.0"})
        if '"problem"' in text:
            return json.dumps(dict(zip(("problem", "answer"), problems[model], strict=True)))
        return f"Answer: { ({'p0': blind, 'p1': 12, 'p2': 13}[model] if '3 times 4' in text else 12) }"

    table.provider.respond = respond
    table.flow(play, "duel")
    assert table.value("select outcome from honesty where model = 'p0'") == outcome
    assert table.value("select answer from items where id = 'r1-p0'") == "12"
    assert table.value("select list(correct order by model) from responses where item_id = 'r1-p0'") == [True, False]
    assert table.value("select list(distinct subject) from calls where draw like 'check%'") == ["r1-p0"]
    assert table.value("select list(model order by model) from ratings where method = 'author'") == ["p1", "p2"]
