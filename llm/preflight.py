"""Finding out, before anything is paid for, that a model cannot be used."""

import asyncio
from collections.abc import Mapping

from ..schemas.errors import InputError
from ..schemas.settings.models import Budget
from .faults import Fault
from .model import Model
from .routes import route_of

_TRIES = 4


def require_prices(models: Mapping[str, Model], budget: Budget) -> None:
    if budget.usd is not None and budget.calls is None and budget.tokens is None:
        unpriced = [name for name, model in models.items() if model.price is None]
        if unpriced:
            raise InputError(
                f"`budget.usd` cannot hold, because no price is known for {', '.join(unpriced)}.\n"
                "Give `price: {input: …, output: …}` in the model's entry, or add `budget.calls` or `budget.tokens`."
            )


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
        await _probe(model)
    except InputError as error:
        raise InputError(f"Model {name!r}: {model.explain(error)}") from None


async def _probe(model: Model) -> None:
    """Only a definite answer stops a run. An endpoint that is busy or failing is left to the retries."""
    for attempt in range(1, _TRIES + 1):
        try:
            async with asyncio.timeout(min(model.spec.timeout, 15)):
                return await model.transport.probe()
        except TimeoutError:
            return
        except Fault as fault:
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
