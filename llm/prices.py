"""What tokens cost, and how many a prompt holds."""

import logging
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import orjson

from ..schemas.calls import Message
from ..schemas.settings.models import ModelSpec, Price
from .routes import route_of
from .text import to_json

_log = logging.getLogger(__name__)
_FREE = Price(input=0, output=0)


def price_of(spec: ModelSpec) -> Price | None:
    """The config's price, or else LiteLLM's for a named model. An unknown price is None, never zero."""
    if spec.price is not None:
        return spec.price
    route = route_of(spec)
    if route == "local":
        return _FREE
    return _listed(spec.model) if route == "litellm" else None


def cost(price: Price | None, input_tokens: int, output_tokens: int) -> float | None:
    return None if price is None else (input_tokens * price.input + output_tokens * price.output) / 1e6


def estimate_tokens(messages: Sequence[Message]) -> int:
    """About four bytes a token, and four tokens of framing a message."""
    parts = (part for message in messages for part in (message.get("content"), message.get("tool_calls")) if part)
    size = sum(len(part.encode(errors="replace") if isinstance(part, str) else to_json(part)) for part in parts)
    return (size + 3) // 4 + 4 * len(messages)


@cache
def _listed(model: str) -> Price | None:
    provider, _, name = model.partition("/")
    entry = _price_map().get(model)
    # The map lists some providers' models by their bare names. Another host of the same model has its own price.
    if entry is None and (bare := _price_map().get(name)) and bare.get("litellm_provider", "").startswith(provider):
        entry = bare
    rates = [(entry or {}).get(f"{side}_cost_per_token") for side in ("input", "output")]
    # The map also writes zero for prices that it does not know.
    if rates[0] is None or rates[1] is None or not any(rates):
        _log.warning("No price is known for %s, so its cost is left empty. Give `price` in its entry.", model)
        return None
    return Price(input=round(rates[0] * 1e6, 9), output=round(rates[1] * 1e6, 9))


@cache
def _price_map() -> dict[str, dict[str, Any]]:
    """Read as a file, because importing LiteLLM takes seconds."""
    package = find_spec("litellm")
    assert package and package.origin
    return orjson.loads(Path(package.origin).with_name("model_prices_and_context_window_backup.json").read_bytes())
