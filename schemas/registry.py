"""The one registry. Kinds, graders, operators, checks and flows are declared objects, found by name.

Built-in ones register just as a plug-in's do, with `register`.
"""

import importlib
import sys
from collections.abc import Collection, Iterator, Mapping
from typing import Any, Generic, Protocol, TypeVar

from .errors import InputError


class Named(Protocol):
    @property
    def name(self) -> str: ...


Entry = TypeVar("Entry", bound=Named)
Given = TypeVar("Given")

_REGISTRIES: list["Registry[Any]"] = []


class Registry(Mapping[str, Entry], Generic[Entry]):
    """Every registered instance of `base`, by name. `noun` is the word for one in messages.

    `builtins` names a module that registers the built-in ones. It is imported at first use.
    """

    def __init__(self, base: type[Entry], noun: str, builtins: str | None = None) -> None:
        self.base, self.noun, self._builtins = base, noun, builtins
        self._known: dict[str, Entry] = {}
        self._origins: dict[str, str] = {}
        _REGISTRIES.append(self)

    @property
    def _entries(self) -> dict[str, Entry]:
        if self._builtins:
            importlib.import_module(self._builtins)
        return self._known

    def missing(self, name: str) -> str:
        choose = f"Choose from {', '.join(self)}, or list" if len(self) else "List"
        return f"There is no {self.noun} named {name!r}. {choose} the module that registers it under `plugins`."

    def __getitem__(self, name: str) -> Entry:
        if (entry := self.get(name)) is None:
            raise InputError(self.missing(name))
        return entry

    def __contains__(self, name: object) -> bool:
        return name in self._known or name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, name: str, default: Any = None) -> Any:
        return self._known.get(name) or self._entries.get(name, default)

    def add(self, entry: Entry, origin: str) -> None:
        name = getattr(entry, "name", None)
        if not isinstance(name, str) or not name.replace("-", "_").isidentifier():
            raise InputError(f"The {self.noun} {type(entry).__name__} needs a `name` of letters, digits and _.")
        if name in self._entries:
            raise InputError(f"Two {self.noun}s are named {name!r}. Rename one of them.")
        self._known[name], self._origins[name] = entry, origin

    def forget(self, modules: Collection[str]) -> None:
        for name in [name for name, origin in self._origins.items() if origin in modules]:
            del self._known[name], self._origins[name]


def register(declared: Given) -> Given:
    """Make a kind, grader, operator or check known by its `name`. Takes an instance, or decorates a class."""
    entry = declared() if isinstance(declared, type) else declared
    for registry in _REGISTRIES:
        if isinstance(entry, registry.base):
            registry.add(entry, sys._getframe(1).f_globals["__name__"])
            return declared
    bases = ", ".join(registry.base.__name__ for registry in _REGISTRIES)
    raise InputError(f"{type(entry).__name__} cannot be registered: it must derive from one of {bases}.")


def forget(modules: Collection[str]) -> None:
    """Drop all that these modules registered, so that they can be imported again."""
    for registry in _REGISTRIES:
        registry.forget(modules)
