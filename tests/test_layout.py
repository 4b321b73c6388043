"""The rules of the source tree."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = [["cli"], ["flows"], ["tasks"], ["warehouse", "llm", "scoring", "formats", "report"], ["schemas"]]
DEPTH = {folder: depth for depth, folders in enumerate(LAYERS) for folder in folders}


def folders_imported(path):
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level == len(package) + 1:
            yield from [node.module.partition(".")[0]] if node.module else [name.name for name in node.names]


@pytest.mark.parametrize("folder", DEPTH)
def test_imports_run_one_way(folder):
    upward = [
        f"{path.relative_to(ROOT)} imports {other}"
        for path in (ROOT / folder).rglob("*.py")
        for other in folders_imported(path)
        if DEPTH.get(other, len(LAYERS)) < DEPTH[folder]
    ]
    assert not upward


@pytest.mark.parametrize("arguments", [["--help"], ["items", str(ROOT / "examples" / "word_problems.jsonl")]])
def test_quick_commands_load_no_slow_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "benchwright", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded and not loaded & {"litellm", "prefect", "great_expectations"}
