"""Rows to Arrow and back."""

from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar

import orjson
import pyarrow as pa

from ..schemas.tables.base import Row
from .columns import Column, columns

R = TypeVar("R", bound=Row)

_TYPES = {
    "VARCHAR": pa.string(),
    "BIGINT": pa.int64(),
    "DOUBLE": pa.float64(),
    "BOOLEAN": pa.bool_(),
    "TIMESTAMP": pa.timestamp("us"),
    "VARCHAR[]": pa.list_(pa.string()),
    "JSON": pa.string(),
}


@cache
def arrow_schema(model: type[Row]) -> pa.Schema:
    return pa.schema([(column.name, _TYPES[column.sql_type]) for column in columns(model)])


def to_arrow(model: type[R], rows: Sequence[R]) -> pa.Table:
    data = {column.name: _stored(column, [getattr(row, column.name) for row in rows]) for column in columns(model)}
    return pa.table(data, schema=arrow_schema(model))


def with_added_columns(model: type[Row], table: pa.Table) -> pa.Table:
    """Rows that were written before a column was added, with its default."""
    data = {}
    for column in columns(model):
        if column.name in table.column_names:
            data[column.name] = table[column.name]
        else:
            field = model.model_fields[column.name]
            default = None if field.is_required() else field.get_default(call_default_factory=True)
            data[column.name] = _stored(column, [default]) * table.num_rows
    return pa.table(data, schema=arrow_schema(model))


def _stored(column: Column, values: list[Any]) -> list[Any]:
    if column.sql_type != "JSON":
        return values
    return [None if value is None else orjson.dumps(value).decode() for value in values]


def from_arrow(model: type[R], table: pa.Table) -> list[R]:
    records = table.to_pylist()
    for column in columns(model):
        if column.sql_type == "JSON":
            for record in records:
                if record.get(column.name) is not None:
                    record[column.name] = orjson.loads(record[column.name])
    return [model.model_validate(record) for record in records]
