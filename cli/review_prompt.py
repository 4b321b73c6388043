"""Deciding items one at a time in the terminal."""

from collections.abc import Sequence

from ..formats.review_sheet import read_decision
from ..formats.tables import RowError
from ..report.text import plain, wrapped
from ..schemas.tables.audit import ReviewRow
from ..tasks.audit.queue import Case
from ..tasks.audit.review_log import ReviewLog
from ..tasks.audit.sheets import new_key, shown_key, shown_seeds, why
from ..tasks.prompting import keyed, posed

_CHOICES = "a accept, r [NOTE] reject, k KEY re-key, s skip, p previous, q quit"


def prompt_for_decisions(log: ReviewLog, cases: Sequence[Case], reviewer: str | None) -> None:
    """Ask about each case until they or the input run out."""
    place = 0
    while place < len(cases):
        _show(cases[place], f"{place + 1} of {len(cases)}", log.queue.decided().get(cases[place].item.id))
        try:
            place = max(0, place + _ask(log, cases[place], reviewer))
        except EOFError:
            return


def described(review: ReviewRow) -> str:
    if review.decision == "rekey":
        return f"Re-keyed from {review.answer} to {review.new_answer}"
    if review.decision == "edit":
        return "Edited"
    return f"Accepted with the key {review.answer}" if review.decision == "accept" else "Rejected"


def _show(case: Case, counter: str, earlier: ReviewRow | None) -> None:
    item, suggested = case.item, case.doubt and case.doubt.suggested_answer
    parts = {
        "item": posed(item),
        "key": shown_key(item),
        "rubric": item.rubric,
        "solution": item.solution,
        "seed": shown_seeds(case),
        "why": why(case),
        "suggested": suggested and keyed(item, suggested),
        "so far": earlier and described(earlier),
    }
    print()
    print(wrapped(f"{counter}: ", item.id))
    for label, text in parts.items():
        if text:
            print(wrapped(f"  {label + ':':<11}", text))


def _ask(log: ReviewLog, case: Case, reviewer: str | None) -> int:
    """Record one decision, and return how far to move. Quitting ends the input."""
    while True:
        word, _, rest = " ".join(input(f"{_CHOICES}\n> ").split()).partition(" ")
        if word.lower() in ("q", "quit"):
            raise EOFError
        if word.lower() in ("p", "previous"):
            return -1
        if not word:
            continue
        try:
            if (decision := read_decision(word)) is None:
                return 1
            key = new_key(case.item, rest or input("New key: ")) if decision == "rekey" else None
        except RowError as error:
            print(plain(f"Not recorded: {error}."))
            continue
        review = log.queue.decide(case, decision, key, None if key else rest, reviewer)
        log.record([review])
        print(plain(f"{described(review)}."))
        return 1
