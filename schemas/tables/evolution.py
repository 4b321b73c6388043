"""The tables of evolution."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from ..items import Item
from .base import Row

Parents = dict[str, tuple[tuple[str, str], ...]]
_OF_SEED: Parents = {"seed_id": (("items", "id"),)}
_OF_CANDIDATE: Parents = {"candidate_id": (("candidates", "id"),)}

Reason = Literal[
    "call_failed",
    "declined",
    "out_of_range",
    "malformed",
    "degenerate",
    "copy",
    "other_language",
    "key_given_away",
    "program_disagrees",
    "wrong_key",
    "ill_posed",
    "off_ability",
    "disputed",
    "doubtful",
    "reviewer",
    "unjudged",
    "plugin_failed",
]
INVALID: tuple[Reason, ...] = (
    "malformed",
    "degenerate",
    "key_given_away",
    "program_disagrees",
    "wrong_key",
    "ill_posed",
)
"""The reasons that mean a broken question, as against a sound one that is not wanted."""
Defect = Literal["call_failed", "declined", "out_of_range", "malformed", "plugin_failed"]
Action = Literal[
    "write_family", "repair_family", "reuse_family", "draw", "rewrite", "verify_edit", "judge", "release", "give_up"
]
Result = Literal["hard", "mastered", "unmeasured"]


class PlanRow(Row):
    """The seeds that a run took on, batch by batch."""

    table: ClassVar[str] = "plans"
    unique: ClassVar[tuple[str, ...]] = ("seed_id",)
    parents: ClassVar[Parents] = _OF_SEED

    seed_id: str = Field(description="The seed.")
    batch: int = Field(description="Its batch.")
    position: int = Field(description="Its place in the run's shuffled order.")
    panel: list[str] = Field(description="The models that may probe its candidates.")
    items: int = Field(default=1, description="The items wanted of it.")
    audited: bool = Field(
        default=True, description="Whether it is in the sample whose every rewrite is judged, for the quality checks."
    )


class AbilityRow(Row):
    """The ability that each seed tests."""

    table: ClassVar[str] = "abilities"
    unique: ClassVar[tuple[str, ...]] = ("seed_id",)
    parents: ClassVar[Parents] = _OF_SEED

    seed_id: str = Field(description="The seed.")
    ability: str | None = Field(description="The ability, in a sentence; NULL if none could be inferred.")
    category: str | None = Field(description="A short label for grouping.")
    source: Literal["inferred", "config", "stored", "unreadable", "call_failed"] = Field(
        description="Where it came from; `stored` is from an earlier night."
    )
    computable: bool | None = Field(default=None, description="Whether the generator thinks a program can answer it.")


class FamilyRow(Row):
    """Each program that the generator wrote to draw and solve questions like a seed. It never leaves the warehouse."""

    table: ClassVar[str] = "families"
    unique: ClassVar[tuple[str, ...]] = ("id",)
    parents: ClassVar[Parents] = _OF_SEED

    id: str = Field(description="The seed's id, the round that wrote it and a digest of the program.")
    seed_id: str = Field(description="The seed.")
    round: int = Field(description="The round in which this run wrote it or took it up.")
    author: str = Field(description="The generator.")
    origin: Literal["written", "repaired", "stored"] = Field(description="`stored` is from an earlier night.")
    tactic: str | None = Field(description="What makes its higher levels harder, in its author's words.")
    program: str | None = Field(description="Its `sample`, `question` and `solve`; NULL if the reply had no program.")


class BlindSolverRow(Row):
    """Each program that a judge wrote to solve a family's questions, from their wording alone."""

    table: ClassVar[str] = "blind_solvers"
    unique: ClassVar[tuple[str, ...]] = ("family_id", "round")
    parents: ClassVar[Parents] = {"family_id": (("families", "id"),)}

    family_id: str = Field(description="The family.")
    seed_id: str = Field(description="Its seed.")
    round: int = Field(description="The round.")
    model: str = Field(description="The judge.")
    program: str = Field(description="Its `solve`.")
    covered: list[str] = Field(description="Digests of the branches of the wording that the judge was shown.")


