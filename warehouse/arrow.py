"""Rows to Arrow and back."""

from collections.abc import Sequence
from functools import cache
from typing import TypeVar

import orjson
import pyarrow as pa

from ..schemas.tables.base import Row
from .columns import columns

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
    data = {}
    for column in columns(model):
        values = [getattr(row, column.name) for row in rows]
        if column.sql_type == "JSON":
            values = [None if value is None else orjson.dumps(value).decode() for value in values]
        data[column.name] = values
    return pa.table(data, schema=arrow_schema(model))


def from_arrow(model: type[R], table: pa.Table) -> list[R]:
    records = table.to_pylist()
    for column in columns(model):
        if column.sql_type == "JSON":
            for record in records:
                if record.get(column.name) is not None:
                    record[column.name] = orjson.loads(record[column.name])
    return [model.model_validate(record) for record in records]
