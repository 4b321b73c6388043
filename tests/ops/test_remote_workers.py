"""Commands on empty disks, against SeaweedFS. With `-s`, the tests print what they measured."""

import json
import pickle
import time
from itertools import count
from pathlib import Path
from uuid import uuid4

import pytest

from benchwright.warehouse.store import Warehouse
from support.bench import Bench
from support.crashes import start_command
from support.nights import quick
from support.providers import KEY, Provider
from support.simulation import World, make_seeds
from support.stores import BUCKET, KEY_ID, SECRET, Proxy, environment, free_ports, seaweed

pytestmark = pytest.mark.slow

SEEDS = make_seeds(10)


class Team:
    """One config, and for each command a new, empty warehouse folder."""

    def __init__(self, folder, provider, **settings):
        self.provider, self._numbers = provider, count()
        self.bench = Bench(folder, provider, SEEDS, entry={"concurrency": 1}, **settings)

    def start(self, *words, disk=None, **variables):
        log = self.bench.folder / f"{(number := next(self._numbers))}.log"
        process = start_command(
            self.bench.folder, log, [*words, "--warehouse", disk or f"disk{number}"], quick=True, **variables
        )
        process.log = log
        return process

    def run(self, *words, code=0, **options):
        process = self.start(*words, **options)
        assert finish(process) == code, process.log.read_text()
        return process.log.read_text()


def finish(process):
    process.join(900)
    process.kill()
    assert "Traceback" not in process.log.read_text(), process.log.read_text()
    return process.exitcode


def outcome(warehouse, nights):
    """The releases with their files' digests, items and scores, and the calls that were bought for them."""
    runs = f"run_id IN (SELECT run_id FROM releases WHERE version <= {nights})"
    return [
        warehouse.query(f"SELECT * EXCLUDE (run_id, created_at) FROM releases WHERE {runs} ORDER BY ALL"),
        warehouse.query(f"SELECT * EXCLUDE (run_id) FROM released_items WHERE {runs} ORDER BY ALL"),
        warehouse.query(f"SELECT * EXCLUDE (run_id) FROM scores WHERE {runs} ORDER BY ALL"),
        warehouse.query(f"SELECT key, reply FROM calls WHERE {runs} ORDER BY ALL"),
    ]


def new_team(folder, provider, **settings):
    return Team(folder, provider, **{name: value for name, value in quick().items() if name != "world"}, **settings)


def new_provider():
    return Provider(World(SEEDS, **quick()["world"]).respond)


@pytest.fixture(scope="module")
def provider():
    with new_provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    with seaweed(tmp_path_factory.mktemp("seaweed")) as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def one_disk(prefect_server, provider, tmp_path_factory):
    """Gives a warehouse on a lasting disk that has had at least so many nights."""
    team, done = new_team(tmp_path_factory.mktemp("one"), provider), []

    def after(nights):
        done.extend([team.run("nightly", disk="disk") for _ in range(len(done), nights)])
        provider.served.clear()
        return Warehouse(team.bench.folder / "disk")

    return after


@pytest.fixture
def team(prefect_server, provider, endpoint, tmp_path, monkeypatch):
    with Proxy(endpoint) as proxy:
        for name, value in environment(proxy.url).items():
            monkeypatch.setenv(name, value)
        team = new_team(tmp_path, provider, remote=(url := f"s3://{BUCKET}/{uuid4().hex}"))
        team.proxy, team.url, provider.latency = proxy, url, 0
        provider.served.clear()
        yield team


def test_three_nights_on_empty_disks_with_a_race_and_a_failing_store_match_one_disk(one_disk, team):
    one_disk = one_disk(3)
    both = [team.start("nightly") for _ in range(2)]
    assert sorted(map(finish, both)) == [0, 1], [process.log.read_text() for process in both]
    assert any("Another night of sim is still running" in process.log.read_text() for process in both)
    team.run("nightly")
    team.proxy.fault_rate, before = 0.2, len(team.proxy.log)
    team.run("nightly")
    team.proxy.fault_rate, requests = 0, len(team.proxy.log) - before
    stored = Warehouse(team.url)
    assert outcome(stored, 3) == outcome(one_disk, 3) and len(stored.run_ids()) == 3
    assert pickle.loads(pickle.dumps(stored)).address == team.url  # As the viewer hands it to its workers.
    assert stored.query("SELECT sum(calls) AS calls FROM costs") == [{"calls": len(team.provider.served)}]
    print(f"\n{len(team.provider.served)} calls; {dict(team.proxy.injected)} faults, {requests} requests passed on")
    name = "released/sim/v3.jsonl"
    assert stored.remote.bucket.get(name).content == (one_disk.root / name).read_bytes()


def test_commands_work_on_the_store_by_its_address_and_keep_no_credential(team):
    team.run("nightly")
    stored = Warehouse(team.url)
    for line in ("report --out report.html", "export latest --out out", "release withdraw 1"):
        team.run(*line.split(), disk=team.url)
    assert "whole" in team.run("verify") and "Release 1" in (team.bench.folder / "report.html").read_text()
    sql = "SELECT status, (SELECT count(*) FROM disclosures) AS exported FROM releases"
    found = json.loads(team.run("sql", sql, "--format", "json", disk=team.url))
    assert found == [{"status": "withdrawn", "exported": 8}]
    written = [path.read_bytes() for path in team.bench.folder.rglob("*") if path.is_file()]
    written.append(repr(stored.query("FROM runs")).encode())
    assert not [secret for secret in (KEY, KEY_ID, SECRET) for content in written if secret.encode() in content]


def test_after_a_kill_an_empty_worker_finishes_the_night(one_disk, team):
    one_disk, provider, times = one_disk(1), team.provider, []
    provider.latency, process = 0.4, team.start("nightly")
    while len(provider.served) < 50:
        assert process.is_alive(), process.log.read_text()
        times += [time.monotonic()] * (len(provider.served) - len(times))
        time.sleep(0.01)
    process.kill()
    killed, provider.latency = time.monotonic(), 0
    time.sleep(0.5)
    times += [killed] * (len(provider.served) - len(times))
    assert "Its lease ends within" in team.run("rerun", "latest")
    assert outcome(Warehouse(team.url), 1) == outcome(one_disk, 1)
    again = len(provider.served) - len(outcome(one_disk, 1)[-1])
    assert again <= sum(killed - at <= 10 for at in times) and again < 40  # Ten are of finished stages.
    print(f"\n{again} of {len(times)} replies bought again, those of the last {killed - times[-again or -1]:.1f} s")


def test_with_the_store_down_or_closed_no_call_is_paid_for(team):
    down = team.start("nightly", AWS_ENDPOINT_URL=f"http://127.0.0.1:{free_ports(1)[0]}")
    assert "refuses these credentials" in team.run("nightly", code=1, AWS_SECRET_ACCESS_KEY="wrong")
    assert finish(down) == 1 and f"The store at {team.url} does not answer" in down.log.read_text()
    assert not team.provider.served and not list(Path(team.bench.folder).glob("disk*"))
    print(f"\n{down.log.read_text()}")
