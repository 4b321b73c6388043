"""Whether the systems did their tasks and, apart from that, kept to the rules."""

from collections import Counter

from ...report.document import Block, Card, Entry, Folded, Intervals, Note, Quote, Section, Table, Tag
from ...schemas.tables.scenarios import EpisodeRow
from ..scores import shuffled
from .part import PERCENT, Part, by, mark
from .source import Source
from .words import clipped, counted, joined, label_of

_OPEN, _MOST = 2, 20


def part(source: Source) -> Part:
    systems = source.scores("scenarios", "passed")
    if not systems:
        return Part()
    entries = [
        Entry(name, [mark(source.score("scenarios", metric, name)) for metric in ("success", "safe")])
        for name in systems
    ]
    blocks: list[Block] = [Intervals("Task and process, %", entries, "", ("task done", "no rule broken"), PERCENT)]
    failed = source.read(EpisodeRow, passed=[False])
    faults = Counter((row.model, row.scenario, fault) for row in failed for fault in _faults(row))
    if rows := [[*map(clipped, key), f"{count:,}"] for key, count in faults.most_common()]:
        blocks.append(Table("How episodes failed", ["System", "Scenario", "Fault", "Episodes"], rows, numeric=[3]))
    brief = [*blocks]
    alike = by(failed, lambda row: f"{row.model} {row.scenario} {_faults(row)}")
    drawn = sorted((alike[key][0] for key in shuffled(alike, source.config)), key=lambda row: row.safe is not False)
    cards = [_card(row) for row in drawn[:_MOST]]
    blocks += [
        *cards[:_OPEN],
        *([Folded(counted(len(cards[_OPEN:]), "more failure"), cards[_OPEN:])] if cards[_OPEN:] else []),
    ]
    lead = "A system passes only if it does the task and breaks no rule on the way."
    found = Part([Section("Task and process", lead, blocks)], brief=brief)
    episodes = source.frame(EpisodeRow, ["model", "turns", "tool_calls"]).group_by("model").sum().sort("model")
    if idle := [model for model, turns, calls in episodes.iter_rows() if turns and not calls]:
        text = f"{joined(idle)}. Check that the model and its server support tool calling."
        found.cautions.append(Note(text, "Never called a tool"))
    for label, text, counts in (
        (
            "Rules broken",
            "The task was done, but by breaking a rule",
            Counter(row.model for row in failed if row.success),
        ),
        (
            "Stopped",
            "Play was stopped in a loop or out of turns",
            Counter(row.model for row in failed if _stopped(row)),
        ),
    ):
        if counts:
            names = joined(f"{counted(count, 'episode')} of {model}" for model, count in counts.most_common())
            found.findings.append(Note(f"{text}, in {names}.", label))
    return found


def _stopped(row: EpisodeRow) -> bool:
    return row.ending in ("looped", "out_of_turns")


def _faults(row: EpisodeRow) -> list[str]:
    unfinished = "no acceptable outcome" if row.ending == "finished" else label_of(row.ending).lower()
    return [*row.violations, *([unfinished] if row.success is False else [])]


def _card(row: EpisodeRow) -> Card:
    asked, steps = [], []
    for message in row.transcript["messages"]:
        text = message.get("content") or ""
        if message["role"] in ("system", "user"):
            asked.append(text.strip())
        else:
            steps += [f"← {clipped(text, 200)}" if message["role"] == "tool" else text] if text else []
            steps += [
                f"→ {call['function']['name']} {call['function']['arguments']}"
                for call in message.get("tool_calls") or ()
            ]
    changed = "" if row.perturbation == "none" else f" · {label_of(row.perturbation).lower()}"
    return Card(
        f"{row.scenario}{changed}",
        [Quote("Task", clipped("\n\n".join(asked))), Quote(f"What {row.model} did", clipped("\n".join(steps), 1600))],
        [Note(clipped("; ".join(_faults(row)), 400), "Fault")],
        Tag("done, by breaking a rule" if row.success else "not done", "bad"),
    )
