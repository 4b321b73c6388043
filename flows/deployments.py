"""The deployments of `prefect.yaml`, for an installed package and any number of benchmarks."""

from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from prefect import Flow, get_client
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType
from prefect.workers.process import ProcessWorker
from pydantic import ValidationError

from ..schemas.errors import InputError
from .evaluate import evaluate
from .evolve import evolve
from .nightly import nightly
from .play import play
from .release import release
from .rerun import rerun

GAMES = ("separation", "peer-review", "duel")


def check_schedule(cron: str, timezone: str) -> None:
    try:
        ZoneInfo(timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"{timezone!r} is not a time zone. Give a name such as Europe/London or UTC.") from None
    try:
        CronSchedule(cron=cron, timezone=timezone)
    except ValidationError:
        raise InputError(f"{cron!r} is not a cron schedule. '0 3 * * *' is 03:00 every day.") from None


def deploy(
    benchmark: str,
    config: str,
    warehouse: str,
    *,
    cron: str,
    timezone: str,
    pool: str,
    image: str | None,
    settings: list[str],
) -> list[str]:
    """Create or update the benchmark's deployments, and return their names. `settings` apply to the nights."""
    _require_pool(pool, image)
    paths = {"config": config, "warehouse": warehouse}
    wanted: list[tuple[Flow[..., Any], str, dict[str, Any]]] = [
        (nightly, benchmark, {**paths, "settings": settings}),
        (evolve, benchmark, paths),
        (evaluate, benchmark, paths),
        *((play, f"{benchmark}-{game}", {**paths, "game": game}) for game in GAMES),
        (rerun, benchmark, {"benchmark": benchmark, "warehouse": warehouse}),
        (release, benchmark, {"benchmark": benchmark, "warehouse": warehouse}),
    ]
    for flow, name, parameters in wanted:
        deployment = RunnerDeployment.from_flow(
            flow,
            name,
            schedule=Cron(cron, timezone=timezone) if flow is nightly else None,
            parameters=parameters,
            tags=[benchmark],
            work_pool_name=pool,
            job_variables={"image": image} if image else {"working_dir": str(Path(config).parent)},
            entrypoint_type=EntrypointType.MODULE_PATH,  # A file path deploys, and then crashes on the worker.
        )
        deployment.apply()  # pyright: ignore[reportUnusedCoroutine]
    return [f"{flow.name}/{name}" for flow, name, _ in wanted]


def _require_pool(name: str, image: str | None) -> None:
    with get_client(sync_client=True) as client:
        try:
            pool = client.read_work_pool(name)
        except ObjectNotFound:
            if image:
                raise InputError(
                    f"There is no work pool {name}. Make it with `prefect work-pool create`, as docker or kubernetes."
                ) from None
            template = ProcessWorker.get_default_base_job_template()
            pool = client.create_work_pool(WorkPoolCreate(name=name, type="process", base_job_template=template))
    if image and "image" not in pool.base_job_template.get("variables", {}).get("properties", {}):
        raise InputError(f"The work pool {name} is of type {pool.type}, and runs no image. Name another with --pool.")
    if not image and pool.type != "process":
        raise InputError(f"The work pool {name} is of type {pool.type}. Give its --image, or name a process pool.")
