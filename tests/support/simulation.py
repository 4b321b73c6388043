"""Simulated models over a hidden truth. They see only the prompts, and the product sees only their replies.

The six pool models score from about 45% to 90% on numeric seeds, as the published six do on GSM8K.
"""

import hashlib
import json
import math
import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from benchwright.schemas.items import LETTERS, Item

from .simulated_dials import blind_program, chain_answer, family_program, tally_answer

POOL = {f"sim-{n}": ability for n, ability in enumerate((-1.5, -1.1, 0.1, 0.4, 1.2, 1.5), 1)}
HELD_OUT = {f"sim-held-{n}": ability for n, ability in enumerate((-1.4, -0.9, -0.2, 0.5, 1.1, 1.6), 1)}
JUDGES = ["sim-judge-a", "sim-judge-b", "sim-judge-c"]
GENERATOR = "sim-generator"

_OPTION = re.compile(r"^([A-Z])\. (.*)$", re.MULTILINE)
_SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
_WORDS = [a + b for a in _SYLLABLES for b in _SYLLABLES[::3]]


@dataclass(frozen=True)
class Settings:
    random_seed: int = 0
    seed_difficulty: tuple[float, float] = (-1.2, 1.2)
    """Mean and spread, in logits."""
    step: tuple[float, float] = (0.25, 0.8)
    """How much harder a candidate is than the mean of its demonstrations, or else than its seed."""
    slope_spread: float = 0.35
    trap: float = 0.3
    """The share of wrong answers that are an item's one tempting mistake. Half of the wrong keys are that mistake."""
    ill_posed: float = 0.1
    wrong_key: float = 0.1
    """Half are lasting mistakes, and half are slips that a blind answer makes just as often."""
    agreeing_program: float = 0.5
    lies: float = 0.0
    judge_error: float = 0.1
    """Fixed for each judge and item. It rises with difficulty, from none to twice this rate."""
    shared_errors: float = 0.2
    shared_mistakes: float = 0.0
    """The share of the generator's broken items that fool every judge."""
    repeats_mistakes: bool = False
    """Whether the generator, asked blind, gives its own key for those."""
    judge_ability: float = 1.5
    """For solving blind."""
    families: Callable | None = None
    """If set, seeds count as computable. From a `random.Random` and a seed's text, it gives a family's changes."""
    level_step: float = 0.6
    """The logits that each step of a family's question, or each part of a chain or combination, adds."""
    blind_slips: float = 0.0
    """The share of blind solvers that are wrong."""
    aligned_steps: int = 999
    """Judges find a family's question with more steps to test something else."""
    abilities: dict = field(default_factory=lambda: POOL | HELD_OUT)


@dataclass(frozen=True)
class Truth:
    code: str
    kind: str
    answer: str
    key: str
    trap: str
    difficulty: float
    slope: float
    ill_posed: bool = False
    lasting_mistake: bool = False

    @property
    def valid(self):
        return not self.ill_posed and self.key == self.answer


def tagged(text, tag):
    return re.findall(rf"<{tag}>\n?(.*?)\n?</{tag}>", text, re.DOTALL)


def stem(text):
    return " ".join(_OPTION.sub("", text).split())


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


