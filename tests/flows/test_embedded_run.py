"""The main job on a real model, which the first run downloads (270 MB)."""

from pathlib import Path

import yaml

from benchwright.warehouse.store import Warehouse
from support.bench import cli

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_example_runs_on_the_smallest_model(prefect_server, tmp_path):
    config = yaml.safe_load((EXAMPLES / "embedded.yaml").read_text(encoding="utf-8"))
    config["models"] = {"tiny": {"model": "local/HuggingFaceTB/SmolLM2-135M-Instruct", "max_explanation": 20}}
    config["roles"] = {"generator": "tiny", "judges": ["tiny"]}
    config["solver"] = {"max_tokens": 32, "examples": config["solver"]["examples"][:1]}
    config["gates"] = {"unreadable_replies": 1, "cut_off_replies": 1}
    (tmp_path / "benchwright.yaml").write_text(yaml.safe_dump(config), encoding="utf-8")
    seeds = (EXAMPLES / "word_problems.jsonl").read_text(encoding="utf-8").splitlines(keepends=True)
    (tmp_path / "word_problems.jsonl").write_text("".join(seeds[:3]), encoding="utf-8")

    done = cli("evolve", cwd=tmp_path)

    assert "Traceback" not in done.stderr
    query = Warehouse(tmp_path / "benchwright-data").query
    assert len(query("FROM responses WHERE purpose = 'score' AND item_id = seed_id AND length(reply) > 0")) == 3
    assert not query("FROM calls WHERE finish = 'error' OR output_tokens = 0")
    assert not query("FROM calls WHERE draw LIKE 'read%' AND length(reply->>'explanation') > 20")
    # So small a model may solve no seed, or reject every chain. Then the run must say so, and release nothing.
    if query("FROM verdicts WHERE step = 'confirm' AND passed"):
        assert done.returncode == 0 and query("FROM released_items")
    else:
        assert done.returncode == 3 and "nothing is released" in done.stderr and not query("FROM released_items")
