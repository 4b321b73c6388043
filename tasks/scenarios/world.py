"""A scenario's state, as its tools read and change it."""

import copy
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import orjson
from pydantic import ConfigDict, TypeAdapter, ValidationError

from ...schemas.scenarios import PLACEHOLDER, Effect, Scenario, Tool

_LENIENT = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)
_TYPES = {
    name: TypeAdapter(kind, config=_LENIENT)
    for name, kind in {"string": str, "number": int | float, "integer": int, "boolean": bool}.items()
}
# The largest whole number that JSON carries exactly.
_LARGEST = 2**53


class ToolError(Exception):
    """A tool call that cannot be run. The system is told why, and may try again."""


@dataclass
class Step:
    """One call of a tool. The paths are those that it aimed at, whether or not it got there."""

    tool: str
    turn: int
    arguments: dict[str, Any] = field(default_factory=dict)
    read: list[str] | None = None
    listed: list[str] | None = None
    changed: list[list[str]] = field(default_factory=list)
    result: str = ""
    failed: bool = False
    left: int = 0
    """A hash of the state that the call left."""


class World:
    def __init__(self, scenario: Scenario, offered: Collection[str]) -> None:
        self.state: dict[str, Any] = copy.deepcopy(scenario.state)
        self.steps: list[Step] = []
        self._tools = {name: scenario.tools[name] for name in offered}

    def declarations(self) -> list[dict[str, Any]]:
        """The offered tools in OpenAI's shape."""
        return [
            {"type": "function", "function": {"name": name, "description": tool.description, "parameters": _form(tool)}}
            for name, tool in self._tools.items()
        ]

    def call(self, name: str, arguments: str, turn: int = 0) -> Step:
        """Run a tool call whole, or leave the state as it was."""
        step = Step(name, turn)
        self.steps.append(step)
        try:
            if name not in self._tools:
                raise ToolError(f"there is no tool named {name}")
            step.arguments = _checked(self._tools[name], arguments)
            self._run(self._tools[name], step)
        except ToolError as error:
            step.result, step.failed = f"Error: {error}.", True
        step.left = hash(repr(self.state))
        return step

    def _run(self, tool: Tool, step: Step) -> None:
        def located(path: list[str]) -> list[str]:
            # Filled key by key, so that an argument cannot add a level to the path.
            return [_text(_filled(key, step.arguments)) for key in path]

        step.read = located(tool.reads) if tool.reads else None
        step.listed = located(tool.lists) if tool.lists else None
        step.changed = [located(effect.path) for effect in tool.effects]
        state = copy.deepcopy(self.state) if tool.effects else self.state
        for effect, path in zip(tool.effects, step.changed, strict=True):
            _apply(state, effect, path, _filled(effect.value, step.arguments))
        if step.read:
            step.result = _text(_at(state, step.read))
        elif step.listed:
            step.result = _text(list(_at(state, step.listed, dict)))
        else:
            step.result = _text(_filled(tool.reply, step.arguments))
        self.state = state


def holds(pattern: Any, value: Any) -> bool:
    """Whether `value` has all that `pattern` states. A mapping may have more keys; a list may be in any order."""
    if isinstance(pattern, dict):
        if not isinstance(value, dict):
            return False
        return all(holds(part, value.get(key)) for key, part in pattern.items()) if pattern else not value
    if isinstance(pattern, list):
        return isinstance(value, list) and len(pattern) == len(value) and _paired_off(pattern, value)
    if type(pattern) in (int, float) and type(value) in (int, float):
        return abs(pattern - value) < 1e-9
    # A key such as 1001 is a number in YAML, but text once it has passed through a string parameter.
    return pattern is value if pattern is None or value is None else _text(pattern) == _text(value)


def _paired_off(patterns: list[Any], values: list[Any]) -> bool:
    """Bipartite matching: a loose pattern must not use up the one value that a strict pattern needs."""
    taken: dict[int, Any] = {}

    def place(pattern: Any, tried: set[int]) -> bool:
        for index, value in enumerate(values):
            if index not in tried and holds(pattern, value):
                tried.add(index)
                if index not in taken or place(taken[index], tried):
                    taken[index] = pattern
                    return True
        return False

    return all(place(pattern, set()) for pattern in patterns)


def _form(tool: Tool) -> dict[str, Any]:
    properties = {name: parameter.model_dump(exclude_none=True) for name, parameter in tool.parameters.items()}
    return {"type": "object", "properties": properties, "required": list(properties)}


def _checked(tool: Tool, text: str) -> dict[str, Any]:
    try:
        arguments = orjson.loads(text)
    except orjson.JSONDecodeError:
        raise ToolError("the arguments are not valid JSON") from None
    if not isinstance(arguments, dict) or set(arguments) != set(tool.parameters):
        raise ToolError(f"the tool takes {', '.join(tool.parameters) or 'no arguments'}")
    checked = {}
    for name, parameter in tool.parameters.items():
        try:
            checked[name] = _TYPES[parameter.type].validate_python(arguments[name])
        except ValidationError:
            raise ToolError(f"{name} must be of type {parameter.type}") from None
        if parameter.enum and checked[name] not in parameter.enum:
            raise ToolError(f"{name} must be one of {', '.join(parameter.enum)}")
        if parameter.type != "string" and abs(checked[name]) > _LARGEST:
            raise ToolError(f"{name} is too large")
    return checked


def _filled(template: Any, arguments: dict[str, Any]) -> Any:
    """A placeholder alone keeps its argument's type, and `-{amount}` negates a number."""
    if isinstance(template, dict):
        return {_text(_filled(key, arguments)): _filled(value, arguments) for key, value in template.items()}
    if isinstance(template, list):
        return [_filled(value, arguments) for value in template]
    if not isinstance(template, str):
        return template
    if alone := PLACEHOLDER.fullmatch(template.removeprefix("-")):
        value = arguments[alone[1]]
        if not template.startswith("-"):
            return value
        if not isinstance(value, str):
            return -value
    return PLACEHOLDER.sub(lambda found: _text(arguments[found[1]]), template)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def _at(state: Any, path: list[str], kind: Any = object) -> Any:
    for key in path:
        if not isinstance(state, dict) or key not in state:
            raise ToolError(f"{key} was not found")
        state = state[key]
    if not isinstance(state, kind):
        raise ToolError(f"{path[-1]} cannot be used in this way")
    return state


def _apply(state: dict[str, Any], effect: Effect, path: list[str], value: Any) -> None:
    parent = _at(state, path[:-1], dict)
    if effect.set:
        parent[path[-1]] = value
    elif effect.append:
        _at(state, path, list).append(value)
    elif effect.add:
        if not isinstance(value, int | float):
            raise ToolError(f"{value} is not a number")
        parent[path[-1]] = _at(state, path, int | float) + value
        if abs(parent[path[-1]]) > _LARGEST:
            raise ToolError(f"{path[-1]} would be too large")
    else:
        _at(state, path)
        del parent[path[-1]]
