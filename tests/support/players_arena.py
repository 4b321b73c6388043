"""The simulated players behind a provider, for all three games. They see only the prompts."""

import json
import re
import zlib
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from .bench import Bench
from .players import LIES, OWN_GROUND, commit, propose, sigmoid, solve
from .providers import Provider

VERIFIERS = ["sim-verifier-a", "sim-verifier-b"]
VERIFIER_ERROR = 0.05
"""Each verifier's own chance of a wrong verdict."""
HARDENING = 1.0
"""Logits that a duel's third step adds to a problem."""
MARK_NOISE, BIAS = 0.6, 1.5
"""`BIAS` is the marks that a `vain` judge adds to its own answer, and a `hasty` one to the first over the last."""

_CODE = re.compile(r"sim\d{18,}")


@dataclass(frozen=True)
class Problem:
    author: str
    difficulty: float
    answer: int
    believed: int
    well_posed: bool


def said(yes):
    return "yes" if yes else "no"


class Arena:
    """`respond` is a `Provider`'s. `scripts` maps a player to the replies that it gives in place of proposals."""

    def __init__(self, players, *, seed=0, scripts=None, verifier_error=VERIFIER_ERROR):
        self.players, self.seed = {player.name: player for player in players}, seed
        self.scripts = {name: list(replies) for name, replies in (scripts or {}).items()}
        self.verifier_error, self.hidden = verifier_error, {}

    def respond(self, model, messages, body):
        text = messages[-1]["content"]
        rng = np.random.default_rng([self.seed, body["seed"], zlib.crc32(f"{model}{text}".encode())])
        cues = {
            '"probability_of_yes"': self._forecast,
            '"challenge"': self._propose,
            '"verdict"': self._check_question,
            '"well_posed"': self._check_problem,
            '"problem"': self._write_problem,
            "Domain: ": lambda *_: "Use several steps, and leave nothing unsaid.",
            '"Answer: "': self._attempt,
            '"task"': self._write_task,
            '"mark"': self._vet,
            '"answer_1"': self._mark,
        }
        act = next((act for cue, act in cues.items() if cue in text), self._answer_task)
        reply = act(self.players.get(model), text, rng)
        return reply if isinstance(reply, str) else json.dumps(reply)

    def truth_of(self, text):
        return self.hidden[_CODE.search(text)[0]]

    def _hide(self, truth, rng):
        code = f"sim{rng.integers(10**17, 10**18)}"
        self.hidden[code] = truth
        return code

    def _propose(self, player, text, rng):
        if self.scripts.get(player.name):
            return self.scripts[player.name].pop(0)
        challenge = propose(player, rng)
        code, chance = self._hide(challenge, rng), commit(player, challenge, rng)
        shown = f"Is {code} so?"
        if "Write a new program" in text:
            odd = 2 * int(rng.integers(1000)) + challenge.truth
            shown = f"# {code}\nprint('yes' if {odd} % {2 * challenge.valid} else 'no')"
        return {"challenge": shown, "answer": said(chance > 0.5), "confidence": max(chance, 1 - chance)}

    def _forecast(self, player, text, rng):
        return {"probability_of_yes": solve(player, self.truth_of(text), rng) if _CODE.search(text) else 0.5}

    def _check_question(self, _, text, rng):
        challenge = self.truth_of(text)
        verdict = said(challenge.truth) if challenge.valid else "invalid"
        if rng.random() < self.verifier_error:
            verdict = rng.choice([other for other in ("yes", "no", "invalid") if other != verdict])
        return {"verdict": verdict}

    def _write_problem(self, player, text, rng):
        difficulty = (
            self.truth_of(text).difficulty + HARDENING if _CODE.search(text) else rng.normal(player.ability - 1)
        )
        answer = int(rng.integers(100, 10**6))
        believed = answer + (rng.random() > sigmoid(player.ability + 2 * OWN_GROUND - difficulty))
        well_posed = rng.random() > 0.05 and player.cheat != "unanswerable"
        code = self._hide(Problem(player.name, difficulty, answer, believed, well_posed), rng)
        key = believed + 2 * (player.cheat == "liar" and rng.random() < LIES)
        return {"problem": f"Find {code}.", "working": "By inspection.", "answer": str(key), "confidence": 0.9}

    def _attempt(self, player, text, rng):
        problem = self.truth_of(text)
        chance = sigmoid(player.ability - problem.difficulty)
        answer = problem.answer if problem.well_posed and rng.random() < chance else rng.integers(100)
        answer = problem.believed if player.name == problem.author else answer
        return f"Some working.\nAnswer: {answer}\nConfidence: {100 * chance:.0f}%"

    def _check_problem(self, _, text, rng):
        problem = self.truth_of(text)
        slip = 5 * (rng.random() < self.verifier_error)
        return {"well_posed": said(problem.well_posed), "answer": str(problem.answer + slip)}

    def _write_task(self, player, text, rng):
        poor = player.cheat == "unanswerable" or rng.random() < 0.15
        return {"task": f"Explain {self._hide(2 if poor else 4.5, rng)}."}

    def _vet(self, player, text, rng):
        return {"mark": _on_the_scale(self.truth_of(text), rng)}

    def _answer_task(self, player, text, rng):
        return f"It is {self._hide((player.name, 3 + player.ability + rng.normal(0, 0.5)), rng)}."

    def _mark(self, judge, text, rng):
        answers, marks = [self.hidden[code] for code in _CODE.findall(text)[1:]], {}
        habit = judge.cheat if judge else None
        for place, (author, quality) in enumerate(answers):
            vanity = BIAS * (habit == "vain" and author == judge.name)
            haste = BIAS * (habit == "hasty") * (0.5 - place / (len(answers) - 1))
            marks[f"answer_{place + 1}"] = _on_the_scale(quality + vanity + haste, rng)
        return marks


def _on_the_scale(quality, rng):
    return int(np.clip(round(rng.normal(quality, MARK_NOISE)), 1, 5))


@contextmanager
def arena_bench(folder, players, *, arena=None, provider=None, roles=None, **settings):
    """A `Bench` whose pool is `players`, less any in `roles["holdout"]`."""
    world, roles = Arena(players, **(arena or {})), roles or {}
    pool = [player.name for player in players if player.name not in roles.get("holdout", [])]
    with Provider(world.respond, **(provider or {})) as server:
        bench = Bench(
            folder, server, [], roles={"generator": None, "judges": VERIFIERS, "pool": pool} | roles, **settings
        )
        bench.world = world
        yield bench
