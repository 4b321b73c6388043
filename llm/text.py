"""Making text safe to store."""

import json
import re
from typing import Any

import orjson


def storable(text: str) -> str:
    """The text with U+FFFD for each half of a surrogate pair that stands alone, which UTF-8 cannot hold."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def to_json(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except TypeError:
        return storable(json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)).encode()


_SECRET = re.compile(
    r"(?<=://)[^/\s]+(?=@)|(?<=Bearer )[\w.~+/=-]{8,}|(?<=key=)[^&\s'\"]+|(?<=token=)[^&\s'\"]+"
    r"|\bsk-[\w*-]{8,}|\bAIza[\w-]{8,}",
    re.IGNORECASE,
)


def scrubbed(message: str, secrets: list[str]) -> str:
    """An error as one short line, without the given secrets or anything shaped like a key."""
    for secret in sorted(secrets, key=len, reverse=True):
        # A placeholder such as `x` is hidden as a word only, or it would shred the message.
        pattern = re.escape(secret) if len(secret) >= 8 else rf"(?<!\w){re.escape(secret)}(?!\w)"
        message = re.sub(pattern, "***", message)
    return storable(" ".join(_SECRET.sub("***", message[:4000]).split())[:400])
