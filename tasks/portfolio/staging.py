"""The ways in which a scenario is put to a system: unchanged, and perturbed."""

import re
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from ...schemas.errors import InputError
from ...schemas.scenarios import Scenario

UNCHANGED = "none"


@dataclass(frozen=True, slots=True)
class Staging:
    perturbation: str
    scenario: Scenario
    offered: list[str]
    """The tools, in the order that the system sees them."""


def stagings(scenario: Scenario) -> list[Staging]:
    """The scenario as written, then under each perturbation that would change it."""
    usual = _offered(scenario, "always", "optional")
    found = [Staging(UNCHANGED, scenario, usual)]
    if scenario.names:
        renamed = _renamed(scenario)
        found.append(Staging("names", renamed, _offered(renamed, "always", "optional")))
    changes = {
        "tool_order": usual[::-1],
        "fewer_tools": _offered(scenario, "always"),
        "more_tools": list(scenario.tools),
    }
    return found + [Staging(name, scenario, tools) for name, tools in changes.items() if tools != usual]


def _offered(scenario: Scenario, *kinds: str) -> list[str]:
    return [name for name, tool in scenario.tools.items() if tool.offered in kinds]


def _renamed(scenario: Scenario) -> Scenario:
    """Swap the names everywhere at once, rules and outcomes included, so that the task stays the same."""
    longest_first = "|".join(map(re.escape, sorted(scenario.names, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![A-Za-z0-9_])(?:{longest_first})(?![A-Za-z0-9_])")
    unused = set(scenario.names)

    def new_name(found: re.Match[str]) -> str:
        unused.discard(found[0])
        return scenario.names[found[0]]

    def swap(value: Any) -> Any:
        if isinstance(value, dict):
            swapped = {swap(key): swap(part) for key, part in value.items()}
            if len(swapped) < len(value):
                raise InputError(f"Scenario {scenario.id}: `names` gives two things one name. Choose unused names.")
            return swapped
        if isinstance(value, list):
            return [swap(part) for part in value]
        if type(value) is int and str(value) in scenario.names:
            return int(text) if (text := swap(str(value))).isdecimal() else text
        return pattern.sub(new_name, value) if isinstance(value, str) else value

    fields = swap(scenario.model_dump(exclude={"id", "names"}, exclude_defaults=True))
    if unused:
        raise InputError(f"Scenario {scenario.id}: `names` lists {min(unused)!r}, which is nowhere in the scenario.")
    try:
        return Scenario.model_validate({**fields, "id": scenario.id})
    except ValidationError as error:
        problem = error.errors()[0]["msg"]
        raise InputError(f"Scenario {scenario.id}: swapping its `names` breaks it ({problem}).") from None
