"""Prints `docs/config.md` from the settings' own declarations."""

import json
from collections.abc import Iterator
from typing import get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from .config import Config

_OPENING = """\
<!-- Made by `python -m benchwright.schemas.reference > docs/config.md`. -->
# Config

Commands read `benchwright.yaml`, or the file that `--config` names; `benchwright init` writes one to start from.
`--set KEY=VALUE` overrides a setting for one run, as in `--set budget.usd=5`. An unknown key is an error. A run stores
its config, so the config names the variables that hold keys and never the keys themselves."""


def _section_in(field: FieldInfo) -> type[BaseModel] | None:
    """The settings nested under a field. A list of records is one value."""
    kinds = () if get_origin(field.annotation) is list else (field.annotation, *get_args(field.annotation))
    return next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)), None)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = to_jsonable_python(field.get_default(call_default_factory=True))
    return "" if value in (None, [], {}) else f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _tables(section: type[BaseModel], prefix: str) -> Iterator[str]:
    nested = {name: _section_in(field) for name, field in section.model_fields.items()}
    rows = [
        f"| `{name}` | {_default(field)} | {field.description} |"
        for name, field in section.model_fields.items()
        if not nested[name]
    ]
    if rows:
        yield "\n".join(
            [f"## {prefix[:-1] or 'Top level'}\n", "| key | default | meaning |", "| --- | --- | --- |", *rows]
        )
    for name, inner in nested.items():
        if inner:
            named = get_origin(section.model_fields[name].annotation) is dict
            yield from _tables(inner, f"{prefix}{name}.{'NAME.' if named else ''}")


def config_reference() -> str:
    return "\n\n".join([_OPENING, *_tables(Config, "")]) + "\n"


if __name__ == "__main__":
    print(config_reference(), end="")
