"""Running one query on a SQLite or DuckDB database, read-only and within limits, and comparing results."""

import math
import re
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

SECONDS = 10
MAX_ROWS = 200_000
_MAX_BYTES = 100 << 20
_QUOTED = re.compile(r"""'(?:[^']|'')*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*.*?\*/""", re.DOTALL)
_MOST_COLUMN_ORDERS = 1000

Row = tuple[Any, ...]


class QueryError(Exception):
    """The query is at fault: it is invalid, writes, or passes a limit."""


class DatabaseError(Exception):
    """The database cannot be opened."""


@dataclass(frozen=True)
class Result:
    width: int
    rows: Sequence[Row]
    breaks: Sequence[int] = ()
    """For a gold query that orders its rows, the places between which rows tie."""
    cuts_a_tie: bool = False
    """Its LIMIT chooses among rows that tie."""


def dialect_of(database: str) -> str:
    try:
        with Path(database).open("rb") as file:
            return "DuckDB" if file.read(12)[8:] == b"DUCK" else "SQLite"
    except OSError:
        return "DuckDB" if database.endswith(".duckdb") else "SQLite"


def run_query(database: str, query: str, *, plan_only: bool = False) -> Result:
    """With `plan_only`, the query is checked but not run."""
    return (_on_duckdb if dialect_of(database) == "DuckDB" else _on_sqlite)(database, query, "EXPLAIN " * plan_only)


def schema_of(database: str) -> str:
    return _schema(database, _stamp(database))


def sample_rows(database: str, count: int) -> dict[str, Sequence[Row]]:
    """The first rows of each table."""
    names = [row[0] for row in run_query(database, "SELECT name FROM sqlite_master WHERE type = 'table'").rows]
    quoted = {name: name.replace('"', '""') for name in names if not name.startswith("sqlite_")}
    return {name: run_query(database, f'SELECT * FROM "{text}" LIMIT {count}').rows for name, text in quoted.items()}


def gold_result(database: str, query: str) -> Result:
    return _gold(database, query, _stamp(database))


def same_result(gold: Result, given: Result, *, ordered: bool) -> bool:
    """The same rows, each as often, with the columns in any order. If `ordered`, only rows that tie may swap."""
    if gold.width != given.width or len(gold.rows) != len(given.rows):
        return False
    ends = [0, *(gold.breaks if ordered else ()), len(gold.rows)]
    spans = list(pairwise(ends))
    wanted, own = ([Counter(row[at] for row in result.rows) for at in range(gold.width)] for result in (gold, given))

    def column_orders(taken: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        if len(taken) == gold.width:
            yield taken
            return
        for at in range(gold.width):
            if at not in taken and own[at] == wanted[len(taken)]:
                yield from column_orders((*taken, at))

    if any(own.count(column) != wanted.count(column) for column in wanted):
        return False
    for order in islice(column_orders(()), _MOST_COLUMN_ORDERS):
        rows = [tuple(row[at] for at in order) for row in given.rows]
        if all(Counter(rows[start:end]) == Counter(gold.rows[start:end]) for start, end in spans):
            return True
    return False


def outline(query: str) -> str:
    """The query with its strings, comments and all in brackets blanked, so that only its own clauses show."""
    text = _QUOTED.sub(lambda found: " " * len(found[0]), query)
    while (bare := re.sub(r"\([^()]*\)", lambda found: " " * len(found[0]), text)) != text:
        text = bare
    return text


def _stamp(database: str) -> tuple[int, int]:
    """Makes a cache forget a file that has changed."""
    try:
        status = Path(database).stat()
    except OSError as error:
        raise DatabaseError(f"the database {database} cannot be read: {error.strerror}") from None
    return status.st_mtime_ns, status.st_size


@lru_cache(maxsize=64)
def _schema(database: str, _: object) -> str:
    query = "SELECT sql FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite_%'"
    return "\n".join(
        f"{' '.join(_uncommented(sql).split()).rstrip(';')};" for (sql,) in run_query(database, query).rows
    )


def _uncommented(sql: str) -> str:
    return _QUOTED.sub(lambda found: f"/* {found[0][2:].strip()} */" if found[0][:2] == "--" else found[0], sql)


@lru_cache(maxsize=256)
def _gold(database: str, query: str, _: object) -> Result:
    """Ties are found by breaking them both ways: the two results hold the same rows up to the end of each tie."""
    query = query.strip().rstrip("; \n")
    result, clauses = run_query(database, query), outline(query)
    ordered, limit = re.search(r"(?i)\border\s+by\b", clauses), re.search(r"(?i)\blimit\b", clauses)
    if not (ordered or limit):
        return result
    head, tail = (query[: limit.start()], query[limit.start() :]) if limit else (query, "")
    head += "\n," if ordered else "\nORDER BY"
    strict = range(1, len(result.rows)) if ordered else ()
    try:
        up, down = (
            run_query(database, f"{head} {', '.join(f'{at + 1} {way}' for at in range(result.width))} {tail}").rows
            for way in ("ASC NULLS FIRST", "DESC NULLS LAST")
        )
    except QueryError:
        return Result(result.width, result.rows, strict)
    if Counter(up) != Counter(down):
        return Result(result.width, result.rows, strict, cuts_a_tie=True)
    breaks, open_rows = [], Counter[Row]()
    for place, pair in enumerate(zip(up, down, strict=True), 1):
        for row, step in zip(pair, (1, -1), strict=True):
            open_rows[row] += step
            if not open_rows[row]:
                del open_rows[row]
        breaks += [] if open_rows else [place]
    return Result(result.width, result.rows, breaks if ordered else ())


@lru_cache(maxsize=16)
def _loaded_dump(path: str, _: object) -> bytes:
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        try:
            connection.executescript(Path(path).read_text("utf-8-sig"))
            return connection.serialize()
        except (sqlite3.Error, ValueError, OSError) as error:
            raise DatabaseError(f"the dump {path} does not load into SQLite: {error}") from None


def _open_sqlite(database: str) -> sqlite3.Connection:
    stamp = _stamp(database)
    try:
        if database.lower().endswith(".sql"):
            connection = sqlite3.connect(":memory:")
            connection.deserialize(_loaded_dump(database, stamp))
        else:
            connection = sqlite3.connect(f"{Path(database).resolve().as_uri()}?mode=ro", uri=True)
        connection.execute("SELECT count(*) FROM sqlite_master")
    except sqlite3.Error as error:
        raise DatabaseError(f"the database {database} cannot be opened: {error}") from None
    return connection


def _on_sqlite(database: str, query: str, prefix: str) -> Result:
    with closing(_open_sqlite(database)) as connection:
        connection.text_factory = lambda data: data.decode(errors="replace")
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 1 << 20)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 1000)
        connection.execute("PRAGMA query_only = true")
        connection.set_authorizer(_authorise)
        # Processor time, so that a busy machine fails no sound query.
        deadline = time.thread_time() + SECONDS
        connection.set_progress_handler(lambda: time.thread_time() > deadline, 1000)
        try:
            return _fetched(connection.execute(prefix + query))
        except (sqlite3.Error, ValueError, OverflowError) as error:
            raise QueryError(f"it took over {SECONDS} seconds" if str(error) == "interrupted" else str(error)) from None


