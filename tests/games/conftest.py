from contextlib import ExitStack
from itertools import count

import pytest

from support.players_arena import arena_bench


@pytest.fixture
def arena(prefect_server, tmp_path):
    """Makes a `Bench` of simulated players: `arena(players, arena={...}, provider={...}, **config)`."""
    with ExitStack() as stack:
        number = count()
        yield lambda players, **more: stack.enter_context(arena_bench(tmp_path / str(next(number)), players, **more))
