"""Preparing a run to be taken up again. What is left to do is worked out from the stored stages alone."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from uuid import uuid4

from ...formats.config import Setting, flatten, parse_config, read_config_file, with_settings
from ...schemas.errors import InputError, ReleaseHeld, Stopped
from ...schemas.flows import FLOWS
from ...schemas.plugins import load_plugins, plugin_hashes
from ...schemas.tables.releases import ReleaseRow
from ...schemas.tables.runs import CheckRow, RunRow, StageRow, now
from ...warehouse.store import Warehouse
from ..prompting import prompt_hashes
from .lifecycle import holding, new_run_id, next_step
from .progress import say, title
from .reuse import ASKS_FILTERED_BEFORE
from .run import Run

_CORRECTABLE = {"gates", "budget", "retries", "execution", "notify", "expectations", "warehouse"}
_CONNECTION = {"base_url", "transport", "api_key_env", "concurrency", "rpm", "tpm", "timeout", "price", "listed"}
_CONNECTION |= {"batch", "max_tokens"}
_CORRECTABLE_PARTS = {("play", "limits"), ("nightly", "hold"), ("nightly", "publish")}
_PRIVACY = {("nightly", "barred"), ("nightly", "private")}
_PRELIMINARIES = {"ingest", "connect"}


def reopen(
    warehouse: Warehouse,
    run_id: str,
    *,
    from_stage: str | None = None,
    fresh: bool = False,
    config: str | None = None,
    settings: Mapping[Setting, Any] | None = None,
    suffix: str | None = None,
) -> Run:
    """The run, with its first unfinished stage (or `from_stage`) and all after it marked to be done again.

    A run that has made a release is never changed: it is continued as a new run, which starts with its stages.
    """
    if fresh and not from_stage:
        raise InputError("--fresh pays for replies again, so it needs --from STAGE to say which.")
    if (latest := latest_successor(warehouse, run_id)) != run_id:
        say(f"Run {run_id} was carried on as run {latest}, which this goes on from.")
        run_id = latest
    with holding(warehouse, run_id):
        stages, before = warehouse.stages(run_id), warehouse.run(run_id)
        unbegun = all(stage.stage in _PRELIMINARIES for stage in stages) and before.status == "failed"
        row = _corrected(before, config, settings or {}, unbegun=unbegun)
        keep = next((index for index, stage in enumerate(stages) if stage.status != "done"), len(stages))
        if not from_stage and _is_held(warehouse, run_id):
            from_stage = _stage_to_judge_again(Run(warehouse, run_id), row, stages)
        if not from_stage and row.status == "done":
            say("The run is finished. To redo a stage and those after it, add --from STAGE.")
        if not from_stage and row.status == "partial" and row.config == before.config:
            _require_gap(Run(warehouse, run_id), stages)
        if _stopped_by_a_filter(warehouse, run_id):
            row = row.model_copy(update={"arguments": row.arguments | {ASKS_FILTERED_BEFORE: now().isoformat()}})
        if from_stage:
            start = _index_of(from_stage, stages)
            keep = min(keep, start)
            if fresh:
                earlier = {stage.stage for stage in stages[:start]}
                labels = {stage.stage for stage in stages[start:]} - earlier
                row = row.model_copy(update={"fresh": row.fresh | dict.fromkeys(labels, f"fresh-{uuid4().hex[:8]}")})
        if row.status != "done" or from_stage:
            _warn_of_new_prompts(row)
        if any(stage.status != "pending" for stage in stages[keep:]) and warehouse.read(run_id, ReleaseRow):
            parent, run_id = run_id, new_run_id(suffix)
            begun = {"parent_id": parent, "status": "running", "started_at": now(), "finished_at": None, "error": None}
            warehouse.save_run(run_id, row.model_copy(update=begun))
            warehouse.copy_stages(parent, run_id, stages[:keep])
            say(f"The release of run {parent} stays as it is; carrying on as run {run_id}.")
        else:
            warehouse.save_run(run_id, row)
            mark_pending(warehouse, run_id, stages[keep:])
    return Run(warehouse, run_id)


def _is_held(warehouse: Warehouse, run_id: str) -> bool:
    if not warehouse.read(run_id, ReleaseRow, status=["held"]):
        return False
    return bool(warehouse.query("FROM releases WHERE run_id = ? AND status = 'held'", [run_id]))


def _stage_to_judge_again(run: Run, corrected: RunRow, stages: list[StageRow]) -> str | None:
    """A held run has no stage left, so a rerun has work only if a limit has changed or there are gaps to fill."""
    if corrected.config["nightly"]["hold"] != run.config.nightly.hold.model_dump(mode="json"):
        return "release"
    if run.row.status == "stopped" and all(stage.status == "done" for stage in stages):
        message = f"The limits are as they were, so nothing was done. {run.row.error}"
        raise ReleaseHeld(message, str(run.warehouse.root), run.id)
    return None


def _stopped_by_a_filter(warehouse: Warehouse, run_id: str) -> bool:
    failed = warehouse.read(run_id, CheckRow, passed=[False], blocking=[True])
    return any(row.name == "refused_calls" for row in failed)


def _warn_of_new_prompts(row: RunRow) -> None:
    load_plugins(row.config.get("plugins", []), row.config_path)
    plugins = plugin_hashes(row.config.get("plugins", []))
    if edited := [name for name, digest in plugins.items() if row.prompt_hashes.get(name) != digest]:
        say(
            f"Warning: {', '.join(edited)} changed since the run began. Finished stages keep the old code's results; "
            "--from STAGE makes them again."
        )
    if changed := [name for name, digest in prompt_hashes().items() if row.prompt_hashes.get(name, digest) != digest]:
        say(
            f"Warning: these prompts have changed since the run began (version {row.package_version}), "
            f"so any stage that uses them pays again: {', '.join(changed)}."
        )


def _require_gap(run: Run, stages: list[StageRow]) -> None:
    """Refuse a rerun that has nothing left to do: it would release the same items under a new number."""
    if not any(stage.status == "degraded" for stage in stages):
        raise Stopped(f"The budget is as it was. {next_step(run)}")


def latest_successor(warehouse: Warehouse, run_id: str) -> str:
    for later in warehouse.run_ids():
        if later > run_id and warehouse.run(later).parent_id == run_id:
            run_id = later
    return run_id


def _index_of(name: str, stages: list[StageRow]) -> int:
    for index, stage in enumerate(stages):
        if name.strip().lower() in (stage.stage, title(stage.stage, stage.batch), stage.stage.rpartition("-")[0]):
            return index
    known = ", ".join(dict.fromkeys(stage.stage for stage in stages))
    raise InputError(f"The run has reached no stage called {name!r}. Its stages are: {known}.")


def mark_pending(warehouse: Warehouse, run_id: str, stages: list[StageRow]) -> None:
    # Last to first, so that the finished stages are an unbroken start of the run at every moment.
    for stage in reversed(stages):
        if stage.status == "pending":
            continue
        position = warehouse.next_position(run_id)
        blank = StageRow(
            stage=stage.stage,
            batch=stage.batch,
            position=position,
            attempt=stage.attempt,
            status="pending",
            started_at=now(),
        )
        warehouse.commit(run_id, uuid4().hex, blank)


def _corrected(row: RunRow, config: str | None, settings: Mapping[Setting, Any], *, unbegun: bool) -> RunRow:
    """The run with the edits made to its config file since it was read, and then `settings`.

    An `unbegun` run has asked no model anything, so any part of a model's entry may still change.
    """

    models = row.config["models"]

    def correctable(path: Setting) -> bool:
        if path[0] == "models":
            return len(path) > 2 and path[1] in models and (unbegun or path[2] in _CONNECTION)
        return path[0] in _CORRECTABLE or path[:2] in _CORRECTABLE_PARTS

    if unknown := [path[1] for path in settings if path[0] == "models" and path[1:] and path[1] not in models]:
        raise InputError(f"The run has no model called {unknown[0]!r}. Its models are: {', '.join(models)}.")
    if fixed := [path for path in settings if not correctable(path)]:
        raise InputError(
            f"{'.'.join(fixed[0])} would change what the run measures. A rerun can correct gates, budget, retries, "
            "execution and a model's connection and max_tokens. For anything else start a new run, which takes over "
            "the replies of an unfinished one."
        )
    path = Path(config).resolve() if config else Path(row.config_path) if row.config_path else None
    file = read_config_file(path) if path and (config or path.exists()) else row.config_file
    if file != row.config_file:
        parse_config(file, str(path))
    old, new = flatten(row.config_file), flatten(file)
    edits = {setting: new.get(setting) for setting in old | new if old.get(setting) != new.get(setting)}
    current = flatten(row.config)
    if FLOWS[row.flow].releases and (changed := [s for s in _PRIVACY & edits.keys() if edits[s]]):
        raise InputError(
            f"The config's {'.'.join(min(changed))} has changed since the run began, and the run would not obey it. "
            f"Start a new one with `benchwright {row.flow}`, which takes over the replies of an unfinished run."
        )
    taken = {s: value for s, value in edits.items() if correctable(s)} | dict(settings)
    if left := [".".join(s) for s, value in edits.items() if s not in taken and value != current.get(s)]:
        say(f"The run keeps its own {', '.join(left[:8])}; a change to these needs a new run.")
    corrected = parse_config(with_settings(row.config, taken)).model_dump(mode="json")
    former = dict(row.former_models)
    for name, spec in models.items():
        if spec != corrected["models"].get(name):
            former[name] = [*former.get(name, []), spec]
    changes = {"config": corrected, "former_models": former, "config_file": file, "config_path": path and str(path)}
    return row.model_copy(update=changes)
