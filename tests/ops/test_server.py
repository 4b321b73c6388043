"""The operations page, carried out on a real `prefect server start` and worker."""

import os
import shlex
import signal
from pathlib import Path

import pytest
from prefect.settings import PREFECT_API_URL, temporary_settings

from support.bench import Bench
from support.nights import quick
from support.providers import KEY, KEY_ENV, Provider
from support.services import PrefectSite, until
from support.simulation import World, make_seeds
from support.webhook import saved_block

pytestmark = pytest.mark.slow

PREFECT_YAML = Path(__file__).parents[2] / "prefect.yaml"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with PrefectSite(tmp_path_factory.mktemp("prefect")) as site:
        site.run("prefect", "work-pool", "create", "benchwright", "--type", "process", cwd=site.home)
        site.start_worker()
        yield site


@pytest.fixture
def project(site, hook, tmp_path):
    """A benchmark whose key is only in its `.env`."""
    seeds, settings = make_seeds(6), quick(retries={"attempts": 3, "backoff": 0.01, "max_wait": 0})
    settings["budget"] = {"calls": 10_000}
    with temporary_settings({PREFECT_API_URL: f"{site.url}/api"}):
        settings["notify"] = {"block": saved_block(hook)}
    with Provider(World(seeds, **settings.pop("world")).respond) as provider:
        made = Bench(tmp_path / "my benchmark", provider, seeds, **settings)
        (made.folder / ".env").write_text(f"{KEY_ENV}={KEY}\n")
        yield made


def fail_judges(project, fault):
    """From the first call to a judge, which is at `verify-1`, every call meets the fault."""
    seen = set()
    project.provider.fail = lambda asked: seen.add(asked.model) or (fault if "sim-judge-a" in seen else None)


def finished(project):
    return project.sql("SELECT run_id, stage, attempt, started_at FROM stages WHERE status = 'done' ORDER BY position")


def assert_resumed(project, before):
    assert len(before) > 5 and finished(project)[: len(before)] == before
    assert project.sql("SELECT status FROM runs") == [{"status": "done"}] and project.release()
    bought = project.value("SELECT count(DISTINCT key) FROM calls WHERE finish <> 'error'")
    assert len(project.provider.served) == bought


def failures(hook):
    """So small a night may also finish with a warning, which is a message of its own."""
    return [message for message in hook.messages if "finished with warnings" not in message]


def test_a_scheduled_night_fails_with_its_provider_and_retry_finishes_it(site, project, hook):
    fail_judges(project, "reset")
    (project.folder / "prefect.yaml").write_text(PREFECT_YAML.read_text().replace("0 3 * * *", "* * * * *"))
    site.run("prefect", "--no-prompt", "deploy", "--all", cwd=project.folder)
    assert len(site.api("POST", "/deployments/filter")) == 8
    started = {"flow_runs": {"state": {"type": {"any_": ["PENDING", "RUNNING"]}}}}
    night = until(lambda: site.api("POST", "/flow_runs/filter", started))[0]
    site.api("POST", f"/deployments/{night['deployment_id']}/pause_deployment")
    assert night["auto_scheduled"]

    state = site.ended(night["id"])
    assert state["type"] == "FAILED" and state["message"] == "verify-1: No model is answering."
    (message,) = hook.messages
    assert "Stage: verify-1\nCause: No model is answering" in message
    assert message.endswith(f"--warehouse '{project.warehouse}'")

    before, project.provider.fail = finished(project), None
    site.retry(night["id"])
    assert site.ended(night["id"])["type"] == "COMPLETED"
    assert_resumed(project, before)
    tasks = site.api("POST", "/task_runs/filter", {"flow_runs": {"id": {"any_": [night["id"]]}}})
    assert sum(task["state_name"] == "Cached" for task in tasks) == len(before)
    assert {task["name"] for task in tasks if not task["task_inputs"].get("wait_for")} == {"ingest"}
    logs = str(site.api("POST", "/logs/filter")) + (site.home / "worker.log").read_text()
    assert len(failures(hook)) == 1 and KEY not in logs and project.release()[0]["question"] not in logs


def test_a_killed_night_is_reported_and_rerun_finishes_it(site, project, hook):
    site.run("benchwright", "schedule", "--cron", "0 0 29 2 *", cwd=project.folder)
    fail_judges(project, "hang")
    night = site.start("benchwright-nightly/sim")
    until(lambda: project.provider.injected)
    os.kill(int(site.api("GET", f"/flow_runs/{night}")["infrastructure_pid"].rpartition(":")[2]), signal.SIGKILL)
    assert site.ended(night)["type"] == "CRASHED"
    (message,) = until(lambda: hook.messages, 120)
    assert "nightly of sim crashed" in message and "Stage: after generate-1" in message
    own = {"flow_runs": {"id": {"any_": [night]}}}
    (summary,) = [one["data"] for one in site.api("POST", "/artifacts/filter", own) if one["type"] == "markdown"]
    assert summary.startswith("## This run was killed after its generate-1 stage") and "| Cost |" in summary
    assert "RUNNING" not in {task["state_type"] for task in site.api("POST", "/task_runs/filter", own)}

    before = finished(project)
    fail_judges(project, "500")
    assert site.ended(site.start("benchwright-rerun/sim"))["type"] == "FAILED"
    project.provider.fail = None
    site.run(*shlex.split(hook.messages[1].rpartition(": ")[2]), cwd=site.home)
    assert_resumed(project, before)
    assert len(failures(hook)) == 2
