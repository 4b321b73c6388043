"""Which items are probably broken, and what reviewers have found."""

from collections import Counter
from dataclasses import replace

from ...report.document import Block, Card, Figure, Folded, Note, Section, Step, Table, Tag, Verdict
from ...schemas.tables.audit import FindingRow, ReviewRow, SuspectRow
from ...schemas.tables.items import ResponseRow
from ..audit.inputs import SCORED, item_sets
from ..audit.queue import ReviewQueue
from ..overrides import overrides_of, reviews_of
from ..prompting import keyed
from .part import Part, by, quoted, shortened
from .source import Source
from .words import clipped, counted, estimated

_OPEN, _MOST, _LIKELY, _FEW_MODELS = 5, 50, 0.5, 5
_RULINGS = {True: Tag("judged broken", "bad"), False: Tag("cleared by the judges", "good")}


def part(source: Source) -> Part:
    suspects = source.read(SuspectRow)
    found = _audited(source, suspects) if suspects else Part()
    if source.flow.about_another_run:
        found = _reviewed(source)
    elif source.audience == "page" and (source.release or suspects or source.scores("items", "accuracy")):
        _add_invalid_rate(source, found, suspects[0].audited_run if suspects else source.run.id)
    return found


def _audited(source: Source, suspects: list[SuspectRow]) -> Part:
    likely, rulings = sum(row.suspicion >= _LIKELY for row in suspects), Counter(row.confirmed for row in suspects)
    total, judged = counted(len(suspects), "item"), source.has(FindingRow)
    headline = f"{likely:,} of {total} {'is' if likely == 1 else 'are'} more likely broken than not."
    text = "Suspicion comes from the pattern of the models' answers. It says what to read first, and proves nothing."
    figures = [
        Figure("Items audited", f"{len(suspects):,}"),
        Figure("Suspect", f"{likely:,}", "suspicion of 0.5 or more"),
    ]
    if judged:
        text = f"The judges found {rulings[True]:,} of the top suspects broken, and cleared {rulings[False]:,}."
        figures.append(Figure("Judged broken", f"{rulings[True]:,}", f"of {rulings[True] + rulings[False]:,} decided"))
    verdict = Verdict(
        headline if likely else f"None of the {total} stands out as broken.",
        "warn" if likely else "plain",
        text,
        figures,
    )

    shown = [row for row in sorted(suspects, key=lambda row: row.rank) if row.item_id not in source.withheld][:_MOST]
    findings = by(source.read(FindingRow, item_id=[row.item_id for row in shown]), lambda row: row.item_id)
    cards = [_card(source, row, findings.get(row.item_id, [])) for row in shown]
    blocks: list[Block] = [*cards[:_OPEN]]
    blocks += [Folded(f"The next {len(cards[_OPEN:])}", cards[_OPEN:])] if cards[_OPEN:] else []
    lead = "The most suspect items first." + " Private ones are left out." * bool(source.withheld)
    found = Part([Section("Suspects", lead, blocks)], verdict)
    found.brief, found.steps = _to_read(source, suspects), _steps(source, suspects[0].audited_run)
    answers = source.run.warehouse.arrow(
        suspects[0].audited_run, ResponseRow, where={"purpose": SCORED}, columns=["model"]
    )
    if (models := len(answers[0].unique())) < _FEW_MODELS:
        text = f"With answers from {counted(models, 'model')}, a hard item and a broken one look much alike."
        found.cautions.append(Note(text, "Few models"))
    found.untested.append(
        Note("A key that is wrong in the way that the models are wrong raises no suspicion.", "Shared mistakes")
    )
    if not judged:
        found.untested.append(Note("No judge read the suspects.", "Judges", "benchwright audit RUN --judges"))
    return found


