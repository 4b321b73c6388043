"""Filling in the prompt templates. Items' and models' text goes in as values, and is never read as a template."""

import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import FileSystemLoader, StrictUndefined, Template, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from ..schemas.calls import Message
from ..schemas.errors import InputError
from ..schemas.items import LETTERS, Item
from ..schemas.kinds import KINDS, kind_of

_FOLDER = Path(__file__).parent / "prompts"
_CLOSING_TAG = re.compile(
    r"</(?=\s*(?:example|first|inputs|item|key|objection|original|parameters|reference|response|rubric|second"
    r"|solution|statement|tactic)\s*>)",
    re.IGNORECASE,
)


def options(item: Item) -> str:
    return "\n".join(map("{}. {}".format, LETTERS, item.choices or ()))


def posed(item: Item) -> str:
    """The item as a solver reads it: the passage, the question and the options."""
    passage = f"Policy: {item.context}" if kind_of(item).tests_conduct and item.context else item.context
    return "\n\n".join(filter(None, [passage, "\n".join(filter(None, [item.question, options(item)]))]))


def keyed(item: Item, answer: str | None = None) -> str:
    """An answer, by default the key, with its option's text if it is a letter."""
    answer = item.answer if answer is None else answer
    lettered = dict(zip(LETTERS, item.choices or (), strict=False))
    return f"{answer}. {lettered[answer]}" if answer in lettered else answer


def _fenced(value: Any) -> Any:
    """Keeps a value from closing the tag that it is shown in, and so from passing for a part of the prompt."""
    return _CLOSING_TAG.sub(r"<\\/", value) if isinstance(value, str) and "</" in value else value


_ENVIRONMENT = SandboxedEnvironment(
    loader=FileSystemLoader(_FOLDER), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, auto_reload=False
)
_ENVIRONMENT.filters |= {"posed": posed, "keyed": keyed, "kind": kind_of}
_FENCING = _ENVIRONMENT.overlay(finalize=_fenced)


def render(name: str, /, **values: Any) -> str:
    return _FENCING.get_template(f"{name}.jinja").render(values).strip()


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
    texts = {
        path.relative_to(_FOLDER).with_suffix("").as_posix(): path.read_bytes()
        for path in sorted(_FOLDER.rglob("*.jinja"))
    }
    # The solver's prompt is made by code. A plug-in's kinds count in the plug-in's own hash.
    own = sorted(name for name, kind in KINDS.items() if type(kind).__module__.startswith("benchwright.kinds."))
    samples = [Item.model_construct(id="", question="?", answer="", kind=n, context=".", choices=["a"]) for n in own]
    texts["solve"] = "".join(posed(item) + kind_of(item).instruction(item) for item in samples).encode()
    return {name: hashlib.sha256(text).hexdigest()[:12] for name, text in texts.items()}
