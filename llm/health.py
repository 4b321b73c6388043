"""Telling a dead model from bad luck, and from a prompt that its server cannot handle."""

from dataclasses import dataclass, field
from time import monotonic

from ..schemas.settings.models import Retries
from .faults import Fault


@dataclass
class _Silence:
    """The failures since the last reply."""

    since: float = field(default_factory=monotonic)
    by_call: dict[int, int] = field(default_factory=dict)
    total: int = 0


class Health:
    def __init__(self, retries: Retries) -> None:
        self._retries = retries
        self._has_replied = False
        self._silence: _Silence | None = None
        self._denials = 0

    def replied(self) -> None:
        self._has_replied, self._silence, self._denials = True, None, 0

    def is_shut(self, fault: Fault) -> bool:
        """Note a fatal fault. Once a model has replied, one 403 or 404 may be a gateway's view of one prompt."""
        self._denials += 1
        return fault.kind == "quota" or not self._has_replied or self._denials >= 3

    def is_dead(self, call: int, fault: Fault, *, exhausted: bool) -> bool:
        """Note a transient fault of one call, and say whether the model should be parked."""
        silence = self._silence = self._silence or _Silence()
        own = silence.by_call[call] = silence.by_call.get(call, 0) + 1
        silence.total += 1
        # A 500 or a hang may be one prompt's doing, so several must show it. No prompt closes a port.
        witnesses = 1 if fault.kind in ("rate", "unreachable") else 5 if self._has_replied else 2
        if len(silence.by_call) < witnesses:
            return False
        if exhausted and own >= self._retries.attempts and silence.total >= 12:
            return True
        # Time alone proves nothing, as one hang outlasts `max_wait`. Slow faults are given fewer tries.
        enough = 4 if fault.kind == "rate" else 2 if fault.kind == "timeout" and silence.total >= 24 else 8
        return own >= enough and monotonic() - silence.since >= self._retries.max_wait
