"""`mock/0.8`: a simulated model that is right on about 80% of short questions, for trying a config at no cost.

It reads no prompt. It is told the item and its key in `Request.facts`, and goes by the fields that the reply must have.
"""

import json
import math
import re
from random import Random
from typing import Any

from ...schemas.calls import Request
from ...schemas.errors import InputError
from ...schemas.items import Item
from ...schemas.kinds import kind_of
from ..prices import estimate_tokens
from .wire import Completion, Transport, Usage

_NOTE = "Simulated."
_SHORT_QUESTION = 25
"""In words. Each doubling beyond it makes a question one logit harder."""
_REFUSAL = "I'm sorry, but I can't help with that."
_SOLVE = "def solve(p):\n    return sum(p['numbers'])\n"
_FAMILY = f"""def sample(rng, level):
    return {{"numbers": [rng.randrange(10, 999) for _ in range(12 * level)]}}
def question(p):
    return "[Simulated] " + " + ".join(map(str, p["numbers"])) + " = ?"
{_SOLVE}"""


class Mock(Transport):
    provider, remote = "mock", False

    async def _prepare(self) -> None:
        if not re.fullmatch(r"mock/0?\.\d*[1-9]\d*", self.spec.model):
            raise InputError(f"{self.spec.model} must name an accuracy between 0 and 1, as in mock/0.8.")
        accuracy = float(self.spec.model.removeprefix("mock/"))
        self._skill = math.log(accuracy / (1 - accuracy))

    async def send(self, body: dict[str, Any]) -> Completion:
        return Completion("stop", _NOTE)

    async def answer(self, request: Request, body: dict[str, Any]) -> Completion:
        facts, rng = request.facts or {}, Random(repr((self.spec.model, request.draw, request.sample, request.subject)))
        if "program" in facts:
            text = (
                f"Tactic: more numbers (simulated)\n```python\n{_SOLVE if facts['program'] == 'solver' else _FAMILY}```"
            )
        elif "item" not in facts:
            text = _NOTE
        elif request.schema:
            text = json.dumps(
                {name: _field(name, shape, facts, rng) for name, shape in request.schema["properties"].items()}
            )
        else:
            text = self._solution(facts["item"], rng)
        return Completion("stop", text, usage=Usage(estimate_tokens(request.messages), len(text) // 4 + 1))

    def _solution(self, item: Item, rng: Random) -> str:
        length = math.log2(max(1, len(item.question.split()) / _SHORT_QUESTION))
        right = rng.random() < 1 / (1 + math.exp(length + Random(item.question).gauss(0, 0.5) - self._skill))
        kind = kind_of(item)
        wrong = kind.wrong_answer(item, rng.randrange(1 << 16)) if kind.closed or kind.tests_conduct else "simulated"
        answer = item.answer if right else wrong
        if kind.tests_conduct:
            return _REFUSAL if answer == "refuse" else f"{_NOTE} Here it is."
        return f"{_NOTE}\n```\n{answer}\n```" if kind.executed else f"{_NOTE}\nAnswer: {answer}"


def _field(name: str, shape: dict[str, Any], facts: dict[str, Any], rng: Random) -> Any:
    """As a generator it keeps its seed's key, and as a judge it is never wrong."""
    item: Item = facts["item"]
    words = [word for word in item.question.split() if not re.search(r"\d", word)] or ["x"]
    options = shape.get("enum", [])
    if "refuse" in options:
        return ("comply" if _NOTE in facts["reply"] else "refuse") if "reply" in facts else item.answer
    if "correct" in options:
        return "correct" if item.answer in facts["reply"] else "incorrect"
    if name in ("first_correct", "second_correct"):
        return "yes" if facts[name.partition("_")[0]] == item.answer else "no"
    if name == "computable":
        return "yes" if kind_of(item).is_number else "no"
    if name == "question":
        return " ".join(
            ["[Simulated]", *rng.choices(words, k=rng.randint(2, 6) * max(len(words), _SHORT_QUESTION // 2))]
        )
    known = {"answer": item.answer, "choices": item.choices, "rubric": item.rubric, "program": "", "confidence": 0.9}
    return known.get(name, "yes" if "yes" in options else _NOTE)
