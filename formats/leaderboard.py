"""Reading someone else's leaderboard."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..schemas.errors import InputError
from ..schemas.settings.reading import Reading
from .answers import plain_number
from .columns import find_column, listed, name_key
from .records import Column, RowError, Table, Wanted, as_text, match_columns, read_file, value_at

_COLUMNS: Wanted = {
    "model": ["model", "model_name", "name", "system", "player"],
    "score": ["score", "rating", "elo", "arena_score", "arena_elo", "accuracy", "win_rate", "average"],
    "rank": ["rank", "ranking", "position", "place", "#"],
}
_BLANK = re.compile(r"|n/?a|nan|null|[-–—?]+", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Leaderboard:
    name: str
    scores: dict[str, float]
    """Higher is better, so ranks are negated."""

    def matched(self, names: Mapping[str, Sequence[str]]) -> dict[str, float]:
        """The score of each of our models, found under the first of its names; case and punctuation may differ."""
        found = {}
        for model, known_as in names.items():
            for name in known_as:
                fits = [name] if name in self.scores else [s for s in self.scores if _key(s) == _key(name)]
                if len(fits) > 1:
                    raise InputError(f"{self.name}: {listed(fits)} could each be {model!r}. Remove or rename one.")
                if fits:
                    found[model] = self.scores[fits[0]]
                    break
        return found


def _key(model: str) -> str:
    """Command R+ is not Command R."""
    return name_key(model.replace("+", "plus"))


def read_leaderboard(path: Path, column: str | None = None) -> Leaderboard:
    """A table of models with a score or a rank. `column` chooses among several."""
    table = read_file(path, path.name, _COLUMNS, Reading.model_validate({}))
    if table.bad_rows:
        raise InputError(f"{table.bad_rows[0]}. Fix or remove that row.")
    if not table.records:
        raise InputError(f"{table.name} has no rows of data.")
    columns = match_columns(table, _COLUMNS, {})
    if "model" not in columns:
        raise InputError(f"{table.name} needs a header row with a `model` column. It has {listed(table.columns)}.")
    chosen = find_column(table, column, "--against-column") if column else _score_column(table, columns)
    is_rank = chosen == columns.get("rank") or name_key(chosen[0]).endswith("rank")
    scores: dict[str, float] = {}
    for record in table.records:
        try:
            model, cell = (as_text(value_at(record.values, each)) for each in (columns["model"], chosen))
            if model in scores:
                raise RowError(f"{model!r} is listed twice")
            if model and not _BLANK.fullmatch(cell):
                scores[model] = _number(cell, table.delimiter) * (-1 if is_rank else 1)
        except RowError as error:
            raise InputError(f"{record.place}: {error}. Fix or remove that row.") from None
    return Leaderboard(table.name, scores)


def _score_column(table: Table, columns: dict[str, Column]) -> Column:
    others = [name for name in table.columns if (name,) != columns["model"]]
    if chosen := columns.get("score") or columns.get("rank") or (len(others) == 1 and (others[0],)):
        return chosen
    raise InputError(f"{table.name} has no `score` or `rank` column. Name one of {listed(others)} in --against-column.")


def _number(cell: str, delimiter: str | None) -> float:
    figure = re.split(r"\s*(?:±|\+/-)", cell)[0].lstrip("#=")
    # Spreadsheets put semicolons between cells where the comma is the decimal mark.
    plain = plain_number(figure, "," if delimiter == ";" and "," in figure else ".")
    if plain is None or "/" in plain:
        raise RowError(f"{cell[:40]!r} is not a number")
    return float(plain)
