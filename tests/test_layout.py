"""The rules of the source tree."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchwright.schemas.reference import config_reference

ROOT = Path(__file__).parents[1]
LAYERS = [["cli"], ["viewer"], ["flows"], ["runtime"], ["tasks"], ["warehouse", "llm", "formats", "report"]]
LAYERS += [["kinds"], ["scoring"], ["schemas"]]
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


def test_shared_code_imports_no_flows_package():
    tasks = ROOT / "tasks"
    shared = [path for folder in ("runner", "operators", "releases") for path in (tasks / folder).rglob("*.py")]
    shared += [path for path in tasks.glob("*.py") if path.stem not in ("doctor", "exporting")]  # Whole commands.
    flows = "audit|evaluation|evolution|games|nightly|rating|reporting|scenarios|traces"
    assert not [path.name for path in shared if re.search(rf"from \.+({flows})\.", path.read_text("utf-8"))]


@pytest.mark.parametrize("arguments", [["--help"], ["items", str(ROOT / "examples" / "word_problems.jsonl")]])
def test_quick_commands_load_no_slow_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "benchwright", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded and not loaded & {"litellm", "prefect", "great_expectations"}


def test_the_config_page_is_current():
    assert (ROOT / "docs" / "config.md").read_text(encoding="utf-8") == config_reference()


def test_links_between_pages_lead_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))]
    assert links and not [(page.name, link) for page, link in links if not (page.parent / link).exists()]
