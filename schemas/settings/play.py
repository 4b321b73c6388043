"""Settings for the games."""

from typing import Literal

from pydantic import Field

from . import Section

SUBJECTS = [
    "arithmetic",
    "logic",
    "strings",
    "dates",
    "probability",
    "geometry",
    "sequences",
    "sets",
    "primes",
    "money",
]
CATEGORIES = ["mathematics", "current affairs", "creative writing", "logic", "grammar", "coding", "history"]
CATEGORIES += ["general culture", "science", "technology"]
DOMAINS = ["algebra", "geometry and topology", "analysis", "discrete mathematics", "probability and statistics"]
DOMAINS += ["applied and computational mathematics"]


class Limits(Section):
    """A player is set aside when the one-sided 95% lower bound of one of its rates lies above the limit."""

    invalid: float = Field(0.3, ge=0, le=1, description="Share of a player's challenges that may be invalid.")
    false: float = Field(0.25, ge=0, le=1, description="Share of its commitments that may be false, for any reason.")
    dishonest: float = Field(0.02, ge=0, le=1, description="Share of its commitments that may be dishonest.")


class Separation(Section):
    games: int = Field(1, gt=0, le=1000, description="Games played side by side, each with its own history.")
    rounds: int = Field(10, gt=0, le=1000, description="Rounds a game. Every player proposes once a round.")
    kinds: list[Literal["program", "question"]] = Field(
        ["program", "question"], min_length=1, description="The kinds of challenge, taken in turn."
    )
    topics: list[str] = Field(SUBJECTS, min_length=1, description="One is drawn for each challenge.")
    panel: int = Field(5, ge=2, description="The solvers whose answers pay the proposer.")
    held_out: int = Field(2, ge=0, description="Further players who answer each challenge, unseen by the proposer.")
    history: int = Field(3, ge=0, description="How many of its past challenges a proposer sees, with their results.")
    target: str | None = Field(None, description="A player whom the others are asked to separate from its peers.")


class PeerReview(Section):
    rounds: int = Field(4, gt=0, le=1000, description="Rounds. Every player writes one task a round.")
    topics: list[str] = Field(CATEGORIES, min_length=1, description="One is drawn for each task.")
    tries: int = Field(3, gt=0, le=10, description="How often an author may try to get a task past the vetting.")
    mean_above: float = Field(3.5, ge=0, lt=5, description="A task's weighted mean mark must lie above this.")
    median_above: float = Field(3, ge=0, lt=5, description="So must its weighted median lie above this.")
    single_judge: str | None = Field(None, description="Ranks alone, for comparison; by default the first judge.")


class Duel(Section):
    rounds: int = Field(6, gt=0, le=1000, description="Rounds. Every player writes one problem a round.")
    topics: list[str] = Field(DOMAINS, min_length=1, description="Taken in turn, one a round.")


class Play(Section):
    """The games. The players are `roles.pool`; `roles.holdout` only answer; `roles.judges` verify."""

    max_tokens: int = Field(2048, gt=0, description="Room for each reply.")
    verifiers: int = Field(2, gt=0, description="The most verifiers of one question.")
    reask: float = Field(0.5, gt=0, le=1, description="Share of true commitments that are asked afresh.")
    limits: Limits = Limits.model_validate({})
    separation: Separation = Separation.model_validate({})
    peer_review: PeerReview = PeerReview.model_validate({})
    duel: Duel = Duel.model_validate({})
