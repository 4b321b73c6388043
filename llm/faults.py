"""Naming what went wrong with a request. The name decides whether to wait, retry, give up or park the model."""

import re
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import time
from typing import Literal

import orjson

Kind = Literal[
    "rate", "server", "timeout", "unreachable", "quota", "auth", "unknown_model", "filtered", "cut_off", "rejected"
]
Billed = Literal["no", "maybe", "begun"]
"""Whether the try may be on the bill. `begun` means that the model was at work on it."""

TRANSIENT: tuple[Kind, ...] = ("rate", "server", "timeout", "unreachable")
FATAL: tuple[Kind, ...] = ("quota", "auth", "unknown_model")

_NO_CREDIT = re.compile(
    r"insufficient_quota|insufficient (credits|balance)|credit[_ ]balance(_exhausted| is too low)|billing_hard_limit"
    r"|specified (\w+ )?API usage limits|spend_limit|spending (limit|cap)|budget has been exceeded"
    r"|budget_exceeded|ExceededBudget",
    re.IGNORECASE,
)
# Gemini says "exceeded your current quota" of its per-minute limits too, so only the period tells them apart.
_DAILY = re.compile(r"per[ _-]?day|daily (quota|limit)", re.IGNORECASE)
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key (not valid|expired)|invalid[_ ](x-)?api[_ -]key", re.IGNORECASE)
_NO_MODEL = re.compile(
    r"model_not_found|invalid model|not a valid model|model\W+\S+ not found|model identifier is invalid"
    r"|on-demand throughput isn.t supported",
    re.IGNORECASE,
)
_FILTERED = re.compile(
    r"\b(bio|cyber)_policy|content_filter\b|content[_ ](management |filtering )?policy|(input|prompt) was flagged",
    re.IGNORECASE,
)
_CUT_OFF = re.compile(r"max_tokens or model output limit was reached", re.IGNORECASE)
_TOO_LONG = re.compile(
    r"request too large|context[_ ](length|size|window)|(prompt|input) is too long|input token count", re.IGNORECASE
)
PROXY_PASSWORD = "The proxy wants a password (HTTP 407). Put it in the address in HTTPS_PROXY."
_UNBEGUN = (501, 503, 529)
_RETRY_DELAY = re.compile(r"retryDelay\W+([\d.]+)s")


class Fault(Exception):
    def __init__(
        self, kind: Kind, message: str, *, retry_after: float | None = None, detail: str = "", billed: Billed = "no"
    ) -> None:
        super().__init__(message)
        self.kind: Kind = kind
        self.retry_after = retry_after
        self.detail = detail or message
        """The provider's whole answer. It may hold secrets."""
        self.billed: Billed = billed
        self.usage: object = None
        """The `usage` that came with the failure, if any did."""

    @property
    def is_unexplained(self) -> bool:
        """Whether a server refused the request, and not plainly for its prompt. Another form of it may then pass."""
        return self.kind == "rejected" and str(self).startswith("HTTP") and not _TOO_LONG.search(self.detail)

    @property
    def category(self) -> str:
        """A filter's name for what it stopped."""
        found = _FILTERED.search(self.detail)
        return found[0].lower() if found and "_" in found[0] else "content_filter"


class UnfinishedStream(Fault):
    """A stream ended without saying that the reply was whole. `empty` if not even its start came."""

    def __init__(self, *, empty: bool = False) -> None:
        super().__init__("server", "The stream ended before the reply did.", billed="begun")
        self.empty = empty


def http_fault(status: int, body: str, headers: Mapping[str, str]) -> Fault:
    message = PROXY_PASSWORD if status == 407 else f"HTTP {status}: {_message(body)}"
    # An overloaded server (503, 529) turns a request away at the door. Other errors can come after the work is done.
    billed = "begun" if status in (408, 504, 524) else "maybe" if status >= 500 and status not in _UNBEGUN else "no"
    retry_after = _retry_after(headers, body)
    fault = Fault(_kind(status, body, headers), message, retry_after=retry_after, detail=body, billed=billed)
    with suppress(ValueError, AttributeError):
        fault.usage = orjson.loads(body).get("usage")
    return fault


def _kind(status: int, body: str, headers: Mapping[str, str]) -> Kind:
    if status == 402 and "retry-after" in headers:  # OpenRouter's cap on the cost of the calls in flight.
        return "rate"
    if status == 402 or (status in (400, 403, 422, 429) and _NO_CREDIT.search(body)):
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
    if status == 400 and _CUT_OFF.search(body):
        return "cut_off"
    if status in (401, 403, 407) or (status == 400 and _BAD_KEY.search(body)):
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
