"""`--estimate`: what it reads, and what it prints."""

from typing import Any

from ..formats.config import Setup, item_source
from ..formats.items import read_items
from ..report.text import plain
from ..schemas.calls import Spend
from ..schemas.flows import EVALUATE, EVOLVE, Flow
from ..schemas.items import Item
from ..tasks.evaluation.forecast import add_portfolio
from ..tasks.evolution.forecast import forecast_evolution
from ..tasks.evolution.pilot import latest_pilot
from ..tasks.evolution.roles import require_roles
from ..tasks.forecasting import EXPECTED, HIGH, LOW, SAMPLE, CostEstimate, forecast_evaluation
from ..tasks.games.forecast import forecast_game
from ..tasks.nightly.forecast import forecast_night
from ..tasks.past_calls import Lengths, does_same_work, past_calls, past_lengths
from ..tasks.releases.privacy import without_barred
from ..tasks.runner.reuse import runs_to_carry_on
from ..tasks.scores import shuffled
from ..warehouse.linking import may_exist
from ..warehouse.store import Warehouse
from .printing import cost, dollars, print_table

_AT_THE_CAP = {
    "evaluate": "The run would stop there, with its replies kept and nothing scored.",
    "evolve": "The run would release the seeds that it can finish, and the others would wait.",
    "nightly": "The night would do what it can, and the other seeds would wait.",
    "play": "The rounds that it can finish would be rated.",
}


def estimate_evaluation(
    setup: Setup, warehouse: str, source: str | None, limit: int | None, samples: int, wanted: dict[str, bool]
) -> None:
    store, items = _existing(warehouse), ordered_items(source, setup)[:limit]
    forecast = forecast_evaluation(setup.config, items[:SAMPLE], len(items) * samples, _lengths(store, setup))
    add_portfolio(forecast, items[:SAMPLE], len(items), samples, wanted)
    _print(forecast, "evaluate", _prepaid(forecast, store, EVALUATE, item_source(source, setup), limit))


def estimate_evolution(setup: Setup, warehouse: str, source: str | None, limit: int | None) -> None:
    setup = without_barred(setup)
    require_roles(setup.config)
    store, seeds, source = _existing(warehouse), ordered_items(source, setup)[:limit], item_source(source, setup)
    pilot = latest_pilot(store, setup.config, source) if store else None
    forecast = forecast_evolution(setup.config, seeds[:SAMPLE], len(seeds), _lengths(store, setup), pilot)
    _print(forecast, "evolve", _prepaid(forecast, store, EVOLVE, source, limit))


def estimate_night(setup: Setup, warehouse: str) -> None:
    evolving = without_barred(setup).config
    require_roles(evolving)
    seeds, source = ordered_items(None, setup), item_source(None, setup)
    _print(forecast_night(setup.config, evolving, seeds, source, _existing(warehouse)), "nightly", Spend())


def estimate_game(setup: Setup, warehouse: str, game: str) -> None:
    _print(forecast_game(setup.config, game, _lengths(_existing(warehouse), setup)), "play", Spend())


def ordered_items(source: str | None, setup: Setup) -> list[Item]:
    """In the order in which a run takes them."""
    items = {item.id: item for item in read_items(item_source(source, setup), setup.config.read).items}
    return [items[item_id] for item_id in shuffled(items, setup.config)]


def _existing(warehouse: str) -> Warehouse | None:
    return Warehouse(warehouse) if may_exist(warehouse) else None


def _lengths(store: Warehouse | None, setup: Setup) -> Lengths:
    return past_lengths(store, setup.config) if store else {}


def _prepaid(forecast: CostEstimate, store: Warehouse | None, flow: Flow, source: str, limit: int | None) -> Spend:
    """What a pilot or an unfinished run has bought, if this run would take its replies over."""
    config, paid = forecast.config, CostEstimate(forecast.config, {})
    if store:
        runs = runs_to_carry_on(store, flow.name, config.name, {"source": source, "limit": limit})
        same = [run for run in runs if does_same_work(store.run(run), config, ("evolution", "solver", "random_seed"))]
        for row in past_calls(store, same):
            paid.repeat(row, 1, batched=flow.scores_as_given)
    return paid.spend()


def _print(forecast: CostEstimate, command: str, prepaid: Spend) -> None:
    rows = []
    for model in forecast.models:
        low, expected, high = (forecast.spend(case, model) for case in (LOW, EXPECTED, HIGH))
        priced = [dollars(expected.usd), f"{dollars(low.usd)} to {dollars(high.usd)}" if low != high else ""]
        amounts = (f"{amount:,.0f}" for amount in forecast.amounts(model=model)[:, EXPECTED])
        rows.append([model, *amounts, *(["unknown", ""] if expected.unpriced else priced)])
    print_table(["model", "calls", "tokens in", "tokens out", "cost", "range"], rows)
    low, total, high = (forecast.spend(case) for case in (LOW, EXPECTED, HIGH))
    print(
        f"\nEstimate: {total.calls:,} calls, {total.tokens:,} tokens, {cost(total.usd, total.calls, total.unpriced)}."
    )
    if low != high:
        priced = f", {dollars(low.usd)} to {dollars(high.usd)}" if high.usd else ""
        print(f"Range: {low.tokens:,} to {high.tokens:,} tokens{priced}.")
    if forecast.basis:
        print(forecast.basis)
    if forecast.guessed:
        models = plain(", ".join(sorted(forecast.guessed)))
        print(f"The lengths of replies are guessed for {models}, since the warehouse has no such calls yet.")
    if prepaid.calls:
        paid = f" ({dollars(prepaid.usd)})" if prepaid.usd else ""
        print(f"An earlier run has made {prepaid.calls:,} of these calls{paid}, and they will be replayed free.")
    caps = forecast.config.budget.model_dump(exclude_none=True)
    if "usd" in caps and total.unpriced:
        print("The run would not start: `budget.usd` needs a `price` in the entry of each model whose cost is unknown.")
    if shortfall := _shortfall(caps, total - prepaid):
        print(f"The budget falls short: {shortfall}. {_AT_THE_CAP[command]}")
    elif shortfall := _shortfall(caps, high - prepaid):
        print(f"The budget fits the estimate, but not the top of its range: there {shortfall}.")
    print("Nothing was called.")


def _shortfall(caps: dict[str, Any], needed: Spend) -> str | None:
    shares = {name: cap / getattr(needed, name) for name, cap in caps.items() if getattr(needed, name) > cap}
    if not shares:
        return None
    name = min(shares, key=lambda name: shares[name])
    cap = dollars(caps[name]) if name == "usd" else f"{caps[name]:,}"
    return f"`budget.{name}` ({cap}) covers {int(100 * shares[name])}% of the work"
