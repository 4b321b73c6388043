"""The checks on families.

`gaps` evolves seeds whose simulated generator always plants a gap between a family's wording and its program.
`programs FOLDER` runs each family*.py below FOLDER, and the blind*.py beside it, in the sandbox and outside it.
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import benchwright
from benchwright.schemas.errors import GateFailed
from benchwright.tasks.operators.family import driver
from benchwright.tasks.operators.family.draws import draw_level, solve_draws
from tests.support.bench import Bench
from tests.support.providers import Provider
from tests.support.simulated_dials import GAPS, tally_answer
from tests.support.simulation import World, make_seeds


def gaps(count: int) -> None:
    """Each seed gets one try, so `count` families have a gap. As many sound ones show what the checks let through."""
    seeds, names = make_seeds(2 * count), list(GAPS)
    planted = {seed.id: names[at % len(names)] for at, seed in enumerate(seeds[:count])}
    changes = {seed.question: GAPS[planted[seed.id]] if seed.id in planted else {} for seed in seeds}
    world = World(seeds, families=lambda _, question: changes[question], blind_slips=0.05)
    gates = dict.fromkeys(["invalid_questions", "false_commitments", "dishonest_commitments"], 1)
    with tempfile.TemporaryDirectory() as folder, Provider(world.respond) as provider:
        bench = Bench(folder, provider, seeds, evolution={"operators": ["family"], "rounds": 1}, gates=gates)
        try:
            bench.flow(benchwright.evolve)
        except GateFailed as stop:
            print(stop)
        items = bench.sql("SELECT seed_id, question, answer, level FROM released_items")
    with_gap = Counter(planted[item["seed_id"]] for item in items if item["seed_id"] in planted)
    wrong = sum(str(tally_answer(item["question"])[0]) != item["answer"] for item in items)
    print(f"simulated: released {with_gap.total()} of {count} families with a gap {dict(with_gap)}")
    print(f"and {len(items) - with_gap.total()} of {count} sound ones; {wrong} released keys are wrong")


def _bare(path: Path) -> Any:
    names: dict[str, Any] = {"__name__": "program"}
    exec(compile(path.read_text(encoding="utf-8"), "<program>", "exec"), names)
    return SimpleNamespace(**names)


def programs(folder: Path) -> None:
    """Only for programs that you have read: half of this runs them with no sandbox."""
    driver.cpu_time = time.process_time
    same = total = 0
    for path in sorted(folder.rglob("family*.py")):
        blind, agrees = path.with_name(path.name.replace("family", "blind")), [True, True]
        for level in (1, 2, 3, 4):
            inside = draw_level(path.read_text(encoding="utf-8"), level, "seed", 5).draws
            outside = json.loads(json.dumps(driver.draws(_bare(path), level, f"seed:{level}", 5, 5, 0)["draws"]))
            agrees[0] &= [draw.model_dump() for draw in inside] == outside
            answers = [row.model_dump(exclude_none=True) for row in solve_draws(blind.read_text("utf-8"), inside)]
            agrees[1] &= answers == driver.answers(_bare(blind), [draw.params for draw in inside])
        print(path.relative_to(folder), agrees, flush=True)
        same, total = same + sum(agrees), total + 2
    print(f"{same} of {total} programs give the same results, on five draws at each of four levels")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["gaps", "programs"])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--families", type=int, default=100)
    options = parser.parse_args()
    programs(options.folder) if options.what == "programs" else gaps(options.families)
