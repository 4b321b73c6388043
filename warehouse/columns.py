"""A row model's fields as SQL columns."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from ..schemas.tables.base import Row

# Times are plain UTC timestamps: a zoned one makes DuckDB clients need the ICU extension or pytz.
_SQL_TYPES = {
    str: "VARCHAR",
    Literal: "VARCHAR",
    int: "BIGINT",
    float: "DOUBLE",
    bool: "BOOLEAN",
    datetime: "TIMESTAMP",
    list: "VARCHAR[]",
    dict: "JSON",
}


@dataclass(frozen=True)
class Column:
    name: str
    sql_type: str
    nullable: bool
    allowed: tuple[str, ...]
    """The closed set of values, if the column has one."""
    description: str

    @property
    def meaning(self) -> str:
        """The description, with the allowed values if it does not give them all."""
        if set(self.allowed) <= set(re.findall(r"\w+", self.description)):
            return self.description
        return f"{self.description} One of: {', '.join(self.allowed)}."


@cache
def columns(model: type[Row]) -> tuple[Column, ...]:
    found = []
    for name, field in model.model_fields.items():
        kind: Any = field.annotation
        nullable = get_origin(kind) in (Union, UnionType)
        if nullable:
            kind = next(option for option in get_args(kind) if option is not NoneType)
        allowed = get_args(kind) if get_origin(kind) is Literal else ()
        found.append(Column(name, _SQL_TYPES[get_origin(kind) or kind], nullable, allowed, field.description or ""))
    return tuple(found)
