"""Reading the config file, and the `KEY=VALUE` settings that override it."""

import copy
import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError

from ..schemas.config import Config
from ..schemas.errors import InputError
from ..schemas.kinds import GRADERS
from ..schemas.plugins import load_plugins

DEFAULT_CONFIG = "benchwright.yaml"

Setting = tuple[str, ...]
"""The path to one value, such as ("budget", "usd")."""

_YAML_HINTS = {
    "'\\t'": "Indent with spaces, not tabs.",
    "mapping values": "Check the indentation, that an ordinary space follows each colon, and that text with a colon "
    "in it is quoted.",
    "escape": "Put a Windows path in single quotes.",
    "unhashable": "Put quotes round a template.",
}
_FIXES = {
    "string_type": "should be text; put quotes round it",
    "string_pattern_mismatch": "may hold only letters, digits, spaces, dots, hyphens and underscores",
    "int_parsing": "should be a whole number, without separators or units",
    "float_parsing": "should be a number, without separators or units",
}


@dataclass(frozen=True)
class Setup:
    """A checked config, with the file that it came from."""

    config: Config
    path: str | None = None
    file: dict[str, Any] = field(default_factory=dict)


def load_config(source: Config | str | Path | None, settings: Sequence[str] = ()) -> Setup:
    """`source` with the `KEY=VALUE` settings applied and its plug-ins loaded. Without a source, the defaults."""
    if source is None or isinstance(source, Config):
        raw = source.model_dump(exclude_unset=True) if source else {}
        setup = Setup(parse_config(with_settings(raw, parse_settings(settings))))
    else:
        path = Path(source).expanduser().resolve()
        raw = read_config_file(path)
        setup = Setup(parse_config(with_settings(raw, parse_settings(settings)), str(source)), str(path), raw)
    load_plugins(setup.config.plugins, setup.path)
    if (grader := setup.config.solver.grader) and grader not in GRADERS:
        raise InputError(f"solver.grader: {GRADERS.missing(grader)}")
    return setup


def benchmark_of(source: Config | str | None) -> str | None:
    """The benchmark that a command is about: that of the given config, or else of the present folder's.

    Only the name is read, because a mistake elsewhere in the file must not hide the run that it stopped.
    """
    if isinstance(source, Config):
        return source.name
    raw = _unchecked(source)
    return None if raw is None else str(raw.get("name", Config.model_fields["name"].default))


def remote_of(source: Config | str | None) -> str | None:
    """Likewise its `remote`."""
    if isinstance(source, Config):
        return source.remote
    remote = (_unchecked(source) or {}).get("remote")
    return str(remote) if remote else None


def _unchecked(source: str | None) -> dict[str, Any] | None:
    try:
        return read_config_file(Path(source or DEFAULT_CONFIG).expanduser())
    except InputError:
        if source:
            raise
        return None


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        # YAML lets a repeated key replace the first, which could drop a model or a budget unseen.
        seen = set()
        for key, value in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"{key.value} is set twice", problem_mark=key.start_mark)
                seen.add(key.value)
                # To YAML, {calls: 50,000} is 50 calls and a key 000, and {usd:20} is a key that sets nothing.
                if node.flow_style and value.value == "" and value.tag.endswith(":null"):
                    problem = (
                        f"{key.value[:40]!r} has no value. Within braces, put a space after each colon, write "
                        "numbers without commas, and quote any text that holds a comma"
                    )
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        mapping = super().construct_mapping(node, deep)
        return {str(key): value for key, value in mapping.items() if value is not None}


def read_config_file(path: Path) -> dict[str, Any]:
    """The file's settings, unchecked, with `seeds` made absolute."""
    try:
        raw = yaml.load(path.read_bytes(), _Loader) or {}
    except OSError as error:
        raise InputError(f"Cannot read the config {path}: {error.strerror}. `benchwright init` writes one.") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = next((f" {hint}" for cue, hint in _YAML_HINTS.items() if cue in str(error.problem)), "")
        raise InputError(f"{path}{line} is not valid YAML: {error.problem}.{hint}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8.") from error
    if not isinstance(raw, dict):
        raise InputError(f"{path} should hold settings such as `models:`. `benchwright init` writes an example.")
    if isinstance(raw.get("seeds"), str):
        raw["seeds"] = absolute_source(raw["seeds"], path.parent)
    return raw


