import pytest

from support.commands import command, estimate
from support.players import Player


@pytest.mark.slow
@pytest.mark.parametrize("game", ["separation", "peer-review", "duel"])
def test_a_short_game_measures_the_cost_of_the_next(arena, game):
    table = arena([Player(f"p{n}", n - 2) for n in range(5)], entry={"price": {"input": 1, "output": 4}})
    guess = estimate(table, f"play {game} --rounds 2")
    command(table, f"play {game} --rounds 2")
    calls, usd = table.sql("SELECT count(*), sum(usd) FROM calls")[0].values()
    assert guess.calls == pytest.approx(calls, rel=0.25)
    assert estimate(table, f"play {game} --rounds 2").usd == pytest.approx(usd, rel=0.25)
