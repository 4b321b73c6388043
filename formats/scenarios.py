"""Reading scenarios from YAML."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from ..schemas.errors import InputError
from ..schemas.scenarios import Scenario

MOST_BYTES = 1_000_000
MOST_VALUES = 200_000
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.[0-9]+)?")


def read_scenarios(path: Path) -> list[Scenario]:
    """The scenarios of a file, or of every YAML file in a folder, by id. A file may hold several, parted by `---`."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a YAML file of scenarios, or a folder of them.")
    files = (
        sorted(file for file in path.rglob("[!.]*") if file.suffix in (".yaml", ".yml")) if path.is_dir() else [path]
    )
    scenarios = [scenario for file in files for scenario in _read(file)]
    if not scenarios:
        raise InputError(f"{path} holds no scenario. Give a YAML file of scenarios, or a folder of them.")
    name, times = Counter(scenario.id for scenario in scenarios).most_common(1)[0]
    if times > 1:
        raise InputError(f"{path}: {times} scenarios have the id {name!r}. Give each its own `id`.")
    return sorted(scenarios, key=lambda scenario: scenario.id)


def _read(file: Path) -> Iterator[Scenario]:
    try:
        if file.stat().st_size > MOST_BYTES:
            raise InputError(f"{file} is over {MOST_BYTES:,} bytes, the limit for a file of scenarios. Split it.")
        # Models write an accent as one character, and a key must match what they send.
        text = unicodedata.normalize("NFC", file.read_text(encoding="utf-8-sig"))
        documents = [_value(node, count()) for node in yaml.compose_all(text, yaml.BaseLoader)]
    except UnicodeError:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{file}{line} is not valid YAML: {error.problem}.") from None
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"{file} cannot be read: {' '.join(str(error).split())}") from None
    except RecursionError:
        raise InputError(f"{file} nests too deeply, or has an anchor that holds itself.") from None
    for document in documents:
        for fields in document if isinstance(document, list) else filter(None, [document]):
            try:
                yield Scenario.model_validate({"id": file.stem, **fields} if isinstance(fields, dict) else fields)
            except ValidationError as error:
                problems = [
                    f"{'.'.join(map(str, one['loc'])) or 'scenario'}: {one['msg'].removeprefix('Value error, ')}"
                    for one in error.errors()[:3]
                ]
                raise InputError(f"{file}: {'; '.join(problems)}.") from None


def _value(node: yaml.Node, seen: Iterator[int]) -> Any:
    """Only what JSON would call a number, a boolean or null is one. PyYAML makes 750 of 12:30, and false of NO."""
    if next(seen) > MOST_VALUES:
        raise yaml.YAMLError(f"its anchors expand to over {MOST_VALUES:,} values")
    if isinstance(node, yaml.ScalarNode):
        if node.style:
            return node.value
        if number := _NUMBER.fullmatch(node.value):
            return float(node.value) if number[1] else int(node.value)
        return _WORDS.get(node.value.lower(), node.value)
    if isinstance(node, yaml.SequenceNode):
        return [_value(child, seen) for child in node.value]
    assert isinstance(node, yaml.MappingNode)
    merged, own = {}, {}
    for key, child in node.value:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode) or (node.flow_style and child.value == "" and not child.style):
            raise yaml.YAMLError(f'line {line} has a key without a value; quote a placeholder, as in "{{amount}}"')
        if key.value in own:
            raise yaml.YAMLError(f"line {line} repeats the key {key.value}")
        if key.value == "<<" and isinstance(child, yaml.MappingNode):
            merged |= _value(child, seen)
        else:
            own[key.value] = _value(child, seen)
    return merged | own
