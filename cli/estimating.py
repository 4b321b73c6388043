"""What `--estimate` reads."""

from pathlib import Path

from ..formats.config import Setup, item_source
from ..formats.items import read_items
from ..schemas.items import Item
from ..tasks.evaluation import shuffled
from ..tasks.forecasting import Lengths, past_lengths
from ..warehouse.layout import FORMAT_FILE
from ..warehouse.store import Warehouse

_SAMPLE = 200


def sample_items(source: str | None, setup: Setup, limit: int | None) -> tuple[list[Item], int]:
    """Some of the items that a run would take, and how many it would take."""
    items = {item.id: item for item in read_items(item_source(source, setup), setup.config.read).items}
    taken = shuffled(items, setup.config)[:limit]
    return [items[item_id] for item_id in taken[:_SAMPLE]], len(taken)


def known_lengths(warehouse: str) -> Lengths:
    return past_lengths(Warehouse(warehouse)) if (Path(warehouse) / FORMAT_FILE).exists() else {}
