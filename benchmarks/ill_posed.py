"""How well a model finds ill-posed questions with the judges' own prompt, against ValiMath's human labels.

Run: python -m benchmarks.ill_posed ValiMath.jsonl BASE_URL MODEL
The file is `dataset/ValiMath.jsonl` of github.com/scuuy/MathQ-Verify. The endpoint must need no key.
"""

import argparse
import json
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import Request, urlopen

from benchwright.llm.structured import read
from benchwright.schemas.calls import Reply
from benchwright.schemas.items import Item
from benchwright.schemas.replies import Reading
from benchwright.scoring.intervals import wilson
from benchwright.tasks.prompting import prompt


def verdict(question: str, base_url: str, model: str) -> str | None:
    item = Item(id="q", question=question, answer="?", kind="text")
    body = json.dumps({"model": model, "messages": prompt("read", item=item, seed=None)}).encode()
    with urlopen(Request(f"{base_url}/chat/completions", body, {"content-type": "application/json"})) as response:
        text = json.load(response)["choices"][0]["message"]["content"]
    reading = read(Reply("", "stop", text), Reading)
    return reading and reading.well_posed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("base_url")
    parser.add_argument("model")
    parser.add_argument("--questions", type=int, default=100)
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.file.read_text(encoding="utf-8").splitlines()]
    rows = random.Random(0).sample(rows, options.questions)
    with ThreadPoolExecutor(len(rows)) as threads:
        verdicts = list(threads.map(lambda row: verdict(row["question"], options.base_url, options.model), rows))
    counts = Counter(zip(("yes" if row["gt"] else "no" for row in rows), verdicts, strict=True))
    print("(label, verdict):", dict(counts))
    for name, side in (("valid", "yes"), ("ill-posed", "no")):
        for metric, place in (("precision", 1), ("recall", 0)):
            share = wilson(counts[side, side], sum(count for pair, count in counts.items() if pair[place] == side))
            print(f"{name} {metric}: {share.value:.0%} [{share.low:.0%}, {share.high:.0%}] of {share.n}")


if __name__ == "__main__":
    main()
