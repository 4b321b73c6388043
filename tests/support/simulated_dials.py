"""What simulated models do with families, chains and combinations. They go by a question's wording alone."""

import json
import operator
import random
import re

from benchwright.schemas.items import Item

_VERBS = {"gains": "+", "loses": "-", "is multiplied by": "*"}
_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_STEP = re.compile(rf"It ({'|'.join(_VERBS)}) (\d+)\.")
_FAMILY = """
WORDS = {{"up": "gains", "down": "loses", "times": "is multiplied by", "late": {late!r}, "rare": {rare!r}}}

def sample(rng, level):
    kinds = [rng.choice(["up", "down", "times"]) for _ in range(level)]
    kinds += ["late"] * (level >= {high}) + ["rare"] * (rng.random() < 0.05)
    return {{"start": rng.randrange(100, 9000), "steps": [[kind, rng.randrange(2, 90)] for kind in kinds]}}

def question(p):
    steps = [f"It {{WORDS[kind]}} {{size}}." for kind, size in p["steps"]]
    {wording}
    return " ".join([f"Tally {name} starts at {{p['start']}}.", *steps, "What is it now?"])

def solve(p):
    value = p["start"]
    for kind, size in p["steps"]:
        value = value * size if kind == "times" else value - size if kind == "down" else value + size
    {solving}
    return str(value)
"""
GAPS = {
    "always": {"solving": "value += 1"},
    "a word at a high level": {"late": "loses"},
    "the program at a high level": {"solving": "value += len(p['steps']) > {high}"},
    "a word in one draw of twenty": {"rare": "loses"},
    "the program in one draw of twenty": {"solving": "value += p['start'] % 20 == 0"},
    "a sentence in one draw of twenty": {"wording": "steps += ['It gains 1.'] if p['start'] % 20 == 0 else []"},
    "a step left out in one draw of twenty": {"wording": "steps = steps[1:] if p['start'] % 20 == 0 else steps"},
}
"""Ways in which a family's wording differs from its program."""


def family_program(name, high=8, **changes):
    parts = {"late": "gains", "rare": "gains", "wording": "", "solving": ""} | changes
    return _FAMILY.format(
        name=name, high=high, **{part: text.replace("{high}", str(high)) for part, text in parts.items()}
    )


def tally_answer(question):
    """The answer to a family's question, and its steps."""
    value, steps = int(re.search(r"starts at (\d+)", question)[1]), _STEP.findall(question)
    for verb, size in steps:
        value = _OPERATIONS[_VERBS[verb]](value, int(size))
    return value, len(steps)


def blind_program(prompt, slip=""):
    """A solver that knows only the kinds of step that it was shown, and is right on the questions that it was shown."""
    signs, shown = {}, {}
    for question, text in re.findall(
        r"<example>\n(.*?)\n</example>\n<parameters>(.*?)</parameters>", prompt, re.DOTALL
    ):
        params, verbs = json.loads(text), _STEP.findall(question)
        shown[json.dumps(params)] = tally_answer(question)[0]
        if len(verbs) == len(params["steps"]):
            signs |= {kind: _VERBS[verb] for (kind, _), (verb, _) in zip(params["steps"], verbs, strict=True)}
    return f"""import json
def solve(p):
    value = p["start"]
    for kind, size in p["steps"]:
        value = {{"+": value + size, "-": value - size, "*": value * size}}[{signs!r}[kind]]
    return str({shown!r}.get(json.dumps(p), value){slip})
"""


def word_problems(count):
    """Sums whose numbers can be redrawn, so that they can be chained."""
    seeds = []
    for index in range(count):
        rng = random.Random(index)
        has, gets = rng.randrange(31, 60), rng.randrange(11, 30)
        things = "".join(rng.choices("bdfgklmnprt", k=6)) + "s"
        question = f"A farmer has {has} {things} and buys {gets} more. How many {things} does she have now?"
        solution = f"She has {has} + {gets} = <<{has}+{gets}={has + gets}>>{has + gets}."
        seeds.append(Item(id=f"w{index}", question=question, answer=str(has + gets), kind="numeric", solution=solution))
    return seeds


def chain_answer(question):
    """The answer to a chain of `word_problems`, and its parts."""
    value, parts = None, re.findall(r"^Part \d+\. (.*)$", question, re.MULTILINE)
    for part in parts:
        link = re.search(r"\[your answer to part \d+(?:, (plus|minus) (\d+))?\]", part)
        if link:
            part = part.replace(link[0], str(value + int(link[2] or 0) * (-1 if link[1] == "minus" else 1)))
        value = sum(map(int, re.findall(r"\d+", part)))
    return value, len(parts)