def absolute_source(source: str, folder: Path = Path()) -> str:
    """A file's full path, so that a rerun finds it from anywhere. A data set reference stays as it is."""
    return source if "://" in source else str((folder / Path(source).expanduser()).resolve())


def item_source(given: str | None, setup: Setup) -> str:
    """The items that a command names, or else the config's seeds."""
    source = given or setup.config.seeds
    if not source:
        raise InputError("No items are named. Give a file on the command line, or set `seeds` in the config.")
    return absolute_source(source)


def parse_settings(pairs: Sequence[str]) -> dict[Setting, Any]:
    """Read `budget.usd=5` and its like. Quotes keep a name with dots whole: `models."gpt-4.1".rpm=60`."""
    settings = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not key or not equals:
            raise InputError(f"--set takes KEY=VALUE, such as budget.usd=5, not {pair!r}.")
        value = _value(text)
        path: list[str] = []
        for index, piece in enumerate(key.strip().split('"')):
            path += [piece] if index % 2 else filter(None, piece.split("."))
        settings[tuple(path)] = value
    return settings


def _value(text: str) -> Any:
    """Only brackets, quotes or a single word are read as YAML, which would cut `Answer #1` short and nest `Q: x`."""
    if not text.lstrip().startswith(("[", "{", '"', "'")) and not re.fullmatch(r"[\w.+~-]*", text.strip()):
        return text
    try:
        value = yaml.load(text, _Loader)
    except yaml.YAMLError:
        return text
    return text if isinstance(value, date) else value


def with_settings(raw: Mapping[str, Any], settings: Mapping[Setting, Any]) -> dict[str, Any]:
    """A copy of `raw` with each setting applied. None puts a setting back to its default."""
    changed = copy.deepcopy(dict(raw))
    for path, value in settings.items():
        section = changed
        for name in path[:-1]:
            if not isinstance(section.get(name), dict):
                section[name] = {}
            section = section[name]
        if value is None:
            section.pop(path[-1], None)
        else:
            section[path[-1]] = value
    return changed


def flatten(raw: Mapping[str, Any], above: Setting = ()) -> dict[Setting, Any]:
    flat = {}
    for name, value in raw.items():
        flat |= flatten(value, (*above, name)) if isinstance(value, dict) else {(*above, name): value}
    return flat


def parse_config(raw: Mapping[str, Any], origin: str = "the config") -> Config:
    try:
        return Config.model_validate(dict(raw))
    except ValidationError as error:
        # A misspelt key also leaves the real one missing: the misspelling is the one to name.
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        problems = [_describe(tuple(map(str, fault["loc"])), fault["type"], fault["msg"]) for fault in faults[:3]]
        raise InputError(f"In {origin}: {'; '.join(problems)}") from None


def _describe(path: Setting, fault: str, message: str) -> str:
    name = ".".join(path)
    if fault != "extra_forbidden":
        message = message.removeprefix("Value error, ")
        return f"{name} {_FIXES[fault]}" if fault in _FIXES else f"{name}: {message}" if name else message
    known = _known_keys(path[:-1])
    close = difflib.get_close_matches(path[-1].lower(), known, n=1)
    return f"unknown key {name} ({f'did you mean {close[0]}?' if close else 'the keys are ' + ', '.join(known)})"


def _known_keys(path: Setting) -> list[str]:
    section: type[BaseModel] = Config
    for name in path:
        if declared := section.model_fields.get(name):
            kinds = (declared.annotation, *get_args(declared.annotation))
            section = next((k for k in kinds if isinstance(k, type) and issubclass(k, BaseModel)), section)
    return list(section.model_fields)
