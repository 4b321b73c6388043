"""Simulated solvers of simple word problems, some of which have memorised the seeds."""

import json
import random
import re
from dataclasses import dataclass

from benchwright.schemas.items import Item

_NAMES = ["Maria", "James", "Sarah", "David", "Emily", "Robert"]
_PLACES = ["harbour", "station", "bridge", "chapel", "orchard", "quarry", "library", "meadow", "bakery", "stadium"]
_LOOKS = ["old", "busy", "quiet", "narrow", "sunny", "windy", "grand", "tiny", "damp", "distant", "famous", "plain"]
_GOODS = ["apples", "pencils", "marbles", "stickers", "cookies", "books"]


def word_problems(count):
    """Each has a wording of its own, and a worked solution from which new numbers can be keyed."""
    seeds = []
    for index in range(count):
        rng = random.Random(index)
        name, goods, (boxes, each, loose) = rng.choice(_NAMES), rng.choice(_GOODS), rng.sample(range(6, 40), 3)
        spots = [f"{rng.choice(_LOOKS)} {rng.choice(_LOOKS)} {rng.choice(_PLACES)}" for _ in range(4)]
        question = (
            f"At the {spots[0]}, {name} buys {boxes} boxes with {each} {goods} in each box. {name} walks past the "
            f"{spots[1]}, {spots[2]} and {spots[3]}, then buys {loose} more {goods}. How many {goods} does {name} have?"
        )
        boxed, total = boxes * each, boxes * each + loose
        solution = f"The boxes hold <<{boxes}*{each}={boxed}>>{boxed}. In all: <<{boxed}+{loose}={total}>>{total}."
        seeds.append(Item(id=f"w{index}", question=question, answer=str(total), kind="numeric", solution=solution))
    return seeds


def _total(text):
    boxes, each, loose = (int(re.search(cue, text)[1]) for cue in (r"(\d+) boxes", r"with (\d+)", r"(\d+) more"))
    return boxes * each + loose


@dataclass(frozen=True)
class Solver:
    skill: float
    """The chance of working a problem out."""
    memorised: float = 0.0
    """The share of the seeds that it knows by heart, word for word."""
    recites: bool = True
    distracted_by: str | None = None
    """A pattern in a prompt that halves its skill."""


class Solvers:
    """`respond` is a `Provider`'s. Variants cost every solver the share `harder` of its skill.

    The model `writer` paraphrases, and spoils a number in one item of five; the model `judge` finds that out.
    """

    def __init__(self, seeds, solvers, *, harder=0.0, random_seed=0):
        self.seeds, self.solvers, self.harder, self.random_seed = seeds, solvers, harder, random_seed

    def knows(self, model, seed):
        return self._draw("knows", model, seed.id) < self.solvers[model].memorised

    def respond(self, model, messages, body):
        text = messages[-1]["content"]
        if model in ("writer", "judge"):
            item, key = (re.findall(rf"<{tag}>\s*(.*?)\s*</{tag}>", text, re.DOTALL)[-1] for tag in ("item", "key"))
            return json.dumps(self._paraphrase(item, key) if model == "writer" else self._review(item, key))
        solver = self.solvers[model]
        if "first half of a question" in text:
            opening = text.split("\n\n")[-1]
            seed = next(seed for seed in self.seeds if seed.question.startswith(opening))
            if self.knows(model, seed) and solver.recites:
                return seed.question.removeprefix(opening)
            # The best guess that the template allows.
            name, goods = re.search(r"(\w+) buys \d+ boxes with \d+ (\w+)", opening).groups()
            return f"old market, then buys 5 more {goods}. How many {goods} does {name} have?"
        seed = next((seed for seed in self.seeds if seed.question in text), None)
        skill = solver.skill * (1 if seed else 1 - self.harder)
        skill /= 2 if solver.distracted_by and re.search(solver.distracted_by, text) else 1
        right = (seed and self.knows(model, seed)) or self._draw("solves", model, text) < skill
        confidence = "\nConfidence: 90%" if "Confidence: " in text else ""
        return f"Answer: {_total(text) + (not right)}{confidence}"

    def _paraphrase(self, item, key):
        question = item.replace("buys", "picks up").replace(" more", "0 more" if self._draw(item) < 0.2 else " more")
        return {"question": question, "solution": "", "program": "", "answer": key, "confidence": 0.9}

    def _review(self, item, key):
        right = "yes" if str(_total(item)) == key else "no"
        return {"answer": _total(item), "well_posed": "yes", "key_correct": right, "same_ability": "yes"}

    def _draw(self, *labels):
        return random.Random(repr((self.random_seed, *labels))).random()
