"""Which run the `rerun` flow takes up, also when Prefect's Retry starts it again."""

from pathlib import Path

import pytest
from prefect import get_client
from prefect.flow_engine import run_flow
from prefect.states import Pending

from benchwright import evaluate, rerun
from benchwright.schemas.errors import BenchwrightError, InputError
from benchwright.warehouse.store import Warehouse
from support.commands import pool_only
from support.made_up import store_run
from support.nights import night, quick
from support.simulation import make_seeds


def retriable(**parameters):
    """A function that runs one and the same Prefect flow run each time, as a worker does after Retry."""
    with get_client(sync_client=True) as client:
        own = client.create_flow_run(rerun, parameters=parameters).id

    def attempt():
        with get_client(sync_client=True) as client:
            client.set_flow_run_state(own, Pending(), force=True)
            return run_flow(rerun, client.read_flow_run(own), parameters)

    return attempt


def test_a_retry_keeps_its_run_and_its_stage(bench):
    made = bench(make_seeds(2), roles=pool_only("sim-1"), provider={"fail": lambda _: "quota"})
    with pytest.raises(BenchwrightError):
        made.flow(evaluate)
    failed, store = made.value("SELECT run_id FROM runs"), Warehouse(made.warehouse)
    attempt = retriable(warehouse=made.warehouse)
    with pytest.raises(BenchwrightError, match="No model is answering"):
        attempt()
    store_run(store, "evaluate", config={"name": "sim"})
    made.provider.fail = None
    assert (attempt().run_id, store.run(failed).status) == (failed, "done")

    config, attempt = Path(made.config), retriable(run=failed, from_stage="probe", fresh=True, warehouse=made.warehouse)
    sound, paid = config.read_text(), made.provider.requests
    config.write_text(f"{sound}\nbugdet: 1")
    with pytest.raises(InputError, match="bugdet"):
        attempt()
    config.write_text(sound)
    for _ in range(2):
        attempt()
        assert made.provider.requests == paid + 2


@pytest.mark.slow
def test_a_refused_redo_of_an_older_night_records_nothing(bench):
    made = bench(make_seeds(4), **quick(nightly={"turnover": 0}))
    first, _ = night(made), night(made)
    before = made.sql("FROM runs ORDER BY run_id")
    with pytest.raises(InputError, match="a later night has made release 2"):
        rerun(first, from_stage="retire", warehouse=made.warehouse)
    assert made.sql("FROM runs ORDER BY run_id") == before
