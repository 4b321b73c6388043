"""How many items each computed operator renews, and a blind check of the keys that `new_numbers` computes.

python -m benchmarks.new_numbers DATA                                  coverage
python -m benchmarks.new_numbers DATA --sample 150 --seed 1            problems to solve, without their keys
python -m benchmarks.new_numbers DATA --sample 150 --seed 1 --answers FILE     compare lines of "NUMBER ANSWER"
"""

import argparse
import time
from pathlib import Path
from random import Random

from benchwright.formats.items import read_items
from benchwright.schemas.items import Item
from benchwright.scoring.grading import parse_number
from benchwright.tasks.operators import Computed, operators_of

SETS = {
    "GSM8K": "gsm8k/test.jsonl",
    "SVAMP": "svamp/SVAMP.json",
    "MAWPS": "mawps/*.json",
    "CommonsenseQA": "commonsenseqa/dev_rand_split.jsonl",
    "MMLU": "mmlu/*.csv",
    "StrategyQA": "strategyqa/dev.json",
}


def read_set(data: Path, name: str) -> list[Item]:
    paths = sorted(data.glob(SETS[name]))
    if not paths:
        raise SystemExit(f"{data} holds no {SETS[name]}")
    return [item for path in paths for item in read_items(path).items]


def renew(items: list[Item], operator: str, seed: int) -> list[Item]:
    changed = (operators_of(Computed)[operator].change(item, Random(f"{seed}/{item.id}")) for item in items)
    return [item for item in changed if item]


def print_coverage(data: Path, seed: int) -> None:
    print("| set | items |", " | ".join(operators_of(Computed)), "| ms an item, all five |")
    for name in SETS:
        items, start = read_set(data, name), time.process_time()
        shares = [f"{len(renew(items, operator, seed)) / len(items):.1%}" for operator in operators_of(Computed)]
        milliseconds = 1000 * (time.process_time() - start) / len(items)
        print(f"| {name} | {len(items):,} |", " | ".join(shares), f"| {milliseconds:.1f} |")


def blind_check(data: Path, size: int, seed: int, answers: Path | None) -> None:
    renewed = renew(read_set(data, "GSM8K") + read_set(data, "SVAMP"), "new_numbers", seed)
    sample = list(enumerate(Random(seed).sample(renewed, size), 1))
    if answers is None:
        for number, item in sample:
            print(number, *f"{item.context or ''} {item.question}".split())
        return
    given = dict(line.split(maxsplit=1) for line in answers.read_text(encoding="utf-8").splitlines() if line.strip())
    differing = [(n, item) for n, item in sample if parse_number(given.get(str(n), "")) != parse_number(item.answer)]
    for number, item in differing:
        print(f"{number} ({item.id}): key {item.answer}, answered {given.get(str(number), 'nothing')}")
    print(f"{size - len(differing)} of {size} agree")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help=f"the folder that holds {', '.join(SETS.values())}")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sample", type=int, help="how many renewed GSM8K and SVAMP problems to draw")
    parser.add_argument("--answers", type=Path, help="a solver's answers to that sample")
    arguments = parser.parse_args()
    if arguments.sample:
        blind_check(arguments.data, arguments.sample, arguments.seed, arguments.answers)
    else:
        print_coverage(arguments.data, arguments.seed)


if __name__ == "__main__":
    main()
