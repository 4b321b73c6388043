"""What happened in separation games, as arrays."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from ..ratings.scale import Flags, Floats, Ints


@dataclass(frozen=True, slots=True)
class GameRecord:
    """One row a challenge. Answers are 1 for yes and 0 for no, and NaN stands for none."""

    players: list[str]
    proposer: Ints
    round: Ints
    invalid: Flags
    truth: Floats
    """NaN if the challenge is invalid, or if a failed call or split verifiers left it unverified."""
    committed: Floats
    reasked: Floats
    """The proposer's answer when asked afresh and blind."""
    chance: Floats
    """Each player's probability of yes: one column a player."""
    weight: Floats
    """Each panel member's weight. It is 0 for a held-out solver, and NaN where 0.5 stands in for no answer."""

    @property
    def valid(self) -> Flags:
        return ~np.isnan(self.truth)

    @property
    def on_truth(self) -> Floats:
        """The probability that each player gave to the true answer."""
        return 1 - np.abs(self.chance - self.truth[:, None])

    def only(self, challenges: Flags, without: str | None = None) -> Self:
        """The chosen challenges, less everything that one player set or answered."""
        absent = np.array([player == without for player in self.players])
        kept = challenges & ~absent[self.proposer]
        columns = {field.name: getattr(self, field.name)[kept] for field in fields(self) if field.name != "players"}
        columns["chance"][:, absent] = np.nan
        return replace(self, **columns)

    def apart(self, first: str, second: str) -> Self:
        """Less two players' answers to each other's challenges."""
        i, j, chance = self.players.index(first), self.players.index(second), self.chance.copy()
        chance[self.proposer == i, j] = chance[self.proposer == j, i] = np.nan
        return replace(self, chance=chance)
