"""Finding out, before anything is paid for, that a model cannot be used."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime

from ..schemas.errors import InputError
from ..schemas.settings.models import Budget
from .faults import PROXY_PASSWORD, Fault
from .model import Model
from .prices import listing_of, rates_of
from .routes import route_of
from .transports.http import UNTRUSTED

_log = logging.getLogger(__name__)
_TRIES = 4
_NOTICE_DAYS = 90


def require_prices(models: Mapping[str, Model], budget: Budget) -> None:
    if budget.usd is not None and (unpriced := [name for name, m in models.items() if rates_of(m.spec) is None]):
        raise InputError(
            f"`budget.usd` cannot hold, because no price is known for {', '.join(unpriced)}.\n"
            "Give `price: {input: …, output: …}` in the model's entry (0 if it is free), or cap only calls or tokens."
        )


def retirement(model: Model) -> str | None:
    """A notice, if the provider is about to shut the model down or has."""
    listing = listing_of(model.spec)
    with suppress(ValueError):
        day = date.fromisoformat(str(model.transport.retires_on or listing.get("deprecation_date"))[:10])
        if (days := (day - datetime.now(UTC).date()).days) <= _NOTICE_DAYS:
            when = f"is retired on {day}, in {days} days" if days > 0 else f"was due to be retired on {day}"
            successor = f" Its successor is {listing['successor_model']}." if "successor_model" in listing else ""
            return f"{model.spec.model} {when}.{successor}"
    return None


async def check_models(models: Mapping[str, Model], budget: Budget) -> None:
    require_prices(models, budget)
    local = {name: model for name, model in models.items() if route_of(model.spec) == "local"}
    remote = [_check(name, model) for name, model in models.items() if name not in local]
    for result in await asyncio.gather(*remote, return_exceptions=True):
        if result is not None:
            raise result
    # Last and one by one: a missing key should not wait behind a download.
    for name, model in local.items():
        await _check(name, model)


async def _check(name: str, model: Model) -> None:
    try:
        await model.transport.start()
        if model.spec.batch is True and not model.transport.batch_api():
            raise InputError(
                "`batch: true` needs an OpenAI or Anthropic model, or a `base_url` with OpenAI's batch API."
            )
        await _probe(model)
    except InputError as error:
        raise InputError(f"Model {name!r}: {model.explain(error)} {retirement(model) or ''}".strip()) from None
    if notice := retirement(model):
        _log.warning("Model %r: %s", name, notice)


async def _probe(model: Model) -> None:
    """Only a definite answer stops a run. An endpoint that is busy or failing is left to the retries."""
    for attempt in range(1, _TRIES + 1):
        try:
            async with asyncio.timeout(min(model.spec.timeout, 15)):
                return await model.transport.probe()
        except TimeoutError:
            return
        except Fault as fault:
            if str(fault) == PROXY_PASSWORD or str(fault).endswith(UNTRUSTED):
                raise InputError(str(fault)) from None
            # A restricted OpenAI key may call models without the scope to list them.
            if fault.kind == "auth" and "api.model.read" not in fault.detail:
                fix = (
                    f"Check {model.spec.api_key_env}" if model.spec.api_key_env else "Name a valid one in `api_key_env`"
                )
                raise InputError(f"the key is missing or was rejected. {fix}. ({fault})") from None
            if fault.kind != "unreachable":
                return
            if attempt == _TRIES:
                raise InputError(f"{fault} Check the address, and that the server is running.") from None
            await asyncio.sleep(0.1 * attempt)
