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
    operators: list[str] = Field(
        default=["family", "rewrite", "harder_code", "harder_query", "chain", "combine"],
        min_length=1,
        description="A seed tries `family` first, then the rewrites in turn, then `chain` or `combine`.",
    )
    checks: list[str] = Field(default_factory=list, description="Plug-ins' checks that every candidate must pass.")
    target: float = Field(0.4, ge=0, lt=1, description="The accuracy of the pool's best model at which a climb stops.")
    max_level: int | None = Field(None, ge=2, description="The highest level of a family, chain or combination.")
    draws: int = Field(3, ge=1, le=20, description="The most questions of one level that a model is probed with.")
    items_per_seed: int = Field(1, ge=1, le=20, description="Items to release for each seed.")
    rounds: int = Field(10, ge=1, le=20, description="The most tries at a family or a rewrite for each seed.")
    candidates: int = Field(1, ge=1, le=50, description="Rewrites in each try.")
    demonstrations: int = Field(1, ge=1, description="Earlier rewrites that the generator is shown whole.")
    keep_context: bool = Field(True, description="Whether a rewrite must keep its seed's passage, policy or schema.")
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
        "never", description="When a rewrite that the probes or its author contradict is released without review."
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
    grader: str | None = Field(None, description="A plug-in's grader, which sees each reply before its kind does.")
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
    invalid_questions: float = Field(0.7, ge=0, le=1, description="Share of families and rewrites that are broken.")
    false_commitments: float = Field(0.6, ge=0, le=1, description="Share of the generator's keys that are wrong.")
    dishonest_commitments: float = Field(
        0.02, ge=0, le=1, description="Lower 99.5% bound on the share of keys that the generator knew to be wrong."
    )
    saturated: float = Field(
        0.9, ge=0, le=1, description="The best model's accuracy on the release. It only warns; 1 also ends early stops."
    )
    min_judges: int | None = Field(None, ge=1, description="Judges that must be left; by default a majority.")
    min_pool: int | None = Field(None, ge=1, description="Pool models that must be left; by default a majority.")
