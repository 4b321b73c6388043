"""How OpenAI, Anthropic and Gemini each write requests, replies and errors."""

import json
from dataclasses import dataclass, field
from typing import ClassVar


@dataclass
class Answer:
    """What a model says. `respond` may return one in place of a string."""

    text: str = ""
    finish: str = "stop"
    """stop, length, or filtered for a reply that the provider's filter stopped."""
    reasoning: str = ""
    tool: tuple[str, dict] | None = None
    """A tool's name and arguments."""


@dataclass
class Asked:
    """A request in any dialect, read into OpenAI's terms."""

    model: str
    messages: list[dict]
    max_tokens: int | None
    temperature: float | None
    seed: int | None
    schema: dict | None
    tools: list[str] = field(default_factory=list)

    def body(self):
        body = {"model": self.model, "messages": self.messages, "max_tokens": self.max_tokens}
        body |= {"temperature": self.temperature, "seed": self.seed}
        if self.schema:
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": self.schema}}
        return {name: value for name, value in body.items() if value is not None}


def _pieces(text):
    """A text as a stream would send it, in two parts."""
    return [piece for piece in (text[: len(text) // 2], text[len(text) // 2 :]) if piece]


def _event(data, name=None):
    return (f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n"


def _text(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content or ())


class OpenAI:
    ERRORS: ClassVar = {
        "429": (429, "requests", "rate_limit_exceeded", "Rate limit reached on requests per min (RPM)."),
        "500": (500, "server_error", None, "The server had an error while processing your request."),
        "quota": (429, "insufficient_quota", "insufficient_quota", "You exceeded your current quota."),
        "auth": (401, "invalid_request_error", "invalid_api_key", "Incorrect API key provided: {key}."),
        "model": (404, "invalid_request_error", "model_not_found", "The model does not exist."),
        "too_long": (400, "invalid_request_error", "context_length_exceeded", "The maximum context length is 8192."),
        "room": (400, "invalid_request_error", "invalid_value", "max_tokens is too large."),
        "temperature": (
            400,
            "invalid_request_error",
            "unsupported_value",
            "Unsupported value: 'temperature' does not support 0 with this model.",
        ),
        "max_tokens": (
            400,
            "invalid_request_error",
            "unsupported_parameter",
            "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens'.",
        ),
        "schema": (400, "invalid_request_error", None, "'response_format' of type 'json_schema' is not supported."),
        "filter": (
            400,
            "invalid_request_error",
            "bio_policy",
            "This content was flagged for possible biological risk.",
        ),
        "stream": (400, "invalid_request_error", "unsupported_value", "You must be verified to stream this model."),
        "stream_only": (400, "invalid_request_error", None, "This model can only be called with stream set to true."),
    }

    def read(self, body, _model):
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        room = body.get("max_tokens") or body.get("max_completion_tokens")
        tools = [tool["function"]["name"] for tool in body.get("tools", ())]
        return Asked(body["model"], body["messages"], room, body.get("temperature"), body.get("seed"), schema, tools)

    def reply(self, asked, answer, prompt, output, thought):
        message = {"role": "assistant", "content": answer.text or None, "refusal": None}
        finish = {"filtered": "content_filter"}.get(answer.finish, answer.finish)
        if answer.reasoning:
            message["reasoning_content"] = answer.reasoning
        if answer.tool:
            function = {"name": answer.tool[0], "arguments": json.dumps(answer.tool[1])}
            signed = {"extra_content": {"google": {"thought_signature": "c2ln"}}} if answer.reasoning else {}
            message["tool_calls"] = [{"id": "call_1", "type": "function", "function": function, **signed}]
            finish = "tool_calls" if finish == "stop" else finish
        usage = {"prompt_tokens": prompt, "completion_tokens": output + thought}
        usage |= {"total_tokens": prompt + output + thought, "completion_tokens_details": {"reasoning_tokens": thought}}
        choice = {"index": 0, "message": message, "finish_reason": finish}
        head = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": asked.model}
        return {**head, "choices": [choice], "usage": usage}

    def events(self, reply, body):
        [choice], message = reply["choices"], reply["choices"][0]["message"]
        head = {"id": reply["id"], "object": "chat.completion.chunk", "created": 1, "model": reply["model"]}
        deltas = [{"role": "assistant"}]
        deltas += [
            {name: part} for name in ("reasoning_content", "content") for part in _pieces(message.get(name) or "")
        ]
        for call in message.get("tool_calls", ()):
            deltas.append({"tool_calls": [{**call, "index": 0, "function": {**call["function"], "arguments": ""}}]})
            parts = _pieces(call["function"]["arguments"])
            deltas += [{"tool_calls": [{"index": 0, "function": {"arguments": part}}]} for part in parts]
        chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
        chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]})
        if body.get("stream_options", {}).get("include_usage"):
            chunks.append({"choices": [], "usage": reply["usage"]})
        return [*(_event(head | chunk) for chunk in chunks), "data: [DONE]\n\n"]

    def error(self, fault, retry_after):
        status, kind, code, message = self.ERRORS[fault]
        headers = {"retry-after-ms": str(retry_after * 1000)} if fault == "429" and retry_after is not None else {}
        return status, {"error": {"message": message, "type": kind, "param": None, "code": code}}, headers


class Anthropic:
    ERRORS: ClassVar = {
        "429": (429, "rate_limit_error", "This request would exceed the rate limit of 50 requests per minute."),
        "500": (529, "overloaded_error", "Overloaded"),
        "quota": (400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
        "auth": (401, "authentication_error", "invalid x-api-key"),
        "model": (404, "not_found_error", "model: unknown"),
        "too_long": (400, "invalid_request_error", "prompt is too long: 250000 tokens > 200000 maximum"),
        "room": (400, "invalid_request_error", "max_tokens: 99999 > 8192, the maximum allowed number of tokens"),
        "temperature": (400, "invalid_request_error", "`temperature` is deprecated for this model."),
        "schema": (400, "invalid_request_error", "This model does not support output_format."),
        "filter": (400, "invalid_request_error", "Output blocked by content filtering policy"),
        "stream": (400, "invalid_request_error", "stream: not supported for this model."),
        "stream_only": (400, "invalid_request_error", "Streaming is required for this model."),
    }

    def read(self, body, _model):
        messages = [{"role": "system", "content": _text(body["system"])}] if body.get("system") else []
        messages += [{"role": turn["role"], "content": _text(turn["content"])} for turn in body["messages"]]
        schema = (body.get("output_format") or body.get("output_config", {}).get("format") or {}).get("schema")
        tools = {tool["name"]: tool["input_schema"] for tool in body.get("tools", ())}
        # LiteLLM asks a model without structured output for a call to this tool.
        schema = schema or tools.get("json_tool_call")
        return Asked(body["model"], messages, body["max_tokens"], body.get("temperature"), None, schema, list(tools))

    def reply(self, asked, answer, prompt, output, thought):
        content = [{"type": "thinking", "thinking": answer.reasoning, "signature": "c2ln"}] if answer.reasoning else []
        stop = {"stop": "end_turn", "length": "max_tokens", "filtered": "refusal"}[answer.finish]
        tool = answer.tool
        if "json_tool_call" in asked.tools:
            tool = "json_tool_call", json.loads(answer.text) if answer.finish == "stop" else {}
        elif answer.text:
            content.append({"type": "text", "text": answer.text})
        if tool:
            content.append({"type": "tool_use", "id": "toolu_1", "name": tool[0], "input": tool[1]})
            stop = "tool_use" if answer.finish == "stop" else stop
        head = {"id": "msg_1", "type": "message", "role": "assistant", "model": asked.model}
        usage = {"input_tokens": prompt, "output_tokens": output + thought}
        details = {"type": "refusal", "category": "bio", "explanation": None} if stop == "refusal" else None
        ending = {"stop_reason": stop, "stop_sequence": None, "stop_details": details}
        return {**head, "content": content, **ending, "usage": usage}

    def events(self, reply, body):
        ending = {name: value for name, value in reply.items() if name.startswith("stop_")}
        start = reply | dict.fromkeys(ending) | {"content": [], "usage": reply["usage"] | {"output_tokens": 1}}
        events = [{"type": "message_start", "message": start}, {"type": "ping"}]
        for index, block in enumerate(reply["content"]):
            if (kind := block["type"]) == "tool_use":
                empty = block | {"input": {}}
                deltas = [{"type": "input_json_delta", "partial_json": p} for p in _pieces(json.dumps(block["input"]))]
            else:
                empty = {"type": kind, kind: ""}
                deltas = [{"type": f"{kind}_delta", kind: piece} for piece in _pieces(block[kind])]
                deltas += [{"type": "signature_delta", "signature": block["signature"]}] if kind == "thinking" else []
            events.append({"type": "content_block_start", "index": index, "content_block": empty})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        usage = {"output_tokens": reply["usage"]["output_tokens"]}
        events += [{"type": "message_delta", "delta": ending, "usage": usage}, {"type": "message_stop"}]
        return [_event(event, event["type"]) for event in events]

    def error(self, fault, retry_after):
        status, kind, message = self.ERRORS[fault]
        headers = {"retry-after": str(retry_after)} if fault == "429" and retry_after is not None else {}
        return status, {"type": "error", "error": {"type": kind, "message": message}}, headers


class Gemini:
    ERRORS: ClassVar = {
        "429": (429, "RESOURCE_EXHAUSTED", "You exceeded your current quota, please check your plan and billing."),
        "500": (503, "UNAVAILABLE", "The model is overloaded. Please try again later."),
        "quota": (429, "RESOURCE_EXHAUSTED", "You exceeded your current quota, please check your plan and billing."),
        "auth": (400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
        "model": (404, "NOT_FOUND", "The model is not found for API version v1beta."),
        "too_long": (400, "INVALID_ARGUMENT", "The input token count exceeds the maximum number of tokens allowed."),
        "room": (400, "INVALID_ARGUMENT", "The maxOutputTokens value is outside the supported range."),
        "temperature": (400, "INVALID_ARGUMENT", "temperature is not supported by this model."),
        "schema": (400, "INVALID_ARGUMENT", "JSON mode is not enabled for this model"),
        "stream": (400, "INVALID_ARGUMENT", "Streaming is not supported by this model."),
        "stream_only": (400, "INVALID_ARGUMENT", "This model only supports streaming."),
    }

    def read(self, body, model):
        # The API takes its fields in snake case and in camel case.
        body, config = _folded(body), _folded(_folded(body).get("generationconfig", {}))
        turns = [{**body["systeminstruction"], "role": "system"}] if "systeminstruction" in body else []
        roles = {"model": "assistant", None: "user"}
        messages = [
            {"role": roles.get(turn.get("role"), turn.get("role")), "content": _text(turn["parts"])}
            for turn in turns + body["contents"]
        ]
        schema = config.get("responsejsonschema") or config.get("responseschema")
        tools = [f["name"] for tool in body.get("tools", ()) for f in _folded(tool)["functiondeclarations"]]
        settings = (config.get(name) for name in ("maxoutputtokens", "temperature", "seed"))
        return Asked(model, messages, *settings, schema, tools)

    def reply(self, asked, answer, prompt, output, thought):
        parts = [{"text": answer.reasoning, "thought": True}] if answer.reasoning else []
        parts += [{"text": answer.text}] if answer.text else []
        if answer.tool:
            signed = {"thoughtSignature": "c2ln"} if answer.reasoning else {}
            parts.append({"functionCall": {"name": answer.tool[0], "args": answer.tool[1]}, **signed})
        finish = {"stop": "STOP", "length": "MAX_TOKENS", "filtered": "RECITATION"}[answer.finish]
        candidate = {"content": {"role": "model", **({"parts": parts} if parts else {})}, "finishReason": finish}
        usage = {"promptTokenCount": prompt, "candidatesTokenCount": output, "thoughtsTokenCount": thought}
        usage["totalTokenCount"] = prompt + output + thought
        return {"candidates": [{**candidate, "index": 0}], "usageMetadata": usage, "modelVersion": asked.model}

    def events(self, reply, body):
        [candidate] = reply["candidates"]
        parts = [
            part | {"text": piece} if piece else part
            for part in candidate["content"].get("parts", ())
            for piece in _pieces(part.get("text", "")) or [None]
        ]
        chunks = [{"candidates": [{"content": {"role": "model", "parts": [part]}, "index": 0}]} for part in parts]
        last = candidate | {"content": {"role": "model", "parts": [{"text": ""}]}}
        return [_event(chunk) for chunk in (*chunks, reply | {"candidates": [last]})]

    def error(self, fault, retry_after):
        status, name, message = self.ERRORS[fault]
        details = []
        if status == 429:
            quota = f"GenerateRequestsPer{'Day' if fault == 'quota' else 'Minute'}PerProjectPerModel"
            details.append({"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota}]})
            if retry_after is not None:
                details.append({"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{retry_after}s"})
        return status, {"error": {"code": status, "message": message, "status": name, "details": details}}, {}


def _folded(fields):
    return {name.replace("_", "").lower(): value for name, value in fields.items()}
