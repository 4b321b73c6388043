from dataclasses import dataclass

import pytest

from benchwright.schemas.errors import InputError
from benchwright.schemas.registry import Registry, register


@dataclass
class Tool:
    name: str = "saw"


TOOLS = Registry(Tool, "tool")


def test_classes_and_instances_register_once_by_name():
    assert register(Tool) is Tool and register(drill := Tool("drill")) is TOOLS["drill"] is drill
    assert list(TOOLS) == ["saw", "drill"] and "axe" not in TOOLS and TOOLS.get("axe") is None
    with pytest.raises(InputError, match=r"no tool named .axe.\. Choose from saw, drill"):
        TOOLS["axe"]
    with pytest.raises(InputError, match="Two tools are named 'saw'"):
        register(Tool())
    with pytest.raises(InputError, match="needs a `name`"):
        register(Tool("two words"))
    with pytest.raises(InputError, match="int cannot be registered"):
        register(3)
