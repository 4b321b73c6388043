"""How the climbs went: the operators and tactics released, the seeds mastered, and the kinds of miss."""

from collections import Counter
from collections.abc import Iterator
from textwrap import shorten

from ...report.document import Bar, Bars, Block, Folded, Note, Section, Table
from ...schemas.tables.evolution import ClimbRow, OutcomeRow
from ...schemas.tables.items import ResponseRow
from ...schemas.tables.releases import ReleasedItemRow
from ...schemas.tables.runs import CheckRow
from ...scoring.sandbox import sandbox_fault
from ..evolution.lookups import grouped
from ..evolution.probes import miss_of
from ..operators import FAMILY
from ..scores import PURPOSE
from .part import Part
from .source import Source
from .words import clipped, counted, joined, label_of, percent

_MOST_CLIMBS, _MOST_TACTICS = 200, 12
_BRIEF_CLIMBS, _BRIEF_TACTICS = 20, 5
UNEVOLVED = {
    "no_valid_candidate": "with no valid candidate",
    "no_harder": "with nothing harder than the item in use",
    "duplicate": "that came to another seed's item",
    "held_back": "held back as broken",
    "waiting": "waiting for budget",
    "not_tried": "not tried, since nothing got harder",
}


def part(source: Source) -> Part:
    """Private seeds are counted, but not named."""
    if not (steps := grouped(source.read(ClimbRow), "seed_id")):
        return Part()
    new = [row for row in source.released if row.first_version == row.version]
    items, named = grouped(new, "seed_id"), [seed for seed in steps if seed not in source.withheld]
    blocks = list[Block]()
    if operators := Counter(row.operator for row in source.released):
        bars = [Bar(label_of(name), count) for name, count in operators.most_common()]
        blocks.append(Bars("Released items by operator", bars, operators.total()))
    blocks += _notes(source, new, named)

    rows = [[seed, " → ".join(row.summary for row in steps[seed]), _ending(items[seed])] for seed in named]
    lines = [Note(f"{rounds} ⇒ {ending}", seed) for seed, rounds, ending in rows[:_BRIEF_CLIMBS]]
    lines += [Note(f"… and {len(rows) - len(lines):,} more; the `climbs` table has them all.")] * (
        len(rows) > len(lines)
    )
    brief = [Folded("Climbs", lines), *blocks] if lines else [*blocks]

    used = Counter(row.evidence["tactic"] for row in new if row.evidence.get("tactic") and row.seed_id in named)
    if tactics := used.most_common(_MOST_TACTICS):
        cells = [[clipped(tactic, 300), f"{count:,}"] for tactic, count in tactics]
        blocks.append(Table("The generator's tactics in the new items", ["Tactic", "Items"], cells, numeric=[1]))
        text = "; ".join(f"{shorten(tactic, 100)} ({count:,})" for tactic, count in tactics[:_BRIEF_TACTICS])
        brief.append(Note(text, "Tactics"))
    if shown := rows[:_MOST_CLIMBS]:
        caption = "The `climbs` table has them all." if len(rows) > len(shown) else ""
        table = Table("Each climb", ["Seed", "Rounds", "Result"], shown, caption)
        blocks.append(table if len(shown) <= _MOST_TACTICS else Folded(counted(len(shown), "climb"), [table]))
    lead = f"Each seed climbs until the pool's best model gets at most {percent(source.config.evolution.target)} right."
    lead = "Each seed has a fixed number of rounds." if source.config.evolution.published_method else lead
    return Part([Section("The climbs", lead, blocks)], cautions=[*filter(None, [saturation(source)])], brief=brief)


def _notes(source: Source, new: list[ReleasedItemRow], named: list[str]) -> Iterator[Note]:
    items = grouped(new, "seed_id").items()
    if mastered := {seed for seed, own in items if all(row.evidence.get("result") == "mastered" for row in own)}:
        names = joined([seed for seed in named if seed in mastered], 8)
        text = f"The best model solved all that could be made of {counted(len(mastered), 'seed')}"
        yield Note(f"{text}: {names}." if names else f"{text}.", "Mastered")
    replies = source.read(ResponseRow, item_id=[row.id for row in new], purpose=[PURPOSE])
    if misses := Counter(miss for row in replies if (miss := miss_of(row))):
        kinds = ", ".join(counted(count, kind) for kind, count in misses.most_common())
        yield Note(f"{kinds}. A cut-off never counts as a wrong answer.", "Misses on the new items")


def _ending(items: list[ReleasedItemRow]) -> str:
    endings = (
        f"{row.operator}{f' level {row.level}' * bool(row.level)}, {row.evidence.get('result') or 'chosen'}"
        for row in items
    )
    return "; ".join(dict.fromkeys(endings)) or "no item"


def saturation(source: Source) -> Note | None:
    """If the best model still solves nearly everything: how much, and what to change."""
    failed = source.read(CheckRow, name=["saturated"], passed=[False])
    if not failed:
        return None
    settings = source.config.evolution
    text = f"The pool's best model solves {percent(failed[0].observed)} of the release."
    if untried := len(source.read(OutcomeRow, outcome=["not_tried"])):
        text += f" The run stopped early, and spent nothing on the other {counted(untried, 'seed')}."
    changes = ["name a stronger model as roles.generator", "tell it in evolution.guidance what your models get wrong"]
    if settings.published_method:
        changes.insert(0, "remove evolution.preset, so that seeds climb")
    elif FAMILY not in settings.operators:
        changes.insert(0, "add `family` to evolution.operators")
    elif sandbox_fault():
        changes.insert(0, "run on a machine that has a sandbox, so that families can be written")
    return Note(f"{text} To get harder items, {', '.join(changes)}, or start from harder seeds.", "Saturated")
