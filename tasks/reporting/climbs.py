"""How the climbs went: the operators and tactics released, the seeds mastered, and the kinds of miss."""

from collections import Counter
from dataclasses import dataclass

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
UNEVOLVED = {
    "no_valid_candidate": "with no valid candidate",
    "no_harder": "with nothing harder than the item in use",
    "duplicate": "that came to another seed's item",
    "held_back": "held back as broken",
    "waiting": "waiting for budget",
    "not_tried": "not tried, since nothing got harder",
}


@dataclass(frozen=True)
class Climbs:
    """What the report and the terminal say of a run's climbs. Private seeds are counted, but not named."""

    rows: list[list[str]]
    """For each seed: its id, its climb and how that ended."""
    operators: Counter[str]
    tactics: Counter[str]
    mastered: list[str]
    mastered_count: int
    misses: Counter[str]

    @property
    def notes(self) -> list[Note]:
        notes = []
        if self.mastered_count:
            names = f": {joined(self.mastered, 8)}" if self.mastered else ""
            text = f"The best model solved all that could be made of {counted(self.mastered_count, 'seed')}{names}."
            notes.append(Note(text, "Mastered"))
        if self.misses:
            kinds = ", ".join(counted(count, kind) for kind, count in self.misses.most_common())
            notes.append(Note(f"{kinds}. A cut-off never counts as a wrong answer.", "Misses on the new items"))
        return notes


def climbs_in(source: Source) -> Climbs:
    steps = grouped(source.read(ClimbRow), "seed_id")
    new = [row for row in source.released if row.first_version == row.version]
    items, named = grouped(new, "seed_id"), [seed for seed in steps if seed not in source.withheld]
    mastered = {seed for seed, own in items.items() if all(row.evidence.get("result") == "mastered" for row in own)}
    replies = source.read(ResponseRow, item_id=[row.id for row in new], purpose=[PURPOSE])
    return Climbs(
        rows=[[seed, " → ".join(row.summary for row in steps[seed]), _ending(items[seed])] for seed in named],
        operators=Counter(row.operator for row in source.released),
        tactics=Counter(row.evidence["tactic"] for row in new if row.evidence.get("tactic") and row.seed_id in named),
        mastered=[seed for seed in named if seed in mastered],
        mastered_count=len(mastered),
        misses=Counter(miss for row in replies if (miss := miss_of(row))),
    )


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


def part(source: Source) -> Part:
    if not source.has(ClimbRow):
        return Part()
    climbs, blocks = climbs_in(source), list[Block]()
    if total := climbs.operators.total():
        bars = [Bar(label_of(name), count) for name, count in climbs.operators.most_common()]
        blocks.append(Bars("Released items by operator", bars, total))
    blocks += climbs.notes
    if tactics := climbs.tactics.most_common(_MOST_TACTICS):
        rows = [[clipped(tactic, 300), f"{count:,}"] for tactic, count in tactics]
        blocks.append(Table("The generator's tactics in the new items", ["Tactic", "Items"], rows, numeric=[1]))
    if shown := climbs.rows[:_MOST_CLIMBS]:
        caption = "The `climbs` table has them all." if len(climbs.rows) > len(shown) else ""
        table = Table("Each climb", ["Seed", "Rounds", "Result"], shown, caption)
        blocks.append(table if len(shown) <= _MOST_TACTICS else Folded(counted(len(shown), "climb"), [table]))
    lead = f"Each seed climbs until the pool's best model gets at most {percent(source.config.evolution.target)} right."
    lead = "Each seed has a fixed number of rounds." if source.config.evolution.published_method else lead
    return Part([Section("The climbs", lead, blocks)], cautions=[*filter(None, [saturation(source)])])
