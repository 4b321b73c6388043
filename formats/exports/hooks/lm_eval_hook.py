"""Runs a Benchwright release in lm-evaluation-harness, with Benchwright's prompts and grader."""
# pyright: reportMissingImports=false

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import datasets
from lm_eval.api.task import ConfigurableTask

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE))

from benchwright_grading import grade, item_of, require  # noqa: E402

Doc = dict[str, Any]


class Release(ConfigurableTask):
    def __init__(self, config: Doc) -> None:
        super().__init__(config={key: value for key, value in config.items() if key != "class"})

    def download(self, *_: Any, **__: Any) -> None:
        rows = [json.loads(line) for line in (HERE / "items.jsonl").read_bytes().splitlines()]
        for row in rows:
            require(item := item_of(row))
            row["database"] = item.database  # So that `import responses` finds it from the log.
        # A column must keep one type, and these vary from row to row.
        docs = [row | {key: json.dumps(row[key]) for key in ("metadata", "evidence") if key in row} for row in rows]
        self.dataset = datasets.DatasetDict(test=datasets.Dataset.from_list(docs))

    def doc_to_text(self, doc: Doc, *_: Any) -> str:
        return "\n\n".join(message["content"] for message in doc["messages"])

    def doc_to_target(self, doc: Doc, *_: Any) -> str:
        return doc["answer"]

    def fewshot_context(
        self,
        doc: Doc,
        num_fewshot: int,
        system_instruction: str | None = None,
        apply_chat_template: bool = False,
        fewshot_as_multiturn: bool = False,
        chat_template: Callable[..., str] | None = None,
        **_: Any,
    ) -> str:
        if num_fewshot:
            raise ValueError("This task's prompts already hold any examples. Run it without --num_fewshot.")
        system = [{"role": "system", "content": system_instruction}] if system_instruction else []
        messages = system + doc["messages"]
        if apply_chat_template and chat_template:
            return chat_template(messages)
        return self.doc_to_text({"messages": messages})

    def process_results(self, doc: Doc, results: list[str | None]) -> dict[str, float]:
        result = grade(item_of(doc), results[0] or "")
        if result.correct is None or doc["criterion"]:
            return {"ungraded": 1.0}
        return {"acc": float(result.correct), "ungraded": 0.0}
