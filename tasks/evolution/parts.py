"""Which seeds may be parts of a chain or combination, and which are joined with which."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from random import Random

from ...schemas.items import Item
from ...schemas.kinds import KINDS, kind_of
from ...schemas.tables.items import ItemRow, ResponseRow
from ..operators.joins import Join
from ..runner.stage import Context
from ..scores import PURPOSE, SEED, shuffled
from .seeds import decisions


def known_seeds(context: Context) -> set[str]:
    """The seeds whose key the pool reached blind. The faults of parts add up, so no other seed may be one.

    Among a few options one right answer may be luck, so there most of the pool must agree.
    """
    if (known_seeds, context.batch) not in context.run.memo:
        seeds = context.arrow(ItemRow, ["id", "kind"], item_set=["seeds"]).to_pydict()
        kinds, marks = dict(zip(seeds["id"], seeds["kind"], strict=True)), defaultdict(list)
        where = {"purpose": [PURPOSE, SEED], "correct": [True, False], "item_id": kinds}
        for row in context.arrow(ResponseRow, ["item_id", "model", "correct"], **where).to_pylist():
            if row["model"] in context.config.pool:
                marks[row["item_id"]].append(row["correct"])
        context.run.memo[known_seeds, context.batch] = {
            seed_id
            for seed_id, own in marks.items()
            if sum(own) > (0 if KINDS[kinds[seed_id]].is_number else len(own) / 2)
        }
    return context.run.memo[known_seeds, context.batch]


class Partners:
    """Seeds are joined with their neighbours in the run's order, within blocks of 2, 4, 8 and so on.

    Items that share a seed count as one piece of evidence. Parts drawn from anywhere would tie all into one.
    """

    def __init__(self, context: Context) -> None:
        self._context = context

    @cached_property
    def _groups(self) -> dict[tuple[bool, str | None], list[Item]]:
        """Only seeds with the same passage can be joined."""
        seeds = {row.id: row.item for row in self._context.read(ItemRow, item_set=["seeds"])}
        groups = defaultdict(list)
        for seed_id in shuffled(seeds, self._context.config):
            groups[_group(seeds[seed_id])].append(seeds[seed_id])
        return groups

    @cached_property
    def _places(self) -> dict[str, int]:
        return {seed.id: place for group in self._groups.values() for place, seed in enumerate(group)}

    def of(self, seed: Item, join: Join, count: int) -> list[Item]:
        """The other usable seeds of the smallest block that has `count` of them, or else all that there are."""
        group, known, size = self._groups[_group(seed)], known_seeds(self._context), 2
        while True:
            start = self._places[seed.id] // size * size
            others = (other for other in group[start : start + size] if other.id != seed.id and other.id in known)
            usable = [other for other in others if join.accepts(other) and not decisions(self._context).broken(other)]
            if len(usable) >= count or size >= len(group):
                return usable
            size *= 2


def _group(seed: Item) -> tuple[bool, str | None]:
    return kind_of(seed).is_number, seed.context


def draw_parts(seed: Item, others: Sequence[Item], level: int, join: Join, rng: Random) -> list[Item] | None:
    """`level` parts that end in the seed, or None if there are too few."""
    if not others or (len(others) < level - 1 and not join.repeats):
        return None
    ring = [seed, *rng.sample(others, min(len(others), level - 1))]
    return [ring[place % len(ring)] for place in range(level)][::-1]


def clusters_of(links: Iterable[Sequence[str]]) -> list[str]:
    """A label for each list of names. Lists that share a name, directly or through others, get the same."""
    links, leader = list(links), {}

    def find(name: str) -> str:
        while (above := leader.setdefault(name, name)) != name:
            leader[name], name = leader[above], above
        return name

    for first, *rest in links:
        for name in rest:
            leader[find(name)] = find(first)
    return [find(names[0]) for names in links]
