"""`harder_query`: a harder query in place of a SQL seed's, on the same database."""

import re
from typing import Any

from ....kinds.sql import asks_for_order
from ....schemas.errors import BenchwrightError
from ....schemas.items import Item
from ....schemas.kinds import kind_of
from ....schemas.registry import register
from ....scoring import queries
from ....scoring.grading import same_answer
from .base import Dispute, SolutionFirst, part

_SAMPLE_ROWS, _SHOWN_ROWS, _LONGEST_SAMPLE = 30, 20, 20_000
_UNSTEADY = re.compile(r"\b(?:random\w*|now|today|uuid) ?\(|'now'|\bcurrent_(?:date|time\w*)\b", re.IGNORECASE)
_MUTATIONS = {
    r"<=|(?<![<>])<(?![>=])": ">",
    r">=|(?<!<)>(?!=)": "<",
    r"\bMAX\b": "MIN",
    r"\bMIN\b": "MAX",
    r"\b(?:SUM|AVG)\b": "COUNT",
    r"\bNOT (?=IN\b|EXISTS\b|LIKE\b)": "",
    r"\bLEFT (?:OUTER )?JOIN\b": "JOIN",
    r"\b(?:EXCEPT|INTERSECT)\b": "UNION",
}
_MOST_SURVIVORS = 0.5


@register
class HarderQuery(SolutionFirst):
    name = "harder_query"
    key_note = "The gold query returns rows, which differ from those of the seed's."

    def applies_to(self, seed: Item) -> bool:
        return kind_of(seed).executed and bool(seed.database)

    def briefing(self, seed: Item) -> dict[str, Any]:
        database = seed.database or ""
        try:
            tables = queries.sample_rows(database, _SAMPLE_ROWS)
        except (queries.DatabaseError, queries.QueryError) as error:
            raise BenchwrightError(f"The seed {seed.id} cannot be evolved: {error}") from None
        room = _LONGEST_SAMPLE // max(1, len(tables))
        rows = {name: "\n".join(f"{row!r:.300}" for row in own)[:room] for name, own in tables.items()}
        return {"dialect": queries.dialect_of(database), "rows": rows}

    def build(self, reply: str, seed: Item) -> Item:
        gold, question = part(reply, "reference").rstrip("; \n"), part(reply, "statement")
        item = Item(
            id=seed.id, kind=seed.kind, question=question, answer=gold, context=seed.context, database=seed.database
        )
        try:
            result = queries.gold_result(seed.database or "", gold)
        except queries.QueryError as error:
            raise ValueError(f"The query cannot be run: {error}") from None
        if _UNSTEADY.search(gold):
            raise ValueError("The query depends on chance or on today's date.")
        if not any(cell not in (None, 0, "") for row in result.rows for cell in row):
            raise ValueError("The query returns no rows, or only NULL and 0, which a wrong query returns too.")
        if result.cuts_a_tie:
            raise ValueError("Its LIMIT chooses among rows that tie. Break the tie, and say how in the question.")
        if asks_for_order(item) and len(result.rows) > 1 and not result.breaks and "order" in question.lower():
            raise ValueError("The question seems to ask for an order that the query does not give. Add an ORDER BY.")
        if any(same_answer(item, old) for old in (seed.answer, *(seed.aliases or ()))):
            raise ValueError("The original's query returns the same rows.")
        mutants = [
            f"{gold[: found.start()]}{other}{gold[found.end() :]}"
            for pattern, other in _MUTATIONS.items()
            for found in re.finditer(pattern, gold, re.IGNORECASE)
        ]
        survivors = [mutant for mutant in mutants if same_answer(item, mutant)]
        if len(survivors) > _MOST_SURVIVORS * len(mutants):
            raise ValueError(f"On this data, most wrong forms of the query return the same rows, as:\n{survivors[0]}")
        return item

    def dispute(self, item: Item, solution: str) -> Dispute | None:
        def shown(query: str) -> str:
            rows = queries.run_query(item.database or "", query).rows
            return f"{query}\nIt returns {len(rows):,} rows, starting with: {list(rows[:_SHOWN_ROWS])!r:.3000}"

        try:
            return Dispute("Which query returns what is asked?", shown(item.answer), shown(solution))
        except queries.QueryError:
            return None