def _authorise(action: int, name: str | None, *_: object) -> int:
    """`query_only` stops writes. Denying them here would break `json_each` and full-text tables, which prepare some."""
    sets = action == sqlite3.SQLITE_PRAGMA and name not in ("data_version", "page_size", "table_info")
    return sqlite3.SQLITE_DENY if sets or action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK


def _on_duckdb(database: str, query: str, prefix: str) -> Result:
    import duckdb

    _stamp(database)
    settings = {"threads": 1, "memory_limit": "1GB", "temp_directory": "", "autoinstall_known_extensions": False}
    with duckdb.connect(config=settings) as connection:
        try:
            connection.execute("ATTACH '{}' AS item (READ_ONLY); USE item".format(database.replace("'", "''")))
        except duckdb.Error as error:
            raise DatabaseError(f"the database {database} cannot be opened: {error}") from None
        connection.execute("SET enable_external_access = false; SET lock_configuration = true")
        timer = threading.Timer(3 * SECONDS, connection.interrupt)
        timer.start()
        try:
            if [statement.type.name for statement in connection.extract_statements(query)] != ["SELECT"]:
                raise QueryError("it is not one SELECT statement")
            return _fetched(connection.execute(prefix + query))
        except (duckdb.Error, ValueError, OverflowError) as error:
            raise QueryError(str(error).partition("\n")[0]) from None
        finally:
            timer.cancel()


def _fetched(cursor: Any) -> Result:
    if not cursor.description:
        raise QueryError("it is not a query")
    rows, size = [], 0
    while row := cursor.fetchone():
        rows.append(tuple(map(_comparable, row)))
        size += sum(len(cell) if isinstance(cell, str | bytes) else 8 for cell in rows[-1])
        if len(rows) > MAX_ROWS or size > _MAX_BYTES:
            raise QueryError(f"its result passes {MAX_ROWS:,} rows or {_MAX_BYTES >> 20} MB")
    return Result(len(cursor.description), rows)


def _comparable(cell: Any) -> Any:
    """A fraction keeps ten digits, since the order of a sum changes the last ones."""
    if isinstance(cell, float | Decimal):
        return str(cell) if not math.isfinite(cell) else int(cell) if cell == int(cell) else float(f"{cell:.10g}")
    return repr(cell) if isinstance(cell, list | dict) else cell