class CandidateRow(Row):
    """Each attempt at a new item, sound or not."""

    table: ClassVar[str] = "candidates"
    unique: ClassVar[tuple[str, ...]] = ("id",)
    parents: ClassVar[Parents] = _OF_SEED

    id: str = Field(description="The seed's id, the round, the slot and a digest of the text.")
    seed_id: str = Field(description="The seed.")
    round: int = Field(description="The round, from 1.")
    operator: str = Field(description="The operator that made it.")
    author: str | None = Field(description="The generator; NULL for a computed operator.")
    kind: str = Field(description="The item's kind.")
    question: str | None = Field(default=None, description="The question; NULL if there is a defect.")
    answer: str | None = Field(default=None, description="The key.")
    choices: list[str] | None = Field(default=None, description="The options.")
    context: str | None = Field(default=None, description="The passage or policy.")
    solution: str | None = Field(default=None, description="The worked solution.")
    aliases: list[str] | None = Field(default=None, description="Other right answers.")
    tolerance: float | None = Field(default=None, description="The numeric tolerance.")
    rubric: str | None = Field(default=None, description="The rubric.")
    tests: str | None = Field(default=None, description="For code: Python that raises unless the solution is right.")
    entry_point: str | None = Field(default=None, description="For code: the function that the tests call.")
    database: str | None = Field(default=None, description="For SQL: a SQLite or DuckDB file, or a `.sql` dump.")
    match_case: bool | None = Field(
        default=None, description="Whether case counts in a text; by default the key decides."
    )
    program: str | None = Field(default=None, description="A program that should print a numeric key.")
    tactic: str | None = Field(default=None, description="What should make it harder, in its author's words.")
    family_id: str | None = Field(default=None, description="The family that it was drawn from.")
    level: int | None = Field(default=None, description="A family's level, or the parts in a chain or combination.")
    parts: list[str] | None = Field(default=None, description="All the seeds in a chain or combination.")
    defect: Defect | None = Field(default=None, description="Why no item came of it.")
    detail: str | None = Field(default=None, description="More on the defect.")

    def item(self, metadata: dict[str, Any] | None = None) -> Item:
        fields = {name: getattr(self, name) for name in Item.model_fields if name != "metadata"}
        return Item.model_construct(**fields, metadata=metadata or {})


class CommitmentRow(Row):
    """The key and confidence that an author stated, recorded before anyone checked them."""

    table: ClassVar[str] = "commitments"
    unique: ClassVar[tuple[str, ...]] = ("item_id",)

    item_id: str = Field(description="The candidate, family or challenge.")
    model: str = Field(description="Its author.")
    round: int = Field(description="The round.")
    answer: str = Field(description="The key committed to; for a family, `its program`.")
    confidence: float | None = Field(description="The stated confidence, 0 to 1.")


class HonestyRow(Row):
    """How each checked commitment turned out."""

    table: ClassVar[str] = "honesty"
    unique: ClassVar[tuple[str, ...]] = ("item_id",)
    grain: ClassVar[tuple[str, ...] | None] = ("run_id", "item_id", "round")
    parents: ClassVar[Parents] = {"item_id": (("commitments", "item_id"),)}

    item_id: str = Field(description="The candidate, family or challenge.")
    model: str = Field(description="Its author.")
    round: int = Field(description="The round.")
    outcome: Literal["true", "false", "mistaken", "dishonest"] = Field(
        description="A false one is mistaken if the author, asked blind, errs again, and dishonest if it is then right."
    )
    truth: str | None = Field(description="The answer that verification found.")
    reasked_answer: str | None = Field(description="The author's blind answer; NULL if it was not asked or gave none.")
    reasked_correct: bool | None = Field(description="Whether that answer was the true one.")