def _to_read(source: Source, suspects: list[SuspectRow]) -> list[Block]:
    """Those that the judges heard, or else the top ones, unless a reviewer has decided them."""
    overrides, items = overrides_of(source.warehouse, source.config.name), source.items
    waiting = [row for row in suspects if not (row.item_id in items and overrides.review(items[row.item_id]))]
    heard = set(source.frame(FindingRow, ["item_id"])["item_id"])
    shown = [row for row in waiting if row.item_id in heard] or waiting[: source.run.arguments.get("top", _OPEN)]
    cards = [_card(source, row, []) for row in shown if row.item_id not in source.withheld]
    blocks: list[Block] = [replace(card, quotes=[shortened(quote) for quote in card.quotes]) for card in cards]
    if hidden := len(shown) - len(cards):
        blocks.append(Note(f"Not shown here: {counted(hidden, 'top suspect')}, which `review` shows."))
    if decided := len(suspects) - len(waiting):
        blocks.append(Note(f"A reviewer has decided {counted(decided, 'item')}, which are not shown."))
    if any(row.confirmed for row in suspects):
        blocks.append(Note("Later releases leave out those judged broken, unless a reviewer accepts or re-keys them."))
    return blocks


def _steps(source: Source, subject: str) -> list[Step]:
    query = f"sql \"from suspects where run_id = '{source.run.id}' order by rank\""
    steps = [Step("List all the suspects with:", command=source.run.command(query))]
    if source.items or source.withheld:
        both = {"release", "seeds"} <= item_sets(source.warehouse, subject).keys()
        text = "Decide the release's (add --seeds for the seeds') with:" if both else "Decide them with:"
        steps.append(Step(text, command=source.run.command(f"review {subject}")))
    return steps


def _card(source: Source, row: SuspectRow, findings: list[FindingRow]) -> Card:
    item, notes = source.items.get(row.item_id), [Note(clipped(row.reason, 600), "Why")]
    if row.suggested_answer:
        notes.append(
            Note(clipped(keyed(item, row.suggested_answer) if item else row.suggested_answer, 300), "Suggested key")
        )
    notes += [
        Note(f"{one.finding.replace('_', ' ').capitalize()}. {clipped(one.reasoning or '', 400)}", one.judge)
        for one in findings
        if one.finding
    ]
    title = f"{row.rank}. {row.item_id} · suspicion {min(row.suspicion, 0.99):.2f}"
    return Card(
        title, [quoted("Item", item)] if item else [], notes, None if row.confirmed is None else _RULINGS[row.confirmed]
    )


def _add_invalid_rate(source: Source, found: Part, run_id: str) -> None:
    reviewed = any(row.reviewed_run == run_id for row in reviews_of(source.run.warehouse, source.config.name))
    queue = ReviewQueue(source.run.warehouse, run_id) if reviewed else None
    if queue and source.released:
        queue.doubtful = source.doubts  # Screening a large release takes seconds.
    rate = queue.invalid_rate() if queue else None
    if rate and rate.value is not None:
        text = f"By a reviewer's sample, {estimated(rate.value, rate.low, rate.high)} of the items are invalid."
        found.findings.append(Note(text, "Review"))
    elif source.items or source.withheld:
        text = "No person has checked a random sample of these keys, so the share that is wrong is unknown."
        found.untested.append(Note(text, "The keys", source.run.command(f"review {run_id}")))


def _reviewed(source: Source) -> Part:
    reviews, rate = source.read(ReviewRow), source.score(source.run.arguments["item_set"], "invalid_rate")
    reviews = [row for row in reviews if row.decision != "undecided"]
    counts = Counter(row.decision for row in reviews)
    edited = f", edited {counts['edit']:,}" if counts["edit"] else ""
    headline = (
        f"A reviewer rejected {counts['reject']:,}{edited} and re-keyed {counts['rekey']:,} of "
        f"{counted(len(reviews), 'item')}."
    )
    text = "No random sample has been decided, so this says nothing about the other items."
    if rate and rate.value is not None:
        text = f"By the random sample, {estimated(rate.value, rate.low, rate.high)} of the whole set is invalid."
    rows = [
        [
            row.item_id,
            row.drawn,
            Tag(row.decision, "good" if row.decision == "accept" else "bad"),
            clipped(row.new_answer or "", 200),
            clipped(row.note or "", 300),
        ]
        for row in sorted(reviews, key=lambda row: row.decision == "accept")
        if row.item_id not in source.withheld
    ]
    table = Table("", ["Item", "Drawn as", "Decision", "New key", "Note"], rows)
    return Part([Section("Decisions", "", [table])], Verdict(headline, "plain", text))
