"""OpenAI's and Anthropic's batch APIs, for the loopback provider."""

import asyncio
import json
import time
from datetime import UTC, datetime

from aiohttp import web

from .providers_wire import Anthropic, OpenAI


class Batches:
    """A batch is answered and billed as it is made, and shows as ended once `held` is false.

    `fate(asked)` may say that a line has `expired`, or name its error. `on(step)` is awaited at the steps `arriving`,
    `created` and `polled`; if it returns true, the connection is dropped.
    """

    def __init__(self, provider):
        self._provider, self._files, self.made = provider, {}, {}
        self.held, self.fate, self.on = False, lambda asked: None, lambda step: asyncio.sleep(0)
        self.lines = 0

    def routes(self):
        openai, anthropic, messages = OpenAI(), Anthropic(), "/anthropic/v1/messages/batches"
        yield "POST", "/v1/files", self._upload, openai
        yield "GET", "/v1/files/{id}/content", self._download, openai
        yield "GET", messages + "/{id}/results", self._download, anthropic
        for path, dialect in (("/v1/batches", openai), (messages, anthropic)):
            yield "POST", path, self._create, dialect
            yield "GET", path, self._list, dialect
            yield "GET", path + "/{id}", self._retrieve, dialect

    def run_file(self, text):
        """The result lines for a file of requests, as OpenAI and vLLM's `run-batch` write them."""
        results = []
        for line in map(json.loads, text.splitlines()):
            assert (line["method"], line["url"]) == ("POST", "/v1/chat/completions")
            fate, body = self._answer(line["body"], OpenAI())
            result = {"response": {"status_code": OpenAI.ERRORS[fate][0] if fate in OpenAI.ERRORS else 200}}
            result["response"]["body"], result["error"] = body, None
            if fate == "expired":
                result = {"response": None, "error": {"code": "batch_expired", "message": "The window has passed."}}
            results.append({"id": "batch_req_1", "custom_id": line["custom_id"], **result})
        return results[::-1]

    def _answer(self, body, dialect):
        assert not body.get("stream")
        self.lines += 1
        asked = dialect.read(body, None)
        if fate := self._provider.refusal(asked, body, dialect) or self.fate(asked):
            return fate, None if fate == "expired" else dialect.error(fate, None)[1]
        return None, self._provider.answer(asked, body, dialect)

    def _keep(self, name, lines):
        self._files[name] = "".join(json.dumps(line) + "\n" for line in lines)
        return name if lines else None

    async def _upload(self, request, dialect):
        form = await request.post()
        assert form["purpose"] == "batch"
        with form["file"].file as file:
            self._files[name := f"file-{len(self._files)}"] = file.read().decode()
        return web.json_response({"id": name, "object": "file"})

    async def _download(self, request, dialect):
        return web.Response(text=self._files[request.match_info["id"]])

    async def _step(self, step, request):
        if await self.on(step):
            request.transport.abort()
            raise web.HTTPBadGateway

    async def _create(self, request, dialect):
        body = await request.json()
        await self._step("arriving", request)
        name = f"batch_{len(self.made)}"
        if isinstance(dialect, OpenAI):
            assert (body["endpoint"], body["completion_window"]) == ("/v1/chat/completions", "24h")
            results = self.run_file(self._files[body["input_file_id"]])
            good = [line for line in results if (line["response"] or {}).get("status_code") == 200]
            batch = {"created_at": int(time.time()), "metadata": body.get("metadata")}
            ending = {
                "status": "expired" if any(line["error"] for line in results) else "completed",
                "output_file_id": self._keep(f"{name}-out", good),
                "error_file_id": self._keep(f"{name}-errors", [line for line in results if line not in good]),
            }
            self.made[name] = batch | {"status": "in_progress"}, batch | ending
        else:
            results = [self._message(line, dialect) for line in body["requests"]]
            self._keep(name, results[::-1])
            batch = {"created_at": datetime.now(UTC).isoformat().replace("+00:00", "Z")}
            self.made[name] = tuple(
                batch | {"processing_status": status, "request_counts": {count: len(results)}}
                for status, count in (("in_progress", "processing"), ("ended", "succeeded"))
            )
        await self._step("created", request)
        return web.json_response({"id": name, **self.made[name][0]})

    def _message(self, line, dialect):
        assert len(line["custom_id"]) <= 64
        fate, body = self._answer(line["params"], dialect)
        result = {"type": "errored", "error": body} if fate else {"type": "succeeded", "message": body}
        return {"custom_id": line["custom_id"], "result": {"type": "expired"} if fate == "expired" else result}

    def _shown(self, name):
        return {"id": name, **self.made[name][not self.held]}

    async def _list(self, request, dialect):
        return web.json_response({"data": [self._shown(name) for name in reversed(self.made)], "has_more": False})

    async def _retrieve(self, request, dialect):
        await self._step("polled", request)
        return web.json_response(self._shown(request.match_info["id"]))
