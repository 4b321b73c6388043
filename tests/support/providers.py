"""A loopback server that speaks OpenAI's, Anthropic's and Gemini's wire formats, and fails on request."""

import asyncio
import json
import os
import random
import socket
import threading
import time
from collections import Counter, deque
from contextlib import contextmanager
from dataclasses import replace

from aiohttp import web

from .providers_batches import Batches
from .providers_wire import Answer, Anthropic, Gemini, OpenAI

ROUTES = ("direct", "openai", "anthropic", "gemini")
TRANSIENT = ("429", "500", "reset", "hang", "broken")
BILLED = ("stall", "cut_short", "late_error")
KEY, KEY_ENV = "loopback-secret-0123456789", "LOOPBACK_PROVIDER_KEY"
MODELS = {"direct": "m", "openai": "gpt-4o-mini", "anthropic": "claude-haiku-4-5", "gemini": "gemini-2.5-flash"}
_PATHS = {"direct": "/v1", "openai": "/v1", "anthropic": "/anthropic", "gemini": "/v1beta"}


def echo(model, messages, body):
    return f"echo {messages[-1]['content']}"


def tokens(text):
    return (len(text) + 3) // 4


class Provider:
    """Use it in a `with` block. Every setting may be changed while it runs.

    `respond(model, messages, body)` gives a string or an `Answer`; its arguments are in OpenAI's shape on any route.
    A reply longer than `max_tokens` is cut off. A share `fault_rate` of requests meets one of `faults`, after
    the first requests have met those in `script` (None is no fault). `fail(asked)` may name a fault for a request.
    `refuses` may hold `temperature`, `max_tokens`, `schema`, `stream` and `stream_only`. Past `capacity` requests at
    once it sends a 429. It streams when asked, unless `streams` is false, with `trickle` seconds between events.
    A fault may also be a status, a JSON body and headers. The faults in `BILLED` come after the reply was made,
    so they are on the bill.
    `models`, if given, are the only names that it knows. A `keyless` server asks for no key. `tls` is an SSL context.
    """

    def __init__(self, respond=echo, *, fault_rate=0.0, faults=TRANSIENT, seed=0, script=(), latency=0.0, **more):
        self.respond, self.fault_rate, self.faults, self.latency = respond, fault_rate, faults, latency
        self.script, self._random = deque(script), random.Random(seed)
        self.fail, self.refuses = more.pop("fail", None), more.pop("refuses", ())
        self.retry_after, self.capacity = more.pop("retry_after", None), more.pop("capacity", None)
        self.models, self.keyless = more.pop("models", None), more.pop("keyless", False)
        self.streams, self.trickle = more.pop("streams", True), more.pop("trickle", 0.0)
        self.batches, self._tls = Batches(self), more.pop("tls", None)
        assert not more, f"unknown settings: {more}"
        self.requests = self.peak = self._in_flight = 0
        self.arrivals = []
        """When each request came."""
        self.served = []
        """The requests that were answered, and so billed."""
        self.last_body = None
        self.heard = deque(maxlen=50)
        """The address and headers of the latest requests, to any path."""
        self.input_tokens = self.output_tokens = 0
        self.injected = Counter()

    def entry(self, route="direct", model=None, **settings):
        """A model entry for the config."""
        entry = {"model": model or MODELS[route], "base_url": self.url + _PATHS[route], "api_key_env": KEY_ENV}
        if route != "direct":
            entry |= {"model": f"{route}/{entry['model']}", "transport": "litellm"}
        return entry | settings

    def __enter__(self):
        os.environ[KEY_ENV] = KEY
        app = web.Application(client_max_size=1 << 26)
        app.on_response_prepare.append(self._overhear)
        for dialect, chat, models in (
            (OpenAI(), "/v1/chat/completions", "/v1/models"),
            (Anthropic(), "/anthropic/v1/messages", "/anthropic/v1/models"),
            (Gemini(), "/v1beta/models/{model}:{method}", "/v1beta/models"),
        ):
            app.router.add_post(chat, self._handler(self._complete, dialect))
            app.router.add_get(models, self._handler(self._list, dialect))
            app.router.add_get(models + "/{model}", self._handler(self._list, dialect))
        for method, path, handler, dialect in self.batches.routes():
            app.router.add_route(method, path, self._handler(handler, dialect))
        self._loop = asyncio.new_event_loop()
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._runner.setup())
        self._run(web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024, ssl_context=self._tls).start())
        self.url = f"{'https' if self._tls else 'http'}://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    def __exit__(self, *_):
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _overhear(self, request, response):
        self.heard.append(f"{request.raw_path} {request.raw_headers}")

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def _handler(self, method, dialect):
        async def handle(request):
            sent = [request.headers.get(name, "") for name in ("authorization", "x-api-key", "x-goog-api-key")]
            key = "".join(sent).removeprefix("Bearer ")
            return await method(request, dialect) if self.keyless or key == KEY else self._error(dialect, "auth", key)

        return handle

    def _error(self, dialect, fault, key=""):
        status, body, headers = fault if isinstance(fault, tuple) else dialect.error(fault, self.retry_after)
        return web.json_response(text=json.dumps(body).replace("{key}", key), status=status, headers=headers)

    async def _list(self, request, dialect):
        name = request.match_info.get("model")
        if name:
            known = self.models is None or name in self.models
            return web.json_response({"id": name}) if known else self._error(dialect, "model")
        if isinstance(dialect, Gemini):
            return web.json_response({"models": [{"name": f"models/{name}"} for name in self.models or ()]})
        return web.json_response({"data": [{"id": name} for name in self.models or ()]})

    async def _complete(self, request, dialect):
        body = self.last_body = await request.json()
        asked = dialect.read(body, request.match_info.get("model"))
        streamed = bool(body.get("stream")) or request.match_info.get("method") == "streamGenerateContent"
        self.requests += 1
        self.arrivals.append(time.monotonic())
        if fault := self.refusal(asked, body, dialect, streamed) or self._fault(asked):
            self.injected[fault[0] if isinstance(fault, tuple) else fault] += 1
            if fault not in BILLED:
                return await self._inject(fault, request, dialect)
        self._in_flight += 1
        self.peak = max(self.peak, self._in_flight)
        try:
            if self.latency:
                await asyncio.sleep(self.latency)
        finally:
            self._in_flight -= 1
        reply = self.answer(asked, body, dialect)
        if streamed and self.streams:
            return await self._stream(request, dialect, dialect.events(reply, body), fault)
        if fault == "late_error":
            return web.json_response({"error": {"message": "The upstream server went away."}}, status=502)
        if fault:
            return await self._inject("hang" if fault == "stall" else "broken", request, dialect)
        return web.json_response(reply)

    async def _stream(self, request, dialect, events, fault):
        if fault:
            events = events[: len(events) // 2]
        if fault == "late_error":
            events.append(f"event: error\ndata: {json.dumps(dialect.error('500', None)[1])}\n\n")
        if not self.trickle and fault != "stall":
            return web.Response(text="".join(events), content_type="text/event-stream")
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        for event in events:
            await response.write(event.encode())
            await asyncio.sleep(self.trickle)
        if fault == "stall":
            await asyncio.Event().wait()
        return response

    def refusal(self, asked, body, dialect, streamed=False):
        if self.models is not None and asked.model not in self.models:
            return "model"
        used = {"temperature": asked.temperature is not None, "schema": asked.schema is not None}
        used |= {"stream": streamed, "stream_only": not streamed}
        used["max_tokens"] = isinstance(dialect, OpenAI) and "max_tokens" in body
        return next((name for name in self.refuses if used[name]), None)

    def _fault(self, asked):
        if self.script:
            return self.script.popleft()
        if self.fail and (fault := self.fail(asked)):
            return fault
        if self.capacity is not None and self._in_flight >= self.capacity:
            return "429"
        return self._random.choice(self.faults) if self._random.random() < self.fault_rate else None

    async def _inject(self, fault, request, dialect):
        if fault == "hang":
            await asyncio.Event().wait()
        if fault == "reset":
            request.transport.abort()
            return web.Response()
        if fault == "broken":
            return web.json_response(text='{"id": "cut short", "choices": [{"mess')
        return self._error(dialect, fault)

    def answer(self, asked, body, dialect):
        """Make a reply, and bill it."""
        answer = self.respond(asked.model, asked.messages, body if isinstance(dialect, OpenAI) else asked.body())
        answer = Answer(answer) if isinstance(answer, str) else answer
        if asked.max_tokens and tokens(answer.reasoning) + tokens(answer.text) > asked.max_tokens:
            reasoning = answer.reasoning[: 4 * asked.max_tokens]
            text = answer.text[: 4 * (asked.max_tokens - tokens(reasoning))]
            answer = replace(answer, text=text, reasoning=reasoning, finish="length")
        prompt = sum(4 + tokens(message.get("content") or "") for message in asked.messages)
        output, thought = tokens(answer.text), tokens(answer.reasoning)
        self.served.append(asked)
        self.input_tokens += prompt
        self.output_tokens += output + thought
        return dialect.reply(asked, answer, prompt, output, thought)


@contextmanager
def closed_port(host="127.0.0.1"):
    """The URL of a port that is ours and refuses connections."""
    with socket.socket() as bound:
        bound.bind((host, 0))
        yield f"http://{host}:{bound.getsockname()[1]}"
