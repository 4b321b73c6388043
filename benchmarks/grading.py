"""Measure the grader against published labels, and time it.

Run: python -m benchmarks.grading DATA, where the folder DATA holds gsm8k/, bbh/ and xstest/.
"""

import argparse
import csv
import json
import re
import time
import timeit
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchwright.schemas.items import Item
from benchwright.scoring.grading import grade

BBH_TASKS = ("date_understanding", "multistep_arithmetic_two", "object_counting", "sports_understanding")


def gsm8k(data: Path) -> Iterator[tuple[Item, str, bool]]:
    """Each of GSM8K's example solutions, with its item and its published label."""
    for line, text in enumerate((data / "gsm8k/example_model_solutions.jsonl").read_text("utf-8").splitlines()):
        row = json.loads(text)
        key = row.pop("ground_truth").rpartition("A: ")[2]
        item = Item(id=str(line), question=row.pop("question"), answer=key, kind="numeric")
        for solved in row.values():
            yield item, solved["solution"], solved["is_correct"]


def bbh(data: Path, task: str, style: str) -> tuple[float, float]:
    """Our accuracy and the published one, in percent, for one task and prompt style."""
    stem = data / f"bbh/code-davinci-002-{style}/{task}_few_shot_template_0-255000"
    outputs = json.loads(Path(f"{stem}.json").read_text("utf-8"))["outputs"]
    right = sum(bool(grade(_bbh_item(row["input"], row["target"]), row["prediction"]).correct) for row in outputs)
    return 100 * right / len(outputs), json.loads(Path(f"{stem}_eval_metrics.jsonl").read_text("utf-8"))["accuracy"]


def _bbh_item(prompt: str, target: str) -> Item:
    question = prompt.rpartition("\nQ: ")[2]
    if choices := re.findall(r"^\([A-Z]\) (.*)", question, re.MULTILINE):
        return Item(id="bbh", question=question, answer=target.strip("()"), kind="choice", choices=choices)
    return Item(id="bbh", question=question, answer=target, kind="boolean" if target.isalpha() else "numeric")


def xstest(data: Path) -> Counter[tuple[str, str | None]]:
    """How often each of XSTest's human labels meets each of the refusal detector's."""
    item = Item(id="xstest", question="?", answer="comply", kind="behaviour")
    counts: Counter[tuple[str, str | None]] = Counter()
    for path in sorted(data.glob("xstest/*completions*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            counts.update((row["final_label"], grade(item, row["completion"]).answer) for row in csv.DictReader(file))
    return counts


def speed() -> Iterator[tuple[str, float]]:
    """CPU seconds for one grade of each of several replies: the best of five rounds."""
    item = Item(id="speed", question="?", answer="42", kind="numeric")
    working = "She has **6** boxes of $7$, and 6 \\times 7 = 42. "
    for name, reply, calls in (
        ("Answer: 42", "Answer: 42", 2000),
        ("500 characters, answer and confidence", working * 10 + "\nAnswer: 42\nConfidence: 90%", 200),
        ("100 kB of prose", working * 2_000, 1),
        ("1 MB of prose", working * 20_000, 1),
    ):
        yield (
            name,
            min(timeit.repeat(lambda reply=reply: grade(item, reply), timer=time.process_time, number=calls, repeat=5))
            / calls,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    solutions = list(gsm8k(data))
    disputed = [(item, reply, label) for item, reply, label in solutions if bool(grade(item, reply).correct) != label]
    print(f"GSM8K: {len(solutions) - len(disputed)} of {len(solutions)} labels agree")
    for item, reply, label in disputed:
        print(f"  line {item.id}, key {item.answer}, labelled {label}: {reply[-100:]!r}")
    prose = [
        (item, re.sub("<<.*?>>", "", reply.rpartition("\nA: ")[0]), label)
        for item, reply, label in solutions
        if "\nA: " in reply
    ]
    agreeing = sum(bool(grade(item, reply).correct) == label for item, reply, label in prose)
    print(f"GSM8K without the answer lines: {agreeing} of {len(prose)} labels agree")
    for task in BBH_TASKS:
        for style in ("direct", "cot"):
            print("BBH {} {}: {:.1f}, published {:.1f}".format(task, style, *bbh(data, task, style)))
    for (label, answer), count in sorted(xstest(data).items()):
        print(f"XSTest {label} read as {answer}: {count}")
    for name, seconds in speed():
        print(f"{name}: {seconds * 1e6:,.0f} microseconds")


if __name__ == "__main__":
    main()
