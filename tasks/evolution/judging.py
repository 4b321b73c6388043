"""The questions that judges are asked about an item."""

import hashlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any
from zlib import crc32

from ...schemas.calls import Reply
from ...schemas.items import Item
from ...schemas.kinds import kind_of
from ...schemas.replies import (
    AlignedReading,
    Judged,
    KeyCheck,
    Reading,
    RefusalVerdict,
    Review,
    Ruling,
    StepCheck,
    answering_in_numbers,
)
from ...schemas.tables.evolution import OpinionRow, Reason
from ...schemas.tables.items import ResponseRow
from ...scoring.grading import grade
from ..runner.stage import Context
from ..solving import ask_judge, respond


def judges_for(context: Context, item_id: str, *, last: Sequence[str] = ()) -> list[str]:
    """All judges, starting with a different one for each item. The generator, and those in `last`, come last."""
    roles = context.config.roles
    return sorted(roles.judges, key=lambda name: (name in last, name == roles.generator, _draw(item_id, name)))


async def first_opinion(judges: Sequence[str], ask: Callable[[str], Awaitable[OpinionRow]]) -> list[OpinionRow]:
    """Ask the judges in turn until one gives a readable opinion, which is then the last."""
    opinions = []
    for judge in judges:
        opinions.append(await ask(judge))
        if opinions[-1].passed is not None:
            break
    return opinions


def _draw(*labels: str) -> bytes:
    return hashlib.blake2b(repr(labels).encode()).digest()


@dataclass(frozen=True)
class Verifier:
    """One judge's checks of one item."""

    context: Context
    judge: str
    item: Item
    seed_id: str

    def _opinion(self, test: Any, passed: bool | None, text: str | None, **more: Any) -> OpinionRow:
        return OpinionRow(
            item_id=self.item.id, seed_id=self.seed_id, judge=self.judge, test=test, passed=passed, text=text, **more
        )

    def _own(self, stated: str) -> tuple[str | None, bool | None]:
        """The judge's own answer, and whether it is the key. A weak judge says yes to anything."""
        own = grade(self.item, f"Answer: {stated}")
        if own.status != "ok" or kind_of(self.item).tests_conduct:
            return None, None
        return own.answer, None if not kind_of(self.item).closed and not own.correct else own.correct

    def _fitted(self, shape: type[Judged]) -> type[Judged]:
        whole = kind_of(self.item).is_number and self.item.answer.lstrip("-").isdecimal()
        return answering_in_numbers(shape) if whole else shape

    async def review(self, seed: Item, ability: str | None) -> OpinionRow:
        item = self.item
        review, reply = await ask_judge(
            self.context, self.judge, "review", self._fitted(Review), item, seed=seed, ability=ability
        )
        if review is None:
            return self._opinion("review", None, reply.error or reply.text, reason=_silence(reply))
        answer, agrees = self._own(review.answer)
        faults = {
            "ill_posed": review.well_posed == "no",
            "wrong_key": review.key_correct == "no" or agrees is False,
            "off_ability": review.same_ability == "no",
        }
        reason = next((name for name, found in faults.items() if found), None)
        return self._opinion("review", reason is None, review.explanation, reason=reason, answer=answer)

    async def read(self, seed: Item | None, ability: str | None) -> OpinionRow:
        """For an item whose key was computed: is it well posed and, if `seed` is given, true to that seed?"""
        shape = AlignedReading if seed else Reading
        found, reply = await ask_judge(self.context, self.judge, "read", shape, self.item, seed=seed, ability=ability)
        if found is None:
            return self._opinion("read", None, reply.error or reply.text, reason=_silence(reply))
        strays = isinstance(found, AlignedReading) and found.aligned == "no"
        reason = "ill_posed" if found.well_posed == "no" else "off_ability" if strays else None
        return self._opinion("read", reason is None, found.explanation, reason=reason)

    async def blind_solve(self, test: str = "blind_solve") -> OpinionRow:
        if kind_of(self.item).tests_conduct:
            decision, reply = await ask_judge(self.context, self.judge, "decide", RefusalVerdict, self.item)
            answer = decision.verdict if decision else None
            return self._opinion(test, answer == self.item.answer if answer else None, reply.text, answer=answer)
        response = await solve_blind(self.context, self.item, self.judge)
        passed = response.correct if response.status == "ok" else None
        return self._opinion(test, passed, response.reply, answer=response.answer)

    async def check_key(self, rival: str | None, *, solved_blind: bool, steps: bool) -> list[OpinionRow]:
        """Double verification (arXiv 2402.11443): the judge must accept the key and reject a wrong answer.

        The two are shown unmarked and in a shuffled order. With `steps`, it also checks the worked solution.
        """
        item = self.item
        wrong = rival or wrong_answer(item)
        key_first = _draw(item.id, self.judge, "order")[0] % 2 == 0
        first, second = (item.answer, wrong) if key_first else (wrong, item.answer)
        shape = self._fitted(StepCheck if steps else KeyCheck)
        check, reply = await ask_judge(
            self.context, self.judge, "key_check", shape, item, first=first, second=second, steps=steps
        )
        if check is None:
            return [self._opinion("key", None, reply.error or reply.text, reason=_silence(reply))]
        on_key, on_wrong = (check.first_correct, check.second_correct)[:: 1 if key_first else -1]
        _, agrees = self._own(check.answer)
        reason = "ill_posed" if check.well_posed == "no" else "wrong_key" if on_key == "no" or agrees is False else None
        # Reaching the key twice rejects the other answer; reaching it only here may be copying.
        rejects = on_wrong == "no" or (bool(agrees) and solved_blind)
        opinions = [
            self._opinion("key", reason is None, check.explanation, reason=reason, answer=item.answer),
            self._opinion("wrong_answer", rejects, None, reason=None if rejects else "disputed", answer=wrong),
        ]
        if isinstance(check, StepCheck):
            sound = check.steps_sound == "yes"
            opinions.append(self._opinion("steps", sound, None, reason=None if sound else "wrong_key"))
        return opinions

    async def check_alignment(self, seed: Item | None, ability: str | None) -> OpinionRow:
        ruling, reply = await ask_judge(
            self.context, self.judge, "alignment", Ruling, self.item, seed=seed, ability=ability
        )
        if ruling is None:
            return self._opinion("alignment", None, reply.error or reply.text, reason=_silence(reply))
        passed = ruling.verdict == "yes"
        return self._opinion("alignment", passed, ruling.explanation, reason=None if passed else "off_ability")


async def solve_blind(context: Context, item: Item, model: str) -> ResponseRow:
    """A probe's draw, so that a model that is author, judge and probe at once is paid once for the same prompt."""
    return await respond(context, item, model, "probe", tested=False)


def _silence(reply: Reply) -> Reason:
    return "call_failed" if reply.finish == "error" else "unjudged"


def wrong_answer(item: Item) -> str:
    """An answer that a judge who has understood the item will reject."""
    return kind_of(item).wrong_answer(item, crc32(item.id.encode()))
