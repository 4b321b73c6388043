"""The built-in kinds of item, one a file. Importing this registers them."""

from . import behaviour, boolean, choice, numeric, text

__all__ = ["behaviour", "boolean", "choice", "numeric", "text"]
