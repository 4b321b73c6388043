"""How many tokens each reply may take. Thinking counts against them, so the default is large."""

import re
from collections import deque
from collections.abc import Iterable

from ..schemas.settings.models import ModelSpec
from .calls import Call
from .faults import Fault
from .prices import estimate_tokens, listing_of
from .routes import route_of
from .transports.wire import Completion

LARGE, LARGEST = 32_768, 131_072
_LEAST, _ENOUGH_REPLIES, _REMEMBERED = 256, 8, 256
# What LiteLLM makes of `reasoning_effort` for models that take a thinking budget, which must be under `max_tokens`.
_THINKING = {"minimal": 1024, "low": 1024, "medium": 2048, "high": 4096}

_WINDOW = re.compile(r"(?:context (?:length|size|window)|max_model_len)\D{0,24}(\d[\d,]{2,})", re.IGNORECASE)
_ROOM = re.compile(r"max_?(completion_?|output_?|new_?)?tokens|request too large|can only afford", re.IGNORECASE)
_BY_TOKENS = re.compile(r"tokens?\b|\bTPM\b|^HTTP 402", re.IGNORECASE)


class Room:
    """One model's. It learns how long the model's replies are, and the most room that its server accepts."""

    def __init__(self, spec: ModelSpec, lengths: Iterable[int]) -> None:
        self._spec, self._local = spec, route_of(spec) == "local"
        self.lengths = deque(lengths, _REMEMBERED)
        """Of its latest whole replies."""
        self._longest = max(self.lengths, default=0)
        self._limit: int | None = None
        self._window: int | None = None
        self._accepted = 0
        self._rationed = False

    @property
    def known(self) -> bool:
        return len(self.lengths) >= _ENOUGH_REPLIES

    @property
    def limit(self) -> int | None:
        """The most room, or the window, that its server has been found to allow."""
        return self._limit or self._window

    def is_fixed(self, call: Call) -> bool:
        return self._local or bool(self._spec.max_tokens) or call.request.fixed_room

    def size(self, call: Call) -> None:
        """Set the room that the call wants, the room that would very likely do, and the least that is worth buying."""
        asked, before = call.asked, call.cut_off_at
        if before:
            call.want = call.modest = self._fitted(call, self._next(call, before))
            call.least = call.want if self.is_fixed(call) else min(call.want, 2 * before)
        elif self.is_fixed(call):
            call.want = call.modest = call.least = asked + (0 if self._spec.max_tokens else self._thinking())
        else:
            asked += self._thinking()
            call.want = self._fitted(call, max(asked, LARGEST if self._longest > LARGE / 2 else LARGE))
            call.least, call.modest = min(call.want, asked), min(call.want, max(asked, 2 * self._longest))
            if self._rationed and self.known:
                call.want = call.modest
        call.max_tokens = call.want

    def _thinking(self) -> int:
        params = self._spec.params
        budget = params["thinking"].get("budget_tokens") if isinstance(params.get("thinking"), dict) else None
        return budget if isinstance(budget, int) else _THINKING.get(str(params.get("reasoning_effort")), 0)

    def _next(self, call: Call, room: int) -> int:
        if self.is_fixed(call):
            # A small local model that is cut off is usually in a loop, and its tokens are slow.
            return room * (2 if self._local else 4)
        return LARGE if room < LARGE / 2 else max(room, LARGEST)

    def _fitted(self, call: Call, room: int) -> int:
        room = min(room, self._limit or room, listing_of(self._spec).get("max_output_tokens") or room)
        if self._window:
            room = min(room, max(_LEAST, self._window - estimate_tokens(call.request.messages) * 5 // 4 - 64))
        return room

    def replied(self, call: Call, completion: Completion, tokens: int) -> None:
        self._accepted = max(self._accepted, call.max_tokens)
        if call.halved and not self._window:
            self._limit = self._accepted
        if completion.finish in ("stop", "tool_calls"):
            forgets = len(self.lengths) == _REMEMBERED and self.lengths[0] == self._longest != tokens
            self.lengths.append(tokens)
            self._longest = max(self.lengths) if forgets else max(self._longest, tokens)

    def can_grow(self, call: Call, completion: Completion, tokens: int) -> bool:
        """Whether more room is worth buying for this cut-off reply."""
        room = call.max_tokens
        if self.is_fixed(call):
            return not call.cut_off_at and self._fitted(call, room + 1) > room
        if room >= LARGE:
            # It stopped far short of its room at the end of its window; or it wrote at that length without thinking,
            # which is a loop unless the model has ended such replies before.
            thinks = completion.reasoning or completion.usage.reasoning or "<think>" in completion.text[:64]
            if tokens < room / 2 or not (thinks or not completion.text or self._longest > LARGE / 2):
                return False
        return self._fitted(call, self._next(call, room)) > room * 1.1

    def ration(self, call: Call, fault: Fault) -> None:
        """Limits on tokens a minute, or on the cost in flight, count `max_tokens` whether it is used or not."""
        if fault.kind == "rate" and _BY_TOKENS.search(str(fault)):
            self._rationed = True
            if self.known:
                call.max_tokens = min(call.max_tokens, call.modest)

    def names_a_limit(self, fault: Fault) -> bool:
        return bool(_WINDOW.search(str(fault)) or _ROOM.search(str(fault)))

    def shrink(self, call: Call, fault: Fault) -> bool:
        """Learn from a refusal, which costs nothing. True if the call is worth sending again with its smaller room."""
        if fault.kind not in ("rejected", "quota") or (self.is_fixed(call) and not call.cut_off_at):
            return False
        room, said, window = call.max_tokens, str(fault), _WINDOW.search(str(fault))
        if window:
            self._window = int(window[1].replace(",", ""))
        elif self.names_a_limit(fault):
            numbers = (int(number.replace(",", "")) for number in re.findall(r"\d[\d,]{2,}", said.partition(": ")[2]))
            if stated := max((n for n in numbers if call.asked <= n < room), default=None):
                self._limit = min(stated, self._limit or stated)
        elif room <= self._accepted:
            return False
        smaller = self._fitted(call, room)
        if smaller == room:  # It stated no usable limit.
            smaller, call.halved = max(call.asked, room // 2), True
        if not call.cut_off_at < smaller < room:
            return False
        call.max_tokens = smaller
        return True

    def at_most_billed(self, call: Call, fault: Fault) -> int:
        """The output tokens to count for a failed try that reported none."""
        unbounded = fault.kind == "timeout" or (fault.billed == "begun" and not self.known)
        return call.max_tokens if unbounded else min(call.max_tokens, max(call.modest, 2 * self._longest))