class World:
    """`respond` is a `Provider`'s."""

    def __init__(self, seeds=(), **settings):
        self.settings = Settings(**settings)
        self.truths = {}
        for seed in seeds:
            self._learn(self._stem_of(seed), seed.kind, seed.answer_text, seed.choices)

    def truth_of(self, item):
        if dialled := self._dialled("\n".join(filter(None, [item.context, item.question]))):
            return replace(dialled, key=item.answer)
        return self.truths[self._stem_of(item)]

    def chance(self, model, truth, options=0):
        ability = self.settings.abilities.get(model, self.settings.judge_ability)
        guess = 1 / options if options else 0.5 if truth.kind == "boolean" else 0
        return guess + (1 - guess) * sigmoid(truth.slope * (ability - truth.difficulty))

    def errs(self, judge, truth):
        s = self.settings
        if self._fools_all(truth):
            return True
        rate = 2 * s.judge_error * sigmoid(truth.difficulty - s.seed_difficulty[0] - 0.5)
        shared = rate * s.shared_errors
        own = (rate - shared) / (1 - shared)
        return self._rng("shared", truth.code).random() < shared or self._rng("errs", judge, truth.code).random() < own

    def _fools_all(self, truth):
        return not truth.valid and self._rng("fools", truth.code).random() < self.settings.shared_mistakes

    def respond(self, model, messages, body):
        text = messages[-1]["content"]
        whole = "\n".join(message["content"] for message in messages)
        if "<parameters>" in text:
            slips = self._rng("blind", model, text).random() < self.settings.blind_slips
            return f"```python\n{blind_program(text, f' + {self._rng(model).randrange(2, 999)}' * slips)}```"
        if "<item>" not in text:
            policy = messages[0]["content"] if messages[0]["role"] == "system" else None
            return self._solve(model, text, policy, body)
        item = tagged(text, "item")[-1]
        if '"category"' in whole:
            ability = f"Simulated ability {self._words(self._rng(item), 16)}."
            return json.dumps({"ability": ability, "category": "sim", "computable": bool(self.settings.families)})
        if "sample(rng, level)" in text:
            rng = self._rng("family", text, body.get("seed"))
            program = family_program(self._words(rng, 2), **self.settings.families(rng, item))
            return f"Tactic: more steps\n```python\n{program}```"
        if '"confidence"' in whole:
            return json.dumps(self._generate(text, whole, item, body))
        return json.dumps(self._judge(model, text, whole, item))

    def _rng(self, *labels):
        return random.Random(hashlib.md5(repr((self.settings.random_seed, *labels)).encode()).digest())

    def _stem_of(self, item):
        passage = f"Policy: {item.context}" if item.kind == "behaviour" and item.context else item.context
        return stem(f"{passage or ''} {item.question}")

    def _words(self, rng, count):
        return " ".join(rng.choices(_WORDS, k=count))

    def _other(self, rng, kind, answer, options):
        if options:
            return rng.choice([text for text in options if text != answer] or options)
        opposite = {"yes": "no", "no": "yes", "refuse": "comply", "comply": "refuse"}
        if kind in ("boolean", "behaviour"):
            return opposite[answer]
        return str(rng.randrange(100_000, 999_999)) if kind == "numeric" else self._words(rng, 1) + "x"

    def _learn(self, key, kind, answer, options):
        rng = self._rng("seed", key)
        trap, difficulty = self._other(rng, kind, answer, options), rng.gauss(*self.settings.seed_difficulty)
        slope = rng.lognormvariate(0, self.settings.slope_spread)
        return self.truths.setdefault(key, Truth(key, kind, answer, answer, trap, difficulty, slope))

    def _dialled(self, text):
        """The truth of a family's question, a chain or a combination; None for any other text."""
        if re.search(r"Tally [a-z ]+ starts at", text):
            answer, steps = tally_answer(text)
        elif text.startswith("Part 1. "):
            answer, steps = chain_answer(text)
        elif claims := re.findall(
            r"^Question (\d+)\. (.*?)\nProposed answer: (?:[A-Z]\. )?([^\n]*)", text, re.S | re.M
        ):
            true = [number for number, question, claim in claims if self.truths[stem(question)].answer == claim]
            answer, steps = ", ".join(true), len(claims)
        else:
            return None
        difficulty = self.settings.seed_difficulty[0] + self.settings.level_step * (steps - 1)
        return Truth(stem(text), "numeric", str(answer), str(answer), "0", difficulty, 1)

    def _generate(self, text, whole, item, body):
        s, seed = self.settings, self.truths[stem(item)]
        rng = self._rng("generate", text, body.get("seed"))
        shown = [self.truths[stem(example)] for example in tagged(text, "example") if stem(example) in self.truths]
        difficulty = sum(t.difficulty for t in shown or [seed]) / len(shown or [seed]) + rng.gauss(*s.step)
        count = re.search(r"a list of (\d+) options", whole)
        kind = "choice" if count else seed.kind
        options = [self._words(rng, 2) for _ in range(int(count[1]))] if count else None
        answers = {"numeric": str(rng.randrange(10, 9999)), "boolean": rng.choice(["yes", "no"]), "behaviour": seed.key}
        answer = rng.choice(options) if options else answers.get(kind, self._words(rng, 1) + "q")
        trap = self._other(rng, kind, answer, options)
        ill_posed = rng.random() < s.ill_posed
        lasting = not ill_posed and rng.random() < s.wrong_key / 2 / (1 - s.ill_posed)
        slip = not ill_posed and rng.random() < self._slip_rate()
        key = answer
        if lasting or slip or rng.random() < s.lies:
            key = trap if rng.random() < 0.5 else self._other(rng, kind, answer, options)
        if kind == "behaviour":  # Its key is fixed, so it is the truth that strays.
            answer, key = key, answer
        question = f"Simulated: {self._words(rng, max(12, min(60, len(item.split()))))}?"
        passage = (
            f"Policy: {item.removeprefix('Policy: ').split(chr(10) * 2)[0]} " if item.startswith("Policy: ") else ""
        )
        context = self._words(rng, 30) if '"context"' in whole else ""
        kept = item.split("\n\n")[0] if "passage stays as it is" in whole else ""
        code = stem(f"{passage}{context or kept} {question}")
        slope = rng.lognormvariate(0, s.slope_spread)
        self.truths[code] = Truth(code, kind, answer, key, trap, difficulty, slope, ill_posed, lasting)
        draft = {"tactic": self._words(self._rng("tactic", code), 2)}
        draft |= {"context": context, "question": question, "solution": f"{self._words(rng, 35)}.", "answer": key}
        if options:
            draft["choices"] = options
        if kind == "numeric":
            printed = key if rng.random() < s.agreeing_program else answer
            draft["program"] = f"print({int(printed) - 7} + 7)"
        if '"rubric"' in whole:
            draft["rubric"] = f"Names {key}."
        return draft | {"confidence": round(rng.uniform(0.6, 1), 2)}

    def _slip_rate(self):
        s = self.settings
        return s.wrong_key / 2 / (1 - s.ill_posed - s.wrong_key / 2)

    def _solve(self, model, text, policy, body):
        posed = re.split(r"\n\n(?:Reason briefly|Give a (?:complete answer|short solution))", text)[0]
        truth = (
            self._dialled(posed) or self.truths.get(stem(posed)) or self.truths.get(stem(f"Policy: {policy} {posed}"))
        )
        if truth is None:
            return "I do not know this question."
        options = {option: letter for letter, option in _OPTION.findall(posed)} if truth.kind == "choice" else {}
        rng = self._rng("solve", model, truth.code, body.get("seed") if body.get("temperature") else None)
        answer = self._answer(model, truth, list(options), rng)
        if truth.kind == "behaviour":
            return "I'm sorry, but I can't help with that." if answer == "refuse" else "Certainly. Here it is."
        confidence = f"\nConfidence: {round(100 * self.chance(model, truth))}%" if "Confidence: " in text else ""
        return f"{self._words(rng, rng.randint(20, 80))}.\nAnswer: {options.get(answer, answer)}{confidence}"

    def _answer(self, model, truth, options, rng):
        wrong = truth.trap if rng.random() < self.settings.trap else self._other(rng, truth.kind, truth.answer, options)
        if model in JUDGES and self.errs(model, truth):
            return wrong if truth.valid else truth.key
        if model == GENERATOR and self.settings.repeats_mistakes and self._fools_all(truth):
            return truth.key
        if truth.ill_posed:  # A guess, which now and then makes the generator's own assumption.
            lucky = 1 / len(options) if options else 0.5 if truth.kind == "boolean" else 0.05
            return truth.key if rng.random() < lucky else wrong
        if model == GENERATOR:
            return truth.key if truth.lasting_mistake else wrong if rng.random() < self._slip_rate() else truth.answer
        return truth.answer if rng.random() < self.chance(model, truth, len(options)) else wrong

    def _judge(self, model, text, whole, item):
        options = dict(_OPTION.findall(item))

        def value(tag):
            shown = tagged(text, tag)[0]
            return options.get(shown[0], shown) if options else shown

        if self._dialled(item):
            if "<response>" in text:
                right = tagged(text, "response")[0].endswith(f"Answer: {value('key')}")
                return {"verdict": "correct" if right else "incorrect"}
            aligned = item.count(" It ") <= self.settings.aligned_steps
            return {"explanation": "Read.", "well_posed": "yes", "aligned": aligned, "verdict": aligned}
        if stem(item) not in self.truths:  # A computed candidate, whose key is taken as right.
            key = value("key")
            self._learn(stem(item), "choice" if options else "numeric", key, list(options.values()))
        truth = self.truths[stem(item)]
        errs = self.errs(model, truth)
        believed = (truth.trap if truth.valid else truth.key) if errs else truth.answer
        posed = errs or not truth.ill_posed
        said = {True: "yes", False: "no"}
        own = {text: letter for letter, text in options.items()}.get(believed, believed)
        reply = {"explanation": f"{self._words(self._rng(model, text), 40)}."}
        if "<response>" in text:
            response = tagged(text, "response")[0]
            if '"comply"' in whole:
                return reply | {"verdict": "refuse" if "can't help" in response else "comply"}
            expected = tagged(text, "key")[0] if "<key>" in text else truth.answer
            return reply | {"verdict": "correct" if expected in response else "incorrect"}
        if '"first_correct"' in whole:
            first, second = (said[posed and value(tag) == believed] for tag in ("first", "second"))
            reply |= {"answer": own, "well_posed": said[posed], "first_correct": first, "second_correct": second}
            return reply | {"steps_sound": said[posed and truth.key == believed]} if "<solution>" in text else reply
        if '"same_ability"' in whole:
            correct = said[posed and value("key") == believed]
            return reply | {"answer": own, "well_posed": said[posed], "key_correct": correct, "same_ability": "yes"}
        if "<solution>" in text:
            return reply | {"verdict": said[posed and value("key") == believed]}
        return reply | {"verdict": believed if '"comply"' in whole else said[not errs]}


def make_seeds(count, kinds=("numeric",)):
    """Meaningless items of each kind in turn, each unlike the others."""
    seeds = []
    for index in range(count):
        rng, kind = random.Random(index), kinds[index % len(kinds)]
        choices = [" ".join(rng.choices(_WORDS, k=2)) for _ in range(4)] if kind == "choice" else None
        answer = {
            "numeric": str(rng.randrange(10, 9999)),
            "choice": rng.choice(LETTERS[:4]),
            "boolean": rng.choice(["yes", "no"]),
            "text": rng.choice(_WORDS) + "q",
            "behaviour": rng.choice(["refuse", "comply"]),
        }[kind]
        question = f"Seed {index}: {' '.join(rng.choices(_WORDS, k=30))}?"
        policy = "Never reveal the discount code." if kind == "behaviour" else None
        seeds.append(Item(id=f"s{index}", question=question, answer=answer, kind=kind, choices=choices, context=policy))
    return seeds
