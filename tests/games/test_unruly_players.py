import random
from contextlib import suppress

import pytest

from benchwright import play
from benchwright.cli.launching import open_run, print_summary
from benchwright.schemas.errors import GateFailed
from support.players import Player
from support.providers_wire import Answer

JUNK = ["", "No idea.", "{}", "<think>hm", Answer("Let me", finish="length"), Answer("", finish="filtered")]


@pytest.mark.slow
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("game", ["separation", "duel", "peer-review"])
@pytest.mark.parametrize("junk", [0.3, 0.6, 0.75, 1])
def test_a_tiny_game_of_junk_ends_in_ratings_or_a_named_check(arena, game, junk):
    rounds = {name: {"rounds": 2} for name in ("separation", "duel", "peer_review")}
    gates = {"invalid_questions": 1, "false_commitments": 1}
    table = arena([Player(f"p{i}", i) for i in range(3)], play=rounds, gates=gates)

    def respond(model, messages, body):
        rng = random.Random(f"{junk}{model}{body['seed']}")
        return rng.choice(JUNK) if rng.random() < junk else table.world.respond(model, messages, body)

    table.provider.respond = respond
    with suppress(GateFailed):
        table.flow(play, game)
        print_summary(open_run(table.warehouse, "latest"))
    assert bool(table.sql("from ratings")) != bool(table.sql("from checks where blocking and not passed"))
    assert not table.sql("from ratings where not (isfinite(rating) and rating between low and high)")
