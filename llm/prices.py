"""What tokens cost, how many a prompt holds, and what else LiteLLM's list says of a model."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import orjson

from ..schemas.calls import Message
from ..schemas.settings.models import ModelSpec
from .routes import route_of
from .text import to_json

_log = logging.getLogger(__name__)
BATCH = "batches"
"""The tier of a provider's batch API, as the list names it."""
_RATES = ("input_cost_per_token", "output_cost_per_token", "cache_read_input_token_cost")
_RATES += ("cache_creation_input_token_cost",)
_LONG = re.compile(r"input_cost_per_token_above_(\d+)k_tokens")


@dataclass(frozen=True, slots=True)
class Rates:
    """Dollars for a million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float

    def cost(self, input_tokens: float, output_tokens: float, cache_read: int = 0, cache_write: int = 0) -> float:
        plain = max(0, input_tokens - cache_read - cache_write)
        cached = cache_read * self.cache_read + cache_write * self.cache_write
        return (plain * self.input + cached + output_tokens * self.output) / 1e6


def rates_of(spec: ModelSpec, tier: str | None = None, input_tokens: int = 0) -> Rates | None:
    """The config's price, or else LiteLLM's for a named model. An unknown price is None, never zero.

    `tier` is by default the `service_tier` that the entry asks for.
    """
    if price := spec.price:
        part = 0.5 if tier == BATCH else 1.0
        return Rates(part * price.input, part * price.output, part * price.input, part * price.input)
    route = route_of(spec)
    if route != "litellm":
        return Rates(0, 0, 0, 0) if route in ("local", "mock") else None
    name = _name_of(spec)
    long = next((size for size in _long_sizes(name) if input_tokens > 1000 * size), None)
    return _listed_rates(name, str(tier or spec.params.get("service_tier")), long)


def listing_of(spec: ModelSpec) -> dict[str, Any]:
    """What the list says of a named model; nothing for one behind a plain `base_url`."""
    return _listing(_name_of(spec)) if route_of(spec) == "litellm" else {}


def estimate_tokens(messages: Sequence[Message]) -> int:
    """About four bytes a token, and four tokens of framing a message."""
    parts = (part for message in messages for part in (message.get("content"), message.get("tool_calls")) if part)
    size = sum(len(part.encode(errors="replace") if isinstance(part, str) else to_json(part)) for part in parts)
    return (size + 3) // 4 + 4 * len(messages)


def _name_of(spec: ModelSpec) -> str:
    """An Azure deployment has a name of the user's, so `base_model` says what it runs."""
    return str(spec.params.get("base_model") or spec.model).replace("/responses/", "/")


@cache
def _listing(model: str) -> dict[str, Any]:
    provider, _, name = model.partition("/")
    entry = _price_map().get(model)
    # The map lists some providers' models by their bare names. Another host of the same model has its own price.
    if entry is None and (bare := _price_map().get(name)) and bare.get("litellm_provider", "").startswith(provider):
        entry = bare
    return entry or {}


@cache
def _long_sizes(model: str) -> list[int]:
    """The lengths of prompt, in thousands of tokens, past which the rates rise. Longest first."""
    return sorted((int(found[1]) for name in _listing(model) if (found := _LONG.fullmatch(name))), reverse=True)


@cache
def _is_priced(model: str) -> bool:
    rates = [_listing(model).get(name) for name in _RATES[:2]]
    if None in rates or not any(rates):  # The map also writes zero for prices that it does not know.
        _log.warning("No price is known for %s, so its cost is left empty. Give `price` in its entry.", model)
        return False
    return True


@cache
def _listed_rates(model: str, tier: str, long: int | None) -> Rates | None:
    if not _is_priced(model):
        return None
    entry, above = _listing(model), f"_above_{long}k_tokens" if long else ""
    found: list[float] = []
    for rate in _RATES:
        listed = (entry.get(name) for name in (f"{rate}{above}_{tier}", f"{rate}{above}", f"{rate}_{tier}", rate))
        found.append(next((round(value * 1e6, 9) for value in listed if value is not None), found[0] if found else 0))
    return Rates(*found)


@cache
def _price_map() -> dict[str, dict[str, Any]]:
    """Read as a file, because importing LiteLLM takes seconds."""
    package = find_spec("litellm")
    assert package and package.origin
    return orjson.loads(Path(package.origin).with_name("model_prices_and_context_window_backup.json").read_bytes())
