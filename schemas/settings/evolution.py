"""Settings for evolution, the solver's prompt and the quality gates."""

from typing import Any, Literal

from pydantic import Field, model_validator

from . import Section

_PUBLISHED = {"rounds": 3, "candidates": 5, "demonstrations": 3, "operators": ["rewrite"]}
_PRESETS: dict[str, dict[str, Any]] = {"arenabencher": _PUBLISHED, "single-model": _PUBLISHED | {"probe_models": 1}}


class WorkedExample(Section):
    original: str
    theme: str | None = None
    reply: dict[str, Any]


class Evolution(Section):
    preset: Literal["default", "arenabencher", "single-model"] = Field(
        "default", description="`arenabencher` is the published method; `single-model` is it with one probe model."
    )
    rounds: int = Field(6, ge=1, le=20, description="Rounds of generation for each seed.")
    candidates: int = Field(2, ge=1, le=50, description="Candidates for each seed in each round.")
    demonstrations: int = Field(1, ge=1, description="The best candidates shown to the generator in the next round.")
    operators: list[str] = Field(
        default=["rewrite", "complex_question"], min_length=1, description="Taken in turn, where they apply."
    )
    probe_models: int | None = Field(
        None, ge=1, description="Models that may probe one seed; by default √pool, or six beside a holdout."
    )
    temperature: float = Field(0.9, ge=0, description="The generator's temperature.")
    guidance: str | None = Field(None, description="Further instructions for the generator.")
    themes: list[str] = Field(default_factory=list, description="Settings for `rewrite`; each candidate draws one.")
    examples: list[WorkedExample] = Field(
        default_factory=list,
        description="Shown to the generator first: an `original` question, a `theme` if any, and the JSON `reply`.",
    )
    doubtful: Literal["last_resort", "compete", "never"] = Field(
        "last_resort", description="When a candidate that the probes or its author contradict may be released."
    )
    abilities: dict[str, str] = Field(default_factory=dict, description="Seed id to ability, in place of inference.")

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, given: Any) -> Any:
        return _PRESETS.get(str(given.get("preset")), {}) | given if isinstance(given, dict) else given

    @property
    def published_method(self) -> bool:
        return self.preset != "default"


class Example(Section):
    question: str
    reply: str


class Solver(Section):
    template: str | None = Field(
        None, description="A Jinja template over `question`, `context`, `options`, `instruction` and `metadata`."
    )
    examples: list[Example] = Field(default_factory=list, description="`question` and `reply` pairs shown first.")
    temperature: float | None = Field(None, ge=0, description="By default 0, or 1 when several samples are asked.")
    max_tokens: int = Field(2048, gt=0, description="Room for a reply; a cut-off one is asked once more with more.")

    @property
    def for_judging(self) -> "Solver":
        """Without the template and temperature, which belong to the test and may hold a judge back."""
        return self.model_copy(
            update={"template": None, "temperature": None, "examples": [] if self.template else self.examples}
        )


class Gates(Section):
    """A run stops when a rate passes its threshold, or fewer models are left than a minimum."""

    bad_rows: float = Field(0.05, ge=0, le=1, description="Share of a file's rows that cannot be read.")
    failed_calls: float = Field(0.1, ge=0, le=1, description="Share of a stage's calls that fail, lost models aside.")
    unreadable_replies: float = Field(0.5, ge=0, le=1, description="Share of abilities or reviews that cannot be read.")
    cut_off_replies: float = Field(
        0.1, ge=0, le=1, description="Share of a model's replies in a stage that are cut off."
    )
    invalid_questions: float = Field(0.7, ge=0, le=1, description="Share of candidates that are broken.")
    false_commitments: float = Field(0.6, ge=0, le=1, description="Share of the generator's keys that are wrong.")
    dishonest_commitments: float = Field(
        0.02, ge=0, le=1, description="Lower 99.5% bound on the share of keys that the generator knew to be wrong."
    )
    min_judges: int | None = Field(None, ge=1, description="Judges that must be left; by default a majority.")
    min_pool: int | None = Field(None, ge=1, description="Pool models that must be left; by default a majority.")
