"""The built-in kinds of item, one a file. Importing this registers them."""

from . import behaviour, boolean, choice, code, literal, multi_choice, numeric, sql, text

__all__ = ["behaviour", "boolean", "choice", "code", "literal", "multi_choice", "numeric", "sql", "text"]
