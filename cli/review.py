"""`benchwright review`."""

import shlex
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..report.text import plain
from ..schemas.errors import InputError
from . import options

if TYPE_CHECKING:
    from ..tasks.audit.queue import Case, ReviewQueue
    from ..tasks.runner.run import Run
    from ..warehouse.store import Warehouse

_INTERRUPTED = 130


def review(
    run: options.RunName = "latest",
    sample: Annotated[int, typer.Option(min=0, metavar="N", help="The size of the random sample.")] = 50,
    doubtful: Annotated[int, typer.Option(min=0, metavar="N", help="The most doubtful items to take now.")] = 50,
    seeds: Annotated[bool, typer.Option("--seeds", help="Review the run's seeds, not its release.")] = False,
    item: Annotated[list[str] | None, typer.Option(metavar="ID", help="Only this item, even if decided.")] = None,
    export: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the items to a CSV sheet.")] = None,
    sheet: Annotated[
        str | None, typer.Option("--import", metavar="FILE", help="Record a filled sheet's decisions.")
    ] = None,
    private: Annotated[bool, typer.Option("--private", help="Let the sheet hold private items.")] = False,
    status: Annotated[bool, typer.Option("--status", help="Only print the invalid rate so far.")] = False,
    reviewer: Annotated[str | None, typer.Option(metavar="NAME", help="Stored with each decision.")] = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    settings: options.Settings = None,
    config: options.ConfigFile = None,
) -> None:
    """Accept, reject or re-key the doubtful items and a random sample, and measure the invalid rate."""
    from ..tasks.audit.inputs import subject_of
    from ..tasks.audit.queue import ReviewQueue
    from ..tasks.runner.run import Run
    from ..warehouse.store import Warehouse

    if sum(map(bool, (export, sheet, status))) > 1:
        raise InputError("Give only one of --export, --import and --status.")
    store = Warehouse(warehouse)
    if sheet:
        _print_standing(_take_sheet(store, sheet, reviewer, settings or []))
        return
    subject = Run(store, subject_of(store, store.find_run(run, options.benchmark_here(config))))
    if subject.flow.from_production:
        from ..tasks.traces.review import how_to_review

        print(how_to_review(subject))
        return
    queue = ReviewQueue(store, subject.id, "seeds" if seeds else None)
    if not status:
        cases = [queue.case(name, "named") for name in item] if item else queue.queue(doubtful, sample)
        if not cases:
            print("Nothing waits for a decision. A larger --sample narrows the interval.")
        elif export:
            _write_sheet(subject, queue, cases, export, private=private)
            return
        else:
            _sit(queue, cases, reviewer)
    _print_standing(queue)


def _sit(queue: "ReviewQueue", cases: "list[Case]", reviewer: str | None) -> None:
    from ..tasks.audit.review_log import ReviewLog
    from .review_prompt import prompt_for_decisions

    print(f"{queue.run.benchmark}, run {queue.run_id}. {_counted(cases)}. Each decision is saved at once.")
    try:
        prompt_for_decisions(ReviewLog(queue), cases, reviewer)
    except KeyboardInterrupt:
        _print_standing(queue)
        raise typer.Exit(_INTERRUPTED) from None
    finally:
        queue.warehouse.refresh()


def _counted(cases: "list[Case]") -> str:
    counts = Counter(case.drawn for case in cases)
    return f"Items to decide: {' and '.join(f'{count:,} {drawn}' for drawn, count in counts.items())}"


def _write_sheet(run: "Run", queue: "ReviewQueue", cases: "list[Case]", path: Path, *, private: bool) -> None:
    from ..tasks.audit.sheets import sheet_of
    from ..tasks.releases.privacy import private_share
    from ..tasks.releases.sharing import private_among
    from ..warehouse.files import published

    if path.suffix.lower() != ".csv":
        raise InputError(f"The sheet is written as CSV, so name it {path.stem or 'review'}.csv.")
    if path.exists():
        raise InputError(f"{path} exists, and may hold decisions. Import or remove it, or name another file.")
    hidden = private_among(run.warehouse, [case.item for case in cases])
    if private_share(run.row):  # A withheld candidate may become private once it is accepted.
        hidden |= queue.withheld.keys() & {case.item.id for case in cases}
    if hidden and not private:
        raise InputError(f"{len(hidden):,} of these items are private. Add --private, or review them in the terminal.")
    with published(path) as scratch:
        scratch.write_bytes(sheet_of(queue, cases))
    print(f"{run.row.benchmark}, run {run.id}. {_counted(cases)}, written to {path}.")
    print("Under `decision` write accept, reject or rekey; for rekey, fill in `new_key`. Leave the other cells alone.")
    print(f"Then: {run.command(f'review --import {shlex.quote(str(path))}')}")


def _take_sheet(store: "Warehouse", source: str, reviewer: str | None, settings: list[str]) -> "ReviewQueue":
    from ..formats.config import load_config
    from ..formats.review_sheet import read_sheet
    from ..tasks.audit.review_log import ReviewLog
    from ..tasks.audit.sheets import decisions_in
    from .review_prompt import described

    rows = read_sheet(source, load_config(None, settings).config.read)
    queue, reviews = decisions_in(store, rows, reviewer)
    news = queue.news(reviews)
    ReviewLog(queue).record(news)
    store.refresh()
    for row in sorted(news, key=lambda row: row.item_id):
        if row.decision == "rekey":
            print(plain(f"{row.item_id}: {described(row)}."))
    known, blank = len(reviews) - len(news), len(rows) - len(reviews)
    print(f"Decisions: {len(news):,} recorded, {known:,} already known, {blank:,} left blank.")
    return queue


def _print_standing(queue: "ReviewQueue") -> None:
    decided, sample, rate = queue.decided(), queue.sample(), queue.invalid_rate()
    counts = Counter(review.decision for review in decided.values())
    edited = f", {counts['edit']:,} edited" if counts["edit"] else ""
    print(
        f"\nThe {queue.item_set} of run {queue.run_id} ({queue.run.benchmark}): "
        f"{len(decided):,} of {len(queue.items):,} decided "
        f"({counts['accept']:,} accepted, {counts['reject']:,} rejected, {counts['rekey']:,} re-keyed{edited})."
    )
    if waiting := len(queue.undecided()):
        print(f"Doubtful items still waiting: {waiting:,}.")
    if cleared := sum(review.decision != "reject" for review in queue.decided_withheld().values()):
        print(f"Withheld candidates cleared: {cleared:,}. The next `{queue.run.flow}` offers each for its seed.")
    if rate.value is None:
        print("There is no invalid rate until some of the random sample is decided.")
        return
    invalid = {name for name, review in decided.items() if review.decision != "accept"}
    drawn, picked = decided.keys() & sample, decided.keys() - set(sample)
    spread = "exact" if rate.low == rate.high else f"95% interval {rate.low:.1%} to {rate.high:.1%}"
    print(f"Invalid rate: {rate.value:.1%} ({spread}).")
    if picked:
        print(f"  Picked out: {len(invalid & picked):,} of {len(picked):,} invalid.")
    if drawn:
        rest = len(queue.items) - len(picked)
        print(f"  Drawn at random from {rest:,}: {len(invalid & drawn):,} of {len(drawn):,} invalid.")
    if skipped := len(sample) - len(drawn):
        print(f"Skipped items of the sample, which widen the interval until they are decided: {skipped:,}.")


def register(app: typer.Typer) -> None:
    app.command()(review)
