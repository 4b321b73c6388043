"""Questions that are answered by a query, graded by its result on the item's database. The key is a gold query."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from ..schemas.kinds import Grade, Kind
from ..schemas.registry import register
from ..scoring import queries
from ..scoring.grading.marked import code_blocks, final_answer
from ..scoring.grading.refusal import refuses

if TYPE_CHECKING:
    from ..schemas.items import Item

_QUERY = re.compile(r"(?i)(?:\s|\(|--[^\n]*\n|/\*[^*]*\*/)*(?:SELECT\b|WITH\s+(?:RECURSIVE\s+)?\S+\s*(?:\(|AS\b))")
_ASKS_FOR_ORDER = re.compile(
    r"\b(?:order(?:ed|ing)? (?:them |it |the \w+ )?(?:by|from)|in (?:\w+ ){0,3}order|order (?:the|them|of|results?)"
    r"|ordered|sort|arrang|rank|ascending|descending|increasing|decreasing|alphabetic|chronolog|lexicograph|top \w"
    r"|(?:\w+st|high|low|old|new) (?:\w+ ){0,6}(?:to (?:the )?(?:\w+st|high|low|old|new)|first)\b"
    r"|starting (?:with|from))",
    re.IGNORECASE,
)
_ANY_ORDER = re.compile(
    r"\bin (?:any|no particular|no specific|arbitrary) order\b|\b(?:any|no) (?:\w+ )?order(?:ing)? is\b"
    r"|\b(?:row order|(?:the |\. )order(?: of (?:the )?(?:rows|results))?) (?:does not|doesn't) matter"
    r"|\b(?:row order|order of (?:the )?rows) is (?:not|irrelevant|unimportant|free|arbitrary)",
    re.IGNORECASE,
)
_ENGLISH = re.compile(r"\b(?:the|what|which|how|who|each|list|show|find|give|return)\b", re.IGNORECASE)
_HINT_COLUMNS = ("instructions", "evidence", "hint", "external_knowledge")
_SUFFIXES = ("", ".sqlite", ".sqlite3", ".db", ".duckdb", ".sql")


@register
class Sql(Kind):
    name = "sql"
    executed = blocking = True
    fields = ("database",)
    columns = MappingProxyType(
        {
            "question": "question prompt instruction text",
            "answer": "answer gold gold_sql gold_query query sql",
            "database": "database db db_id db_name db_path",
            "context": "context schema",
        }
    )

    def match(self, item: Item, text: str) -> Grade:
        if not (query := query_in(text)):
            return Grade(False, status="refused" if refuses(text) else "no_answer", tier="executed")
        database, golds = item.database or "", [item.answer, *(item.aliases or ())]
        try:
            wanted = {gold: queries.gold_result(database, gold) for gold in golds}
        except (queries.QueryError, queries.DatabaseError) as error:
            return Grade(None, query, "error", detail=f"The gold query cannot be run: {error}")
        try:
            rows = queries.run_query(database, query)
        except queries.QueryError as error:
            return Grade(False, query, tier="executed", detail=str(error))
        # Any wrong query can return nothing, so an empty result counts only if no gold query has rows.
        golds = [gold for gold in golds if wanted[gold].rows or query == query_in(gold)] or golds
        right = any(queries.same_result(wanted[gold], rows, ordered=asks_for_order(item)) for gold in golds)
        return Grade(right, query, tier="executed", detail=None if right else "its result differs")

    def is_key(self, item: Item, answer: str) -> bool:
        return self.match(item, answer).correct is True

    def instruction(self, item: Item) -> str:
        dialect = queries.dialect_of(item.database or "")
        return f"Write one {dialect} query that returns just what is asked. End with it, in one ```sql block."

    def check(self, item: Item) -> None:
        super().check(item)
        if not item.database:
            raise ValueError("a sql item needs a database; see read.columns.database")

    def recognises(self, row: Mapping[str, Any]) -> bool:
        gold = row.get("answer")
        return bool(
            row.get("database")
            and _QUERY.match(str(gold[0] if isinstance(gold, list) and gold else gold).lstrip("[\"'"))
        )

    def complete(self, fields: dict[str, Any], folder: Path) -> dict[str, Any]:
        if not fields["database"]:
            return fields
        database = str(_find(fields["database"], folder))
        try:
            for gold in (fields["answer"], *(fields["aliases"] or ())):
                if not _QUERY.match(gold):
                    raise queries.QueryError("it is not a SELECT")
                queries.run_query(database, gold, plan_only=True)
            schema = queries.schema_of(database)
        except queries.QueryError as error:
            raise ValueError(f"a gold query cannot be run: {error}") from None
        except queries.DatabaseError as error:
            raise ValueError(str(error)) from None
        context = fields["context"] or ""
        hints = [str(hint) for name in _HINT_COLUMNS if (hint := fields["metadata"].pop(name, None))]
        return fields | {
            "database": database,
            "question": "\n".join([fields["question"], *hints]),
            "context": context if "create " in context.lower() else f"{schema}\n\n{context}".strip(),
        }

    def libraries(self, item: Item) -> set[str]:
        return {"duckdb"} if queries.dialect_of(item.database or "") == "DuckDB" else set()


def asks_for_order(item: Item) -> bool:
    """In another language than English, the gold query's own ORDER BY decides."""
    if _ANY_ORDER.search(item.question):
        return False
    return bool(_ASKS_FOR_ORDER.search(item.question)) or not _ENGLISH.search(item.question)


def query_in(text: str) -> str | None:
    """The last fenced query, or else the marked one, or else all from the first line that starts one."""
    blocks = code_blocks(text)
    found = [code for language, code in blocks if "sql" in language or _QUERY.match(code)][-1:]
    starts = [
        line.start()
        for line in re.finditer(r"^|(?<=: )|(?<=`)", text, re.MULTILINE)
        if _QUERY.match(text, line.start())
    ]
    found = found or [answer for answer in [final_answer(text) or ""] if _QUERY.match(answer)]
    found = found or [
        re.split(r"(?<=;)[ \t]*\n|\n\s*\n(?=[A-Z][a-z]+ [a-z])|`\.?\s*\Z", text[at:])[0] for at in starts[:1]
    ]
    return found[0].strip().rstrip("; \n") or None if found else None


def _find(name: str, folder: Path) -> Path:
    """Also where Spider and BIRD keep it: in a folder of its own name, inside a folder of databases."""
    if not folder.is_dir():
        raise ValueError(f"the database {name!r} is not fetched with the questions; download both, and read that copy")
    places = [folder / f"{Path(name).expanduser()}{suffix}" for suffix in _SUFFIXES]
    if found := next((place for place in places if place.is_file()), None):
        return found.resolve()
    for inner in sorted(path for path in folder.iterdir() if path.is_dir()):
        for place in (inner / name / f"{name}.sqlite", inner / f"{name}.sqlite"):
            if place.is_file():
                return place.resolve()
    raise ValueError(f"the database {name!r} is not in {folder}; to compare queries as text, set read.kind to text")
