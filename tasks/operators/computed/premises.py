"""Stories that cannot be true. New numbers must neither make one nor copy one from a faulty seed."""

import re
from dataclasses import dataclass
from fractions import Fraction
from itertools import takewhile
from typing import Literal

from .mentions import Mention

_Role = Literal["held", "taken", "left", "other"]
_ROLES: tuple[tuple[_Role, str], ...] = (
    ("left", r"\b(?:now ha(?:s|ve)|still ha[sd]|are now|Now s?he has)"),
    ("held", r"\b(?:had|has|have|got|were|are|made|bought|received|baked|calls for)(?: a \w+ of)?"),
    (
        "taken",
        r"\b(?:lost|gave(?: away)?|ate|drank|sold|spent|use[sd]|threw away|read"
        r"|watched|put in|picked|(?:bought|and an?) [\w ]+ for)",
    ),
)
_LEAVES = re.compile(r"(?: [a-z]+){1,3} (?:got off|flew away|left the|were eaten|were hiding|died)\b")
_IS_LEFT = re.compile(r"(?: [\w-]+){0,5} left\b")
_LISTED = re.compile(r"(?:(?: [\w-]+){1,3}|(?: [\w-]+){1,6}(?:,| and|, and)) (?:\$ ?)?")
_GAINS = re.compile(r"\b(?:more|new|another|found|received|got(?! off)|gets|earn\w*|made|each|every|per|add\w*|grew)\b")
_ONLY_ADDS = re.compile(r"\b(?:found|some more)\b")
_LOSSES = re.compile(r"\b(?:los[te]|g[ai]ve|ate|eat|sold|sell|spen[td]|use|thr[eo]w|delet|remov|left|off|away|took)")
# Some of the opening stock goes before any is added, and the question asks how much.
_ASKS_EARLY_LOSS = re.compile(r"^\D* had \d+\D*After (sell|delet|eat|spend)ing some.*How (?:many|much) \w+ did \w+ \1")
_DAILY = re.compile(r"(?i)\b(?:(?:every|each|per|a) day|daily)\b")
_NOUN = re.compile(r" (?:of (?:the |his |her )?|different |more |less |fewer )?([\w-]+(?: of [a-z]+)?)")
_OWNER = re.compile(r"(\w+) (?:who )?(?:has|had|did|[a-z]+ed) (?=[\d$])")
_COMPARISON = re.compile(
    r"(?: [\w-]+)? (?:(more|farther|taller|older|longer)|less|lesser|fewer)\b[^.]*?than (?:the )?(\w+)"
)


@dataclass(frozen=True)
class _Amount:
    """A count of something; with `than`, the gap by which its owner's count is above (`sign` 1) or below another's."""

    index: int
    mention: Mention
    noun: str
    role: _Role
    owner: str
    than: str
    sign: int


class Premises:
    """What a story says is held, taken and left of each thing, and who has more than whom."""

    def __init__(self, story: str, mentions: list[Mention]) -> None:
        self._story = story
        self._daily = [found.span() for found in re.finditer(r"[^.?]+", story) if _DAILY.search(found[0])]
        self._amounts: list[_Amount] = []
        for index, mention in enumerate(mentions):
            if mention.share is None:
                self._amounts.append(self._read(index, mention))

    def hold(self, givens: list[Fraction], key: Fraction) -> bool:
        """Whether the story can be true with these values for its numbers and this answer."""
        if _ASKS_EARLY_LOSS.search(self._story) and key > givens[0]:
            return False
        faults = (self._overspends, self._shrinks, self._goes_below_zero, self._overfills_a_day)
        return not any(fault(givens) for fault in faults)

    def _read(self, index: int, mention: Mention) -> _Amount:
        story, before = self._story, self._story[: mention.start]
        named = _NOUN.match(story, mention.end)
        noun = "$" if re.search(r"\$ ?$", before) else named[1] if named else ""
        owner = "".join(_OWNER.findall(story, before.rfind(". ") + 1, mention.end)[-1:]).lower()
        compared = _COMPARISON.match(story, mention.end)
        than, sign = (compared[2].lower(), 1 if compared[1] else -1) if compared else ("", 0)
        return _Amount(index, mention, noun, self._role(mention, before), owner, than, sign)

    def _role(self, mention: Mention, before: str) -> _Role:
        if _LEAVES.match(self._story, mention.end):
            return "taken"
        if self._amounts and _IS_LEFT.match(self._story, mention.end):
            return "left"
        for role, verbs in _ROLES:
            if re.search(rf"(?:{verbs}) (?:\$ ?)?$", before):
                return role
        if self._amounts and _LISTED.fullmatch(self._story, self._amounts[-1].mention.end, mention.start):
            return self._amounts[-1].role
        return "other" if re.search(r"\w", before) else "held"

    def _overspends(self, givens: list[Fraction]) -> bool:
        """More is taken or left than was held, with no word between that could add to it."""
        stocks = list(takewhile(lambda amount: amount.role == "held" and not amount.than, self._amounts))
        for stock in stocks:
            if sum(other.noun == stock.noun for other in stocks) > 1:
                continue
            gain = _GAINS.search(self._story, stock.mention.end)
            gone = (
                givens[amount.index]
                for amount in self._amounts
                if amount.index > stock.index
                and amount.role in ("taken", "left")
                and (amount.noun == stock.noun or (len(stocks) == 1 and amount.noun in ("them", "to")))
                and not (gain and gain.start() <= amount.mention.end + 1)
            )
            if sum(gone) > givens[stock.index]:
                return True
        return False

    def _shrinks(self, givens: list[Fraction]) -> bool:
        """Less is left than there was or was found, though the story only ever adds."""
        if _LOSSES.search(self._story) or not _ONLY_ADDS.search(self._story):
            return False
        return any(
            earlier.index < now.index and earlier.noun == now.noun and givens[earlier.index] > givens[now.index]
            for now in self._amounts
            if now.role == "left"
            for earlier in self._amounts
        )

    def _overfills_a_day(self, givens: list[Fraction]) -> bool:
        hours = [amount for amount in self._amounts if amount.noun == "hours"]
        return any(
            sum(givens[amount.index] for amount in hours if start <= amount.mention.start < end) > 24
            for start, end in self._daily
        )

    def _goes_below_zero(self, givens: list[Fraction]) -> bool:
        """Following the comparisons out from the counts that are stated leaves someone with less than nothing."""
        owned = [amount for amount in self._amounts if amount.owner]
        counts = {(amount.owner, amount.noun): givens[amount.index] for amount in reversed(owned) if not amount.than}
        comparisons = [amount for amount in owned if amount.than]
        for amount in comparisons * len(comparisons):
            own, other, gap = (
                (amount.owner, amount.noun),
                (amount.than, amount.noun),
                amount.sign * givens[amount.index],
            )
            if own == other and amount.owner not in ("he", "she", "they"):
                return True
            if other in counts:
                counts.setdefault(own, counts[other] + gap)
            elif own in counts:
                counts[other] = counts[own] - gap
        return any(count < 0 for count in counts.values())
