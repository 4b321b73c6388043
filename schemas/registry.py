"""The one registry. Kinds, graders, operators, checks and flows are declared objects, found by name.

Built-in ones register just as a plug-in's do, with `register`.
"""

import inspect
from collections.abc import Iterator, Mapping
from typing import Any, Generic, Protocol, TypeVar

from .errors import InputError


class Named(Protocol):
    @property
    def name(self) -> str: ...


Entry = TypeVar("Entry", bound=Named)
Given = TypeVar("Given")

_REGISTRIES: list["Registry[Any]"] = []


class Registry(Mapping[str, Entry], Generic[Entry]):
    """Every registered instance of `base`, by name. `noun` is the word for one in messages."""

    def __init__(self, base: type[Entry], noun: str) -> None:
        self.base, self.noun = base, noun
        self._entries: dict[str, Entry] = {}
        _REGISTRIES.append(self)

    def __getitem__(self, name: str) -> Entry:
        if name not in self._entries:
            raise InputError(
                f"There is no {self.noun} named {name!r}. Choose from {', '.join(self)}, "
                "or list the module that registers it under `plugins` in the config."
            )
        return self._entries[name]

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, name: str, default: Any = None) -> Any:
        return self._entries.get(name, default)

    def add(self, entry: Entry) -> None:
        name = getattr(entry, "name", None)
        if not isinstance(name, str) or not name.isidentifier():
            raise InputError(f"The {self.noun} {type(entry).__name__} needs a `name` of letters, digits and _.")
        if name in self._entries:
            raise InputError(f"Two {self.noun}s are named {name!r}. Rename one of them.")
        self._entries[name] = entry

    def remove(self, name: str) -> None:
        del self._entries[name]


def register(declared: Given) -> Given:
    """Make a kind, grader, operator or check known by its `name`. Takes an instance, or decorates a class."""
    entry = declared() if inspect.isclass(declared) else declared
    for registry in _REGISTRIES:
        if isinstance(entry, registry.base):
            registry.add(entry)
            return declared
    bases = ", ".join(registry.base.__name__ for registry in _REGISTRIES)
    raise InputError(f"{type(entry).__name__} cannot be registered: it must derive from one of {bases}.")
