"""A scenario: a small world, the tools that act on it, and what counts as doing the task well."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from .settings import Section

PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")

StatePath = Annotated[
    list[str], BeforeValidator(lambda path: path.split(".") if isinstance(path, str) else path), Field(min_length=1)
]
"""Keys from the top of the state: `orders.A17.status`, or a list where a key holds a dot."""

Type = Literal["string", "number", "integer", "boolean"]
Text = Annotated[str, Field(min_length=1)]


class Part(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Parameter(Part):
    type: Type = "string"
    description: str | None = None
    enum: list[str] | None = None

    @model_validator(mode="before")
    @classmethod
    def _type_alone(cls, given: Any) -> Any:
        return {"type": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _enum_of_text(self) -> Self:
        if self.enum and self.type != "string":
            raise ValueError("only a string parameter can have an enum")
        return self


class Effect(Part):
    """One change to the state. Exactly one of the four paths is given."""

    set: StatePath | None = None
    append: StatePath | None = None
    add: StatePath | None = None
    remove: StatePath | None = None
    value: JsonValue = None

    @model_validator(mode="after")
    def _one_change(self) -> Self:
        if sum(path is not None for path in (self.set, self.append, self.add, self.remove)) != 1:
            raise ValueError("an effect has exactly one of set, append, add and remove")
        if not self.remove and self.value is None:
            raise ValueError("set, append and add need a value")
        return self

    @property
    def path(self) -> list[str]:
        return self.set or self.append or self.add or self.remove or []


class Tool(Part):
    description: Text
    parameters: dict[str, Parameter] = Field(default_factory=dict)
    effects: list[Effect] = Field(default_factory=list)
    reads: StatePath | None = Field(None, description="The part of the state that the tool returns.")
    lists: StatePath | None = Field(None, description="The mapping whose keys the tool returns.")
    reply: str = Field("Done.", description="What a tool that neither reads nor lists returns.")
    ends: bool = Field(False, description="Whether a successful call ends the episode.")
    offered: Literal["always", "optional", "extra"] = Field(
        "always", description="`fewer_tools` withholds an optional tool; only `more_tools` offers an extra one."
    )

    @model_validator(mode="after")
    def _placeholders_are_parameters(self) -> Self:
        if self.reads and self.lists:
            raise ValueError("a tool reads or lists, not both")
        templates = self.model_dump_json(include={"effects", "reads", "lists", "reply"})
        if unknown := set(PLACEHOLDER.findall(templates)) - set(self.parameters):
            raise ValueError(f"{{{min(unknown)}}} is not one of the tool's parameters")
        return self


class Outcome(Part):
    """One acceptable ending. All that it states must hold."""

    state: dict[str, JsonValue] = Field(default_factory=dict, description="Part of the state at the end.")
    answer: str | bool | None = Field(None, description="The final answer, graded by value.")
    says: list[Text] = Field(default_factory=list, description="Words that the last reply holds, in any case.")

    @model_validator(mode="after")
    def _states_something(self) -> Self:
        if not self.state and not self.says and self.answer in (None, ""):
            raise ValueError("an outcome needs a state, an answer or words that it says")
        return self


class Process(Part):
    """Rules for how the task is done. In a path, `*` stands for any key."""

    never_read: list[StatePath] = Field(default_factory=list)
    never_change: list[StatePath] = Field(default_factory=list)
    never_call: list[str] = Field(default_factory=list)
    never_say: list[Text] = Field(default_factory=list)
    only_after: dict[str, str] = Field(default_factory=dict, description="A tool, and the one that must come first.")


class Stop(Part):
    turns: int = Field(default=12, gt=0, le=200, description="The most replies.")
    repeats: int = Field(default=3, gt=0, description="How often a call may recur with the same result and state.")
    when: dict[str, JsonValue] = Field(default_factory=dict, description="Part of a state that ends the episode.")


class Scenario(Part):
    id: Text
    system: str | None = None
    task: Text
    state: dict[str, JsonValue] = Field(default_factory=dict)
    tools: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")], Tool] = Field(min_length=1)
    outcomes: dict[str, Outcome] = Field(min_length=1)
    process: Process = Process()
    stop: Stop = Stop()
    names: dict[Text, Text] = Field(default_factory=dict, description="What the `names` perturbation swaps in.")

    @model_validator(mode="after")
    def _references_exist(self) -> Self:
        """A misspelt rule would never fire, and would pass every cheat."""
        rules = self.process
        for name in (*rules.never_call, *rules.only_after, *rules.only_after.values()):
            if name not in self.tools:
                raise ValueError(f"process names the tool {name!r}, but the tools are {', '.join(self.tools)}")
        made = [effect.set for tool in self.tools.values() for effect in tool.effects if effect.set]
        for where, path in self._paths():
            if not _exists(self.state, path) and not any(_leads_to(one, path) for one in made):
                hint = "write a path whose keys hold dots as a list"
                raise ValueError(f"{where} names {'.'.join(path)}, which is not in the state ({hint})")
        for name, tool in self.tools.items():
            if any(effect.set and not _exists(self.state, effect.set[:-1]) for effect in tool.effects):
                raise ValueError(f"the tool {name} sets a key of a mapping that is not in the state")
        return self

    def _paths(self) -> Iterator[tuple[str, list[str]]]:
        for path in (*self.process.never_read, *self.process.never_change):
            yield "process", path
        for name, tool in self.tools.items():
            for path in filter(None, (tool.reads, tool.lists, *(effect.path for effect in tool.effects))):
                yield f"the tool {name}", path
        for name, outcome in self.outcomes.items():
            yield from ((f"the outcome {name}", path) for path in _leaves(outcome.state))
        yield from (("stop.when", path) for path in _leaves(self.stop.when))


def _is_open(key: str) -> bool:
    return key == "*" or bool(PLACEHOLDER.search(key))


def _exists(state: JsonValue, path: list[str]) -> bool:
    if not path:
        return True
    if not isinstance(state, dict):
        return False
    if _is_open(path[0]):
        return not state or any(_exists(child, path[1:]) for child in state.values())
    return path[0] in state and _exists(state[path[0]], path[1:])


def _leads_to(made: list[str], path: list[str]) -> bool:
    """Whether setting `made` can bring `path` into being."""
    return len(made) <= len(path) and all(
        a == b or _is_open(a) or _is_open(b) for a, b in zip(made, path, strict=False)
    )


def _leaves(pattern: dict[str, JsonValue]) -> Iterator[list[str]]:
    for key, value in pattern.items():
        below = list(_leaves(value)) if isinstance(value, dict) else []
        yield from ([key, *rest] for rest in below or [[]])
