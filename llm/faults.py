"""Naming what went wrong with a request. The name decides whether to wait, retry, give up or park the model."""

import re
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import time
from typing import Literal

import orjson

Kind = Literal["rate", "server", "timeout", "unreachable", "quota", "auth", "unknown_model", "filtered", "rejected"]

TRANSIENT: tuple[Kind, ...] = ("rate", "server", "timeout", "unreachable")
FATAL: tuple[Kind, ...] = ("quota", "auth", "unknown_model")

_NO_CREDIT = re.compile(
    r"insufficient_quota|insufficient (credits|balance)|credit[_ ]balance(_exhausted| is too low)|billing_hard_limit"
    r"|specified (\w+ )?API usage limits|spend_limit|spending (limit|cap)|budget has been exceeded",
    re.IGNORECASE,
)
# Gemini says "exceeded your current quota" of its per-minute limits too, so only the period tells them apart.
_DAILY = re.compile(r"per[ _-]?day|daily (quota|limit)", re.IGNORECASE)
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key (not valid|expired)|invalid[_ ](x-)?api[_ -]key", re.IGNORECASE)
_NO_MODEL = re.compile(r"model_not_found|invalid model|not a valid model|model\W+\S+ not found", re.IGNORECASE)
_FILTERED = re.compile(
    r"content_filter|content[_ ](management )?policy|invalid_prompt|input was flagged", re.IGNORECASE
)
_TOO_LONG = re.compile(r"request too large|context[_ ](length|size|window)|prompt is too long", re.IGNORECASE)
_RETRY_DELAY = re.compile(r"retryDelay\W+([\d.]+)s")


class Fault(Exception):
    def __init__(self, kind: Kind, message: str, *, retry_after: float | None = None, detail: str = "") -> None:
        super().__init__(message)
        self.kind: Kind = kind
        self.retry_after = retry_after
        self.detail = detail or message
        """The provider's whole answer. It may hold secrets."""


def http_fault(status: int, body: str, headers: Mapping[str, str]) -> Fault:
    message = f"HTTP {status}: {_message(body)}"
    return Fault(_kind(status, body, headers), message, retry_after=_retry_after(headers, body), detail=body)


def _kind(status: int, body: str, headers: Mapping[str, str]) -> Kind:
    if status == 402 or (status in (400, 403, 429) and _NO_CREDIT.search(body)):
        return "quota"
    # A day's limit that is a rolling window says how long to wait, and the length of that wait decides.
    if status == 429 and _DAILY.search(body) and "retry-after" not in headers:
        return "quota"
    if _TOO_LONG.search(body):
        return "rejected"
    if status == 429:
        return "rate"
    if status in (400, 403) and _FILTERED.search(body):
        return "filtered"
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(body)):
        return "auth"
    if status == 404 or (status == 400 and _NO_MODEL.search(body)):
        return "unknown_model"
    return "server" if status in (408, 409, 425) or (status >= 500 and status != 501) else "rejected"


def _message(body: str) -> str:
    with suppress(ValueError, LookupError, TypeError):
        error = orjson.loads(body[body.index("{") : body.rindex("}") + 1])
        error = error.get("error") or error
        return error if isinstance(error, str) else str(error["message"])
    return body


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    """Seconds, from OpenAI's header in milliseconds, the standard one (a number or a date), or Gemini's body."""
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time())
    return float(delay[1]) if (delay := _RETRY_DELAY.search(body)) else None
