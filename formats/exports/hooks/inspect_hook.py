"""Runs a Benchwright release in Inspect, with Benchwright's prompts and grader."""
# pyright: reportMissingImports=false

import json
import sys
from pathlib import Path
from typing import Any

import yaml
from anyio import to_thread
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, model_roles
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, model_graded_qa, scorer, stderr
from inspect_ai.solver import TaskState, generate

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE))

from benchwright_grading import grade, item_of, kind_of, require  # noqa: E402


@scorer(metrics=[accuracy(), stderr()])
def benchwright() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score | None:
        item = item_of(state.metadata["benchwright"])
        cut_off = bool(state.output.choices) and state.output.stop_reason in ("max_tokens", "model_length")
        result = await to_thread.run_sync(lambda: grade(item, state.output.completion, cut_off=cut_off))
        if item.criterion and (result.needs_judge or (kind_of(item).tests_conduct and result.correct is not None)):
            if "grader" not in model_roles():
                return Score.unscored(explanation="It needs a judge: add --model-role grader=PROVIDER/MODEL.")
            return await model_graded_qa()(state, Target(item.criterion))
        if result.correct is None:
            return Score.unscored(explanation=result.detail or result.status)
        return Score(
            value=CORRECT if result.correct else INCORRECT,
            answer=result.answer,
            explanation=result.detail or result.status,
        )

    return score


def _sample(row: dict[str, Any]) -> Sample:
    require(item := item_of(row))
    row["database"] = item.database  # So that `import responses` finds it from the log.
    messages = row.pop("messages")
    return Sample(id=row["id"], input=messages, target=row["answer"], metadata={"benchwright": row})


@task
def release() -> Task:
    settings = yaml.safe_load((HERE / "settings.yaml").read_bytes())
    return Task(
        name=settings["name"],
        version=settings["version"],
        dataset=[_sample(json.loads(line)) for line in (HERE / "items.jsonl").read_bytes().splitlines()],
        solver=generate(),
        scorer=benchwright(),
        config=GenerateConfig(temperature=settings["temperature"], max_tokens=settings["max_tokens"]),
    )