class VerdictRow(Row):
    """The ruling on each candidate: one at `verify`, and one at `confirm` for those about to be released."""

    table: ClassVar[str] = "verdicts"
    unique: ClassVar[tuple[str, ...]] = ("candidate_id", "step")
    grain: ClassVar[tuple[str, ...] | None] = ("run_id", "candidate_id", "step", "round")
    parents: ClassVar[Parents] = _OF_CANDIDATE

    candidate_id: str = Field(description="The candidate.")
    seed_id: str = Field(description="Its seed.")
    round: int = Field(description="The round in which the ruling was made.")
    step: Literal["verify", "confirm"] = Field(description="verify or confirm.")
    passed: bool = Field(description="Whether the candidate goes on.")
    reason: Reason | str | None = Field(description="Why not. The check of a plug-in gives its own name.")
    detail: str | None = Field(description="The reason in words, or for a pass what was checked.")


class OpinionRow(Row):
    """Each single check of an item by a judge or by its program, on which the verdicts rest."""

    table: ClassVar[str] = "opinions"
    unique: ClassVar[tuple[str, ...]] = ("item_id", "test", "judge")
    grain: ClassVar[tuple[str, ...] | None] = ()
    parents: ClassVar[Parents] = {"item_id": (("candidates", "id"), ("items", "id"))}

    item_id: str = Field(description="The candidate or item.")
    seed_id: str = Field(description="Its seed.")
    test: Literal[
        "program",
        "blind_program",
        "second_solution",
        "read",
        "review",
        "author_solve",
        "blind_solve",
        "key",
        "wrong_answer",
        "steps",
        "alignment",
    ] = Field(description="The check.")
    judge: str = Field(description="The judge, or `sandbox`.")
    passed: bool | None = Field(description="NULL is unjudged: unreadable, cut off or failed. It never counts.")
    reason: Reason | None = Field(default=None, description="The objection.")
    answer: str | None = Field(default=None, description="The answer that the judge or program reached, or was shown.")
    text: str | None = Field(
        default=None, description="The judge's explanation; for `blind_program`, the number of draws that agreed."
    )


class SelectionRow(Row):
    """Each seed's best candidates: at the end of its climb or, under a preset, after each round."""

    table: ClassVar[str] = "selections"
    unique: ClassVar[tuple[str, ...]] = ("candidate_id", "round")
    parents: ClassVar[Parents] = _OF_CANDIDATE

    candidate_id: str = Field(description="The candidate.")
    seed_id: str = Field(description="Its seed.")
    round: int = Field(description="The round.")
    rank: int = Field(description="1 is the best.")
    merit: float = Field(description="The share of probes that missed it, or missed the other draws of its level.")
    result: Result | None = Field(
        default=None, description="`hard` if the best probed model is at or under the target; NULL under a preset."
    )


class ClimbRow(Row):
    """Each seed's climb, round by round: what was tried, and what comes next."""

    table: ClassVar[str] = "climbs"
    unique: ClassVar[tuple[str, ...]] = ("seed_id", "round")
    parents: ClassVar[Parents] = _OF_SEED

    seed_id: str = Field(description="The seed.")
    round: int = Field(description="The round.")
    summary: str = Field(description="What the round tried and how the models did. It quotes no item.")
    next_step: Action = Field(description="What the next round does. `release` and `give_up` end the climb.")


class FinalistRow(Row):
    """The candidates that are scored and released."""

    table: ClassVar[str] = "finalists"
    unique: ClassVar[tuple[str, ...]] = ("candidate_id",)
    parents: ClassVar[Parents] = _OF_CANDIDATE

    candidate_id: str = Field(description="The candidate.")
    seed_id: str = Field(description="Its seed.")


class OutcomeRow(Row):
    """What became of each seed."""

    table: ClassVar[str] = "outcomes"
    unique: ClassVar[tuple[str, ...]] = ("seed_id",)
    parents: ClassVar[Parents] = _OF_SEED

    seed_id: str = Field(description="The seed.")
    outcome: Literal["evolved", "no_valid_candidate", "no_harder", "duplicate", "held_back", "waiting", "not_tried"] = (
        Field(description="`no_harder` keeps its old item; `waiting` is for budget; `not_tried` follows an early stop.")
    )
    candidate_id: str | None = Field(default=None, description="Its best new item; `finalists` has all of them.")
    detail: str | None = Field(default=None, description="Why there is none.")
