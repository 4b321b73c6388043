"""A simulated benchmark that is run night after night, on five models whose abilities a test may change."""

from benchwright.flows.nightly import nightly

from .simulation import JUDGES

MODELS = {f"sim-{n}": ability for n, ability in enumerate((-1.2, -0.5, 0.2, 0.8, 1.4), 1)}


def quick(**settings):
    """Arguments for `bench`: one round and one judge, on a generator that makes no mistakes."""
    world = {"abilities": dict(MODELS), "ill_posed": 0, "wrong_key": 0, "judge_error": 0, "step": (1.2, 0.8)}
    return {
        "world": world | settings.pop("world", {}),
        "roles": {"pool": list(MODELS), "judges": JUDGES[:1]},
        "evolution": {"rounds": 1, "candidates": 2, "operators": ["rewrite"]},
    } | settings


def night(bench, *settings):
    return bench.flow(nightly, settings=list(settings)).run_id


def current(bench):
    return {row["seed_id"]: row for row in bench.sql("SELECT * FROM current_items")}


def pairs(bench, view, key, value, run):
    return {row[key]: row[value] for row in bench.sql(f"SELECT * FROM {view} WHERE run_id = ?", run)}


def statuses(bench):
    return [row["status"] for row in bench.sql("SELECT status FROM releases ORDER BY version")]


def prompts(bench, model, since=0):
    return "\n".join(a.messages[-1]["content"] for a in bench.provider.served[since:] if a.model == model)
