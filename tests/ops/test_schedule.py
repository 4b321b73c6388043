import json
import os
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

import pytest
import yaml
from obstore.store import MemoryStore
from prefect import get_client
from prefect.client.schemas.actions import WorkPoolCreate

from benchwright.formats.config import load_config
from benchwright.schemas.errors import InputError
from benchwright.schemas.settings.operations import duration
from benchwright.warehouse import bucket
from support.bench import cli
from support.commands import command
from support.simulation import make_seeds

PREFECT_YAML = Path(__file__).parents[2] / "prefect.yaml"


def test_schedule_deploys_what_prefect_yaml_declares_and_updates_it(bench):
    name = f"sim-{uuid4().hex[:8]}"
    made = bench(make_seeds(3), name=name, budget={"calls": 1000})
    command(made, "schedule")
    printed = command(made, "schedule --cron '30 1 * * *' --timezone Asia/Tokyo --deadline 5h").out
    with get_client(sync_client=True) as client:
        found = [client.read_deployment_by_name(line.strip()) for line in printed.splitlines() if line.startswith("  ")]
    declared = yaml.safe_load(PREFECT_YAML.read_text().replace("{{ here.stdout }}", str(made.folder)))["deployments"]
    assert found[0].parameters.pop("settings") == ["execution.deadline=5h"]
    assert [one.parameters.pop("benchmark") for one in found[-2:]] == [name, name]
    assert [(one.entrypoint, one.parameters, one.work_pool_name) for one in found] == [
        (one["entrypoint"], one["parameters"], one["work_pool"]["name"]) for one in declared
    ]
    schedules = [(each.schedule.cron, each.schedule.timezone) for one in found for each in one.schedules]
    assert schedules == [("30 1 * * *", "Asia/Tokyo")]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--cron nightly", "not a cron schedule"),
        ("--timezone London", "not a time zone"),
        ("--deadline 7:00", "with its unit"),
        ("--set seeds=gone.jsonl", "do not exist"),
        ("--set budget.calls=null", "needs a budget"),
        ("--test-message", "nobody to tell"),
    ],
)
def test_schedule_refuses_what_would_fail_the_first_night(bench, flags, cause):
    assert cause in command(bench(make_seeds(3), budget={"calls": 1000}), f"schedule {flags}", exits=2).err


@pytest.mark.parametrize("what", ["server", "worker"])
def test_prefect_is_started_with_its_analytics_off(tmp_path, what):
    (tmp_path / "prefect.py").write_text("import json, os, sys; print(json.dumps([sys.argv[1:], dict(os.environ)]))")
    quiet = {"PREFECT_SERVER_ANALYTICS_ENABLED": "false", "DO_NOT_TRACK": "1"}
    clean = {name: value for name, value in os.environ.items() if name not in quiet}
    words, environment = json.loads(cli(what, "--limit", "2", cwd=tmp_path, env=clean).stdout)
    assert (words[:2], words[-2:]) == ([what, "start"], ["--limit", "2"]) and quiet.items() <= environment.items()


@pytest.mark.parametrize(("text", "hours"), [("5h", 5), ("2h30m", 2.5), ("90 min", 1.5), ("1.5 Days", 36)])
def test_durations(text, hours):
    assert duration(text) == timedelta(hours=hours)


@pytest.mark.parametrize("setting", ["notify.block", "notify.webhook_env", "execution.dask"])
def test_a_secret_url_in_the_config_is_refused_and_not_repeated(setting):
    with pytest.raises(InputError, match=setting) as raised:
        load_config(None, [f"{setting}=https://hooks.example/T0/secret"])
    assert "secret" not in str(raised.value)


def test_a_container_pool_gets_the_image_and_the_store_and_no_path_of_this_machine(bench, monkeypatch):
    monkeypatch.setattr(bucket, "open_stores", lambda url: [MemoryStore()] * 2)
    name = f"sim-{uuid4().hex[:8]}"
    made = bench(make_seeds(3), name=name, budget={"calls": 1000})
    with get_client(sync_client=True) as client:
        template = {"job_configuration": {"image": "{{ image }}"}, "variables": {"properties": {"image": {}}}}
        client.create_work_pool(WorkPoolCreate(name=name, type="docker", base_job_template=template))
        assert "disk does not last" in command(made, f"schedule --pool {name} --image team:1", exits=2).err
        made.configure(remote="s3://bucket/prefix")
        assert "--image" in command(made, f"schedule --pool {name}", exits=2).err
        command(made, f"schedule --pool {name} --image team:1")
        found = [client.read_deployment_by_name(f"benchwright-{flow}/{name}") for flow in ("nightly", "rerun")]
    assert found[0].parameters["config"] == "/benchmark/benchwright.yaml"
    for one in found:
        assert one.job_variables == {"image": "team:1"} and one.parameters["warehouse"] == "s3://bucket/prefix"
