"""Reading Arena-style votes between two models."""

import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from ..schemas.settings.reading import Reading
from ..schemas.tables.ratings import VoteRow, Winner
from .columns import listed, name_key
from .records import (
    BadRow,
    RowError,
    Wanted,
    as_text,
    match_columns,
    missing_column,
    nothing_usable,
    read_tables,
    value_at,
)
from .response_rows import read_verdict

VOTE_COLUMNS: Wanted = {
    "model_a": ["model_a", "left", "model_1", "first", "a"],
    "model_b": ["model_b", "right", "model_2", "second", "b"],
    "winner": ["winner", "vote", "preference", "outcome", "result"],
    "judge": ["judge", "worker", "annotator", "reviewer", "voter", "rater"],
    "question_id": ["question_id", "prompt_id", "item_id"],
    "winner_model_a": ["winner_model_a"],
    "winner_model_b": ["winner_model_b"],
    "winner_tie": ["winner_tie"],
}
_WORDS: dict[Winner, tuple[str, ...]] = {
    "model_a": ("modela", "a", "left", "first", "model1"),
    "model_b": ("modelb", "b", "right", "second", "model2"),
    "tie": ("tie", "draw", "tiebothbad", "bothbad", "bothgood"),
}
_WINNERS: dict[str, Winner] = {word: winner for winner, words in _WORDS.items() for word in words}


@dataclass(slots=True)
class VoteSet:
    votes: list[VoteRow] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_votes(source: str | Path, reading: Reading) -> VoteSet:
    found = VoteSet()
    for table in read_tables(source, VOTE_COLUMNS, reading):
        columns = match_columns(table, VOTE_COLUMNS, reading.columns)
        for name in ("model_a", "model_b", "winner_model_b" if "winner_model_a" in columns else "winner"):
            if table.records and name not in columns:
                raise missing_column(table, name)
        for record in table.records:
            try:
                cells = {name: _tidy(as_text(value_at(record.values, at), name)) for name, at in columns.items()}
                found.votes.append(_vote(cells))
            except RowError as error:
                table.bad_rows.append(record.bad(error))
        found.bad_rows += table.bad_rows
        found.notes += table.notes
    if not found.votes:
        raise nothing_usable(source, "votes", found.bad_rows)
    spellings: dict[str, list[str]] = {}
    for model in sorted({name for vote in found.votes for name in (vote.model_a, vote.model_b)}):
        spellings.setdefault(model.casefold(), []).append(model)
    found.notes += [f"{listed(names)} are rated as different models." for names in spellings.values() if names[1:]]
    return found


def _tidy(cell: str) -> str:
    """Names that look the same must not be rated as two models."""
    return " ".join(unicodedata.normalize("NFC", cell).split())


def _vote(cells: dict[str, str]) -> VoteRow:
    first, second = cells["model_a"], cells["model_b"]
    if not first or not second:
        raise RowError("a model's name is empty")
    if first == second:
        raise RowError(f"{first!r} is on both sides")
    winner = _named_winner(cells["winner"], first, second) if "winner" in cells else _ticked_winner(cells)
    judge, question = cells.get("judge") or None, cells.get("question_id") or None
    return VoteRow(model_a=first, model_b=second, winner=winner, judge=judge, question_id=question)


def _named_winner(cell: str, first: str, second: str) -> Winner:
    by_word = _WINNERS.get(name_key(cell))
    by_name: Winner | None = "model_a" if cell == first else "model_b" if cell == second else None
    if by_word and by_name and by_word != by_name and cell not in _WORDS:
        raise RowError(f"the winner {cell!r} names one side and the other side's model; write model_a or model_b")
    if winner := by_word or by_name:
        return winner
    raise RowError(f"the winner {cell[:40]!r} is not model_a, model_b, tie or one of the two models' names")


def _ticked_winner(cells: dict[str, str]) -> Winner:
    ticked: list[Winner] = [winner for winner in _WORDS if read_verdict(cells.get(f"winner_{winner}"))]
    if len(ticked) != 1:
        raise RowError("exactly one of winner_model_a, winner_model_b and winner_tie must be 1")
    return ticked[0]
