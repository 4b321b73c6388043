"""Putting verified candidates to the probe models, strongest first, for as long as an answer can change the climb."""

from ...schemas.tables.base import Row
from ...schemas.tables.items import ResponseRow
from ..runner.stage import Context, Stage, each, rows_of
from ..solving import respond
from .climb import Climb
from .lookups import climbs_of, open_seeds
from .probes import Probe


async def ask_probe(context: Context, probe: Probe) -> ResponseRow:
    candidate, model = probe
    return await respond(context, candidate.item(), model, "probe", seed_id=candidate.seed_id)


async def _probe(context: Context) -> list[Row]:
    async def probe(climb: Climb) -> list[ResponseRow]:
        earlier = len(climb.probes)
        while wanted := climb.wanted_probes():
            climb.probes += await each(lambda probe: ask_probe(context, probe), wanted)
        return climb.probes[earlier:]

    return await rows_of(probe, climbs_of(context))


PROBE = Stage("probe", (ResponseRow,), _probe, open_seeds)
