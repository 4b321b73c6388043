"""The package as users install it, run outside the checkout."""

import subprocess
from pathlib import Path

import pytest

from support.simulation import make_seeds

ROOT = Path(__file__).parents[1]


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_evolves_and_reports(bench, tmp_path, source):
    run("git", "clone", "--quiet", ROOT, "clone", cwd=tmp_path)
    package = f"git+{(tmp_path / 'clone').as_uri()}"
    if source == "wheel":
        run("uv", "build", "--wheel", "--out-dir", "dist", "clone", cwd=tmp_path)
        (package,) = (tmp_path / "dist").glob("*.whl")
    run("uv", "venv", "env", cwd=tmp_path)
    run("uv", "pip", "install", "--python", "env", "--constraints", ROOT / "constraints.txt", package, cwd=tmp_path)
    command = tmp_path / "env" / "bin" / "benchwright"

    assert "smol-1.7b" in run(command, "evolve", "--estimate", cwd=tmp_path)
    sim = bench(make_seeds(6), evolution={"rounds": 1, "candidates": 4})
    assert "Release 1 of sim" in run(command, "evolve", cwd=sim.folder)
    assert Path(run(command, "report", cwd=sim.folder).strip()).stat().st_size > 0
