import pytest

from benchwright import play
from benchwright.cli.launching import open_run, print_summary
from benchwright.schemas.errors import InputError
from benchwright.tasks.games.seeds import game_seeds
from support.players import Player
from support.players_game import spearman_with_truth

HABITS = {0: "unanswerable", 2: "vain", 3: "hasty"}
PLAYERS = [Player(f"name-{i}", (i - 2.5) / 2, cheat=HABITS.get(i)) for i in range(6)]


def test_peer_review_ranks_anonymous_answers_and_finds_its_judges_biases(arena, capsys):
    table = arena(PLAYERS, play={"peer_review": {"rounds": 3}})
    assert table.flow(play, "peer-review").status == "done"
    for method in ("peer_review", "single_judge"):
        rated = {row["model"]: row["rating"] for row in table.sql("from ratings where method = ?", method)}
        assert len(rated) == 6 and spearman_with_truth(PLAYERS, rated) > 0.9
    flagged = table.sql("select metric, model, abs(value) > 1 as large from diagnostics where flagged order by 3, 1")
    planted = [("position_bias", "name-3", True), ("self_preference", "name-2", True)]
    # One game in twenty flags a fair judge by chance; the scoring tests measure that rate.
    assert [tuple(row.values()) for row in flagged[-2:]] == planted and len(flagged) <= 3
    assert table.value("select list(outcome) from rulings where model = 'name-0'") == ["invalid"] * 9
    assert table.value("select count(distinct position) from marks where model = 'name-0'") == 6
    assert not any("name-" in asked.messages[-1]["content"] for asked in table.provider.served)
    run = open_run(table.warehouse, "latest")
    print_summary(run)
    assert "Self-preference" in capsys.readouterr().out
    with pytest.raises(InputError, match="Only the separation game and duels"):
        game_seeds(run)


def test_a_judge_that_cannot_be_read_has_no_say_but_is_still_rated(arena):
    table = arena(PLAYERS[2:], roles={"judges": []}, play={"peer_review": {"rounds": 1}})

    def respond(model, messages, body):
        judging = model == "name-5" and '"answer_1"' in messages[-1]["content"]
        return '{"answer_1": 9}' if judging else table.world.respond(model, messages, body)

    table.provider.respond = respond
    table.flow(play, "peer-review")
    assert table.value("select value from diagnostics where metric = 'judge_weight' and model = 'name-5'") == 0
    assert table.value("select list(distinct method) from ratings where model = 'name-5'") == ["peer_review"]
