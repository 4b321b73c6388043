"""The tables of the games."""

from typing import ClassVar, Literal

from pydantic import Field

from .base import Row
from .items import Status

ChallengeKind = Literal["program", "question", "task", "problem"]
Outcome = Literal["valid", "invalid", "unverified"]


class ChallengeRow(Row):
    """Each attempt by a player to set the others a challenge, sound or not."""

    table: ClassVar[str] = "challenges"
    unique: ClassVar[tuple[str, ...]] = ("id",)

    id: str = Field(description="The game, the round and the author.")
    game: int = Field(description="The game, from 1.")
    round: int = Field(description="The round, from 1.")
    model: str = Field(description="Its author.")
    kind: ChallengeKind = Field(description="program or question; task in peer review; problem in a duel.")
    topic: str = Field(description="The topic that the author was given.")
    difficulty: str | None = Field(default=None, description="In peer review, the difficulty that was asked for.")
    wording: int = Field(description="Which of the prompts' two wordings was used throughout: 0 or 1.")
    text: str | None = Field(default=None, description="The challenge; NULL if there is a defect.")
    solution: str | None = Field(default=None, description="The author's working.")
    defect: Literal["no_reply", "malformed"] | None = Field(
        default=None, description="Why no challenge came of the reply."
    )


class _OfChallenge(Row):
    parents: ClassVar[dict[str, tuple[tuple[str, str], ...]]] = {"challenge_id": (("challenges", "id"),)}

    challenge_id: str = Field(description="The challenge.")


class RulingRow(_OfChallenge):
    """Whether each challenge stands, and its true answer."""

    table: ClassVar[str] = "rulings"
    unique: ClassVar[tuple[str, ...]] = ("challenge_id",)

    model: str = Field(description="Its author.")
    outcome: Outcome = Field(description="valid, invalid, or unverified, which counts against nobody.")
    truth: str | None = Field(default=None, description="The true answer of a valid challenge; NULL in peer review.")
    reason: str | None = Field(default=None, description="Why it is not valid.")
    verifiers: list[str] = Field(default_factory=list, description="Who ruled: models, or `sandbox`.")


class ForecastRow(_OfChallenge):
    """Each solver's probability of yes in the separation game."""

    table: ClassVar[str] = "forecasts"
    unique: ClassVar[tuple[str, ...]] = ("challenge_id", "model")

    model: str = Field(description="The solver.")
    seat: Literal["panel", "held_out"] = Field(description="Only the panel's answers pay the proposer or reach it.")
    weight: float = Field(description="Its adaptive weight on the panel; 0 if held out.")
    status: Status = Field(description="ok, no_answer, refused, truncated, empty or error.")
    probability: float | None = Field(description="0.5 for no answer or a refusal; NULL if cut off, empty or failed.")
    loss: float | None = Field(description="The Brier loss.")


class RewardRow(_OfChallenge):
    """What each valid challenge of the separation game earned its proposer."""

    table: ClassVar[str] = "rewards"
    unique: ClassVar[tuple[str, ...]] = ("challenge_id",)

    model: str = Field(description="The proposer.")
    variance: float | None = Field(description="The weighted variance of the panel's probabilities.")
    alignment: float | None = Field(description="The panel's correlation of doing well here with doing well elsewhere.")
    held_out_alignment: float | None = Field(description="The same among the held-out solvers.")
    reward: float = Field(description="The part of the variance that was paid.")
    separates: bool = Field(description="Whether it split the panel in order of skill, and can serve as a seed.")


class AnswerRow(_OfChallenge):
    """Each answer to a task in peer review."""

    table: ClassVar[str] = "answers"
    unique: ClassVar[tuple[str, ...]] = ("challenge_id", "model")

    model: str = Field(description="Its author.")
    status: Status = Field(description="ok, refused, truncated, empty or error.")
    text: str | None = Field(description="The answer, without its reasoning; NULL if there is none to judge.")


class MarkRow(_OfChallenge):
    """Each mark in peer review, for a task or for an answer to it."""

    table: ClassVar[str] = "marks"
    unique: ClassVar[tuple[str, ...]] = ("challenge_id", "judge", "model")

    judge: str = Field(description="Who gave the mark.")
    model: str | None = Field(description="The answer's author; NULL for a mark on the task itself.")
    position: int | None = Field(description="The answer's place in the judge's shuffled list, from 1.")
    mark: int | None = Field(description="1 to 5; NULL if the judge's reply failed or could not be read.")
