"""The commands of docs/tutorial.md give the output that it shows."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from support.bench import cli

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "tutorial.md").read_text("utf-8")


def test_the_tutorial_shows_the_examples_own_config():
    assert (ROOT / "examples" / "tutorial" / "benchwright.yaml").read_text("utf-8") in PAGE


@pytest.mark.slow
def test_each_command_prints_what_is_shown(prefect_server, tmp_path):
    folder = shutil.copytree(ROOT / "examples" / "tutorial", tmp_path / "shop")
    steps = re.findall(r"^\$ benchwright (.+)\n((?:(?!\$ |```).*\n)*)", PAGE, re.MULTILINE)
    assert len(steps) == PAGE.count("\n$ ") > 0
    for command, shown in steps:
        done = cli(*shlex.split(command), cwd=folder)
        assert done.returncode == 0, done.stderr
        printed = " ".join((done.stdout + done.stderr).split())
        assert not [line for line in shown.splitlines() if " ".join(line.split()) not in printed], printed
