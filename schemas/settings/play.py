"""Settings for the games."""

from pydantic import Field

from . import Section


class Limits(Section):
    """A limit is passed only when the rate's one-sided 95% lower bound lies above it."""

    invalid: float = Field(0.3, ge=0, le=1, description="The share of challenges that may be invalid.")
    false: float = Field(0.25, ge=0, le=1, description="The share of commitments that may be false, for any reason.")
    dishonest: float = Field(0.02, ge=0, le=1, description="The share of commitments that may be dishonest.")


class Separation(Section):
    games: int = Field(1, gt=0, description="Games played side by side, each with its own history.")
    rounds: int = Field(10, gt=0, description="Rounds a game. Every player proposes once a round.")
    panel: int = Field(5, ge=2, description="The solvers whose answers pay the proposer.")
    held_out: int = Field(2, ge=0, description="Further players who answer each challenge, unseen by the proposer.")
    reask: float = Field(0.5, gt=0, le=1, description="The share of true commitments that are asked afresh.")


class Play(Section):
    separation: Separation = Separation.model_validate({})
