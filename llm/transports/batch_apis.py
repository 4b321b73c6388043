"""OpenAI's and Anthropic's batch APIs, and the files of requests and results that vLLM's `run-batch` shares."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

import aiohttp
from yarl import URL

from ...schemas.calls import BatchNote
from ..faults import Fault, http_fault
from ..text import to_json
from .http import Http, parse, under
from .wire import Completion, read_completion

Bodies = Mapping[str, dict[str, Any]]
"""Requests by their `custom_id`."""
Results = dict[str, Completion | Fault]
"""What came back, by `custom_id`. A line that expired is left out."""

_CHAT = "/v1/chat/completions"
_CLOCK_SKEW = 600
_ANTHROPIC_STATUS = {"invalid_request_error": 400, "billing_error": 402, "rate_limit_error": 429}


class BatchApi(ABC):
    def __init__(self, http: Http, base: URL, native: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        self.http, self._base, self.native = http, base, native

    @abstractmethod
    async def submit(self, note: BatchNote, bodies: Bodies) -> str:
        """Send requests that are in the provider's own shape, and return the batch's id."""

    @abstractmethod
    async def candidates(self, note: BatchNote) -> list[str]:
        """The batches that may be this one, whose id never came back."""

    @abstractmethod
    async def results(self, batch_id: str) -> Results | None:
        """None until the batch has ended."""

    async def _listed(self, path: str, cursor: str, since: float) -> AsyncIterator[dict[str, Any]]:
        """Both providers list batches newest first."""
        query: dict[str, Any] = {"limit": 100}
        while True:
            page = await self.http.json(under(self._base, path).update_query(query))
            for batch in page["data"]:
                made = batch["created_at"]
                if (datetime.fromisoformat(made).timestamp() if isinstance(made, str) else made) < since - _CLOCK_SKEW:
                    return
                yield batch
            if not (page.get("has_more") and page["data"]):
                return
            query[cursor] = page["data"][-1]["id"]


class OpenAIBatches(BatchApi):
    async def submit(self, note: BatchNote, bodies: Bodies) -> str:
        form = aiohttp.FormData({"purpose": "batch"})
        form.add_field("file", request_file(bodies), filename=f"{note.token}.jsonl", content_type="application/jsonl")
        file = await self.http.json(under(self._base, "files"), form)
        batch = {"input_file_id": file["id"], "endpoint": _CHAT, "completion_window": "24h"}
        made = await self.http.json(under(self._base, "batches"), to_json(batch | {"metadata": _mark(note)}))
        return made["id"]

    async def candidates(self, note: BatchNote) -> list[str]:
        listed = self._listed("batches", "after", note.sent_at)
        return [batch["id"] async for batch in listed if batch.get("metadata") == _mark(note)]

    async def results(self, batch_id: str) -> Results | None:
        batch = await self.http.json(under(self._base, f"batches/{batch_id}"))
        if batch["status"] == "failed":
            reasons = [str(error.get("message")) for error in (batch.get("errors") or {}).get("data") or ()]
            raise Fault("rejected", reasons[0] if reasons else "The batch failed.")
        if batch["status"] not in ("completed", "expired", "cancelled"):
            return None
        found: Results = {}
        for file in filter(None, [batch.get("error_file_id"), batch.get("output_file_id")]):
            found |= read_result_file(await self.http.read(under(self._base, f"files/{file}/content")))
        return found


class AnthropicBatches(BatchApi):
    async def submit(self, note: BatchNote, bodies: Bodies) -> str:
        betas = {beta for body in bodies.values() for beta in body["headers"].get("anthropic-beta", "").split(",")}
        headers = {"anthropic-beta": named} if (named := ",".join(sorted(filter(None, betas)))) else {}
        requests = [
            {"custom_id": name, "params": {field: value for field, value in body.items() if field != "headers"}}
            for name, body in bodies.items()
        ]
        made = await self.http.json(under(self._base, "messages/batches"), to_json({"requests": requests}), **headers)
        return made["id"]

    async def candidates(self, note: BatchNote) -> list[str]:
        """A batch here has no label of ours. Its size narrows the search, and the ids in its results decide."""
        listed = self._listed("messages/batches", "after_id", note.sent_at)
        return [batch["id"] async for batch in listed if sum(batch["request_counts"].values()) == len(note.rooms)]

    async def results(self, batch_id: str) -> Results | None:
        url = under(self._base, f"messages/batches/{batch_id}")
        if (await self.http.json(url))["processing_status"] != "ended":
            return None
        found: Results = {}
        for line in _lines(await self.http.read(under(url, "results"))):
            result = line["result"]
            if result["type"] == "succeeded":
                found[line["custom_id"]] = _read(_as_chat(result["message"]))
            elif result["type"] == "errored":
                error = result["error"].get("error") or result["error"]
                status = _ANTHROPIC_STATUS.get(error.get("type"), 503)
                found[line["custom_id"]] = http_fault(status, to_json({"error": error}).decode(), {})
        return found


def request_file(bodies: Bodies) -> bytes:
    lines = ({"custom_id": name, "method": "POST", "url": _CHAT, "body": body} for name, body in bodies.items())
    return b"".join(to_json(line) + b"\n" for line in lines)


def read_result_file(data: bytes) -> Results:
    """A line that cannot be read is left out, like one that expired."""
    found: Results = {}
    for line in _lines(data):
        response, error = line.get("response") or {}, line.get("error")
        if not isinstance(response, dict) or (isinstance(error, dict) and str(error.get("code")).startswith("batch_")):
            continue
        if (status := response.get("status_code")) in (200, None) and not error:
            found[line["custom_id"]] = _read(response.get("body"))
        else:
            error = error if isinstance(error, dict) and "error" in error else error and {"error": error}
            body = to_json(response.get("body") or error).decode()
            found[line["custom_id"]] = http_fault(status if isinstance(status, int) and status > 200 else 503, body, {})
    return found


def _lines(data: bytes) -> Iterator[dict[str, Any]]:
    for text in data.removeprefix(b"\xef\xbb\xbf").split(b"\n"):
        with suppress(ValueError):
            if isinstance(line := parse(text), dict) and isinstance(line.get("custom_id"), str):
                yield line


def _read(payload: Any) -> Completion | Fault:
    try:
        return read_completion(payload)
    except Fault as fault:
        return fault


def _mark(note: BatchNote) -> dict[str, str]:
    return {"benchwright": note.token}


def _as_chat(message: dict[str, Any]) -> dict[str, Any]:
    """One of Anthropic's messages in OpenAI's shape. No batched request has tools of its own."""
    text = [block["text"] for block in message["content"] if block["type"] == "text"]
    # LiteLLM asks a model that has no structured output for a call to a tool instead.
    text += [to_json(block["input"]).decode() for block in message["content"] if block["type"] == "tool_use"]
    thinking = "".join(block["thinking"] for block in message["content"] if block["type"] == "thinking")
    said = {"content": "".join(text), "reasoning_content": thinking, "provider_specific_fields": message}
    used = message["usage"]
    read, written = (used.get(f"cache_{name}_input_tokens") or 0 for name in ("read", "creation"))
    usage = {"prompt_tokens": used["input_tokens"] + read + written, "completion_tokens": used["output_tokens"]}
    usage["prompt_tokens_details"] = {"cached_tokens": read, "cache_write_tokens": written}
    return {"choices": [{"message": said, "finish_reason": message["stop_reason"]}], "usage": usage}
