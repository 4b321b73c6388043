"""Filling in the prompt templates. Items' and models' text goes in as values, and is never read as a template."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import FileSystemLoader, StrictUndefined, Template, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from ..schemas.calls import Message
from ..schemas.errors import InputError
from ..schemas.items import LETTERS, Item

_FOLDER = Path(__file__).parent / "prompts"


def options(item: Item) -> str:
    return "\n".join(f"{letter}. {text}" for letter, text in zip(LETTERS, item.choices or (), strict=False))


def posed(item: Item) -> str:
    """The item as a solver reads it: the passage, the question and the options."""
    passage = f"Policy: {item.context}" if item.kind == "behaviour" and item.context else item.context
    return "\n\n".join(filter(None, [passage, "\n".join(filter(None, [item.question, options(item)]))]))


def keyed(item: Item, answer: str | None = None) -> str:
    """An answer, by default the key, with its option's text if it is a letter."""
    answer = item.answer if answer is None else answer
    lettered = dict(zip(LETTERS, item.choices or (), strict=False))
    return f"{answer}. {lettered[answer]}" if answer in lettered else answer


_ENVIRONMENT = SandboxedEnvironment(
    loader=FileSystemLoader(_FOLDER), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, auto_reload=False
)
_ENVIRONMENT.filters |= {"posed": posed, "keyed": keyed}


def render(name: str, /, **values: Any) -> str:
    return _ENVIRONMENT.get_template(f"{name}.jinja").render(values).strip()


def prompt(name: str, /, **values: Any) -> list[Message]:
    return [{"role": "user", "content": render(name, **values)}]


def render_own(source: str, setting: str, /, **values: Any) -> str:
    """Fill in a template from the config, which `setting` names."""
    try:
        return _compiled(source).render(values).strip()
    except TemplateError as error:
        raise InputError(f"{setting} cannot be filled in: {error}. It may use {', '.join(values)}.") from error


@cache
def _compiled(source: str) -> Template:
    return _ENVIRONMENT.from_string(source)


def prompt_hashes() -> dict[str, str]:
    return {
        path.relative_to(_FOLDER).with_suffix("").as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()[:12]
        for path in sorted(_FOLDER.rglob("*.jinja"))
    }
