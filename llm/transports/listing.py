"""Checking a model's name against the list that its endpoint gives."""

from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from ...schemas.errors import InputError


def check_listed(name: str, listing: Any) -> None:
    """Raise InputError if the list is readable and lacks the name."""
    names: list[str] = []
    with suppress(LookupError, TypeError, AttributeError):
        entries = listing.get("data") or listing["models"]
        # A llama.cpp server with one model answers to any name.
        if len(entries) == 1 and entries[0].get("owned_by") == "llamacpp":
            return
        names = [(entry.get("id") or entry["name"]).removeprefix("models/") for entry in entries]
    # A tag after a colon, such as Ollama's `latest`, may be left out on either side.
    bare = name.removeprefix("models/")
    if names and not {bare, f"{bare}:latest", bare.partition(":")[0]} & set(names):
        nearest = ", ".join(get_close_matches(bare, names, 3, cutoff=0))
        raise InputError(
            f"its endpoint has no model {name!r}. The nearest: {nearest}. If it is unlisted, set `listed: false`."
        )
