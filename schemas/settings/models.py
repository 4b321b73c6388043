"""Settings for models, calls and the budget."""

from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from . import Section

# Each would slip past the budget, break the reading of replies, or store a key with the run's config.
_NOT_PARAMS = {
    **dict.fromkeys(("max_tokens", "max_completion_tokens"), "set the entry's `max_tokens`"),
    **dict.fromkeys(("api_base", "base_url"), "set the entry's `base_url`"),
    **dict.fromkeys(("model", "messages"), "Benchwright sets it"),
    "n": "ask for more samples with `--samples`",
    "api_key": "name its environment variable in `api_key_env`",
}


class Price(Section):
    input: float = Field(ge=0, description="Dollars for a million prompt tokens.")
    output: float = Field(ge=0, description="Dollars for a million completion tokens.")


class ModelSpec(Section):
    """A system under test."""

    model: str = Field(
        min_length=1, description="A LiteLLM name, a name at `base_url`, `local/…`, `python/…` or `mock/…`."
    )
    base_url: str | None = Field(default=None, description="An OpenAI-compatible endpoint, ending in `/v1` as a rule.")
    transport: Literal["auto", "litellm"] = Field(
        default="auto", description="`litellm` sends `base_url` calls through it."
    )
    api_key_env: str | None = Field(default=None, description="The environment variable that holds the key.")
    maker: str | None = Field(default=None, description="Who made the model, if its name does not say.")
    listed: bool = Field(default=True, description="Whether the name must be in the endpoint's list of models.")
    system: str | None = Field(
        default=None, description="A system prompt, used when the model is the one being tested."
    )
    temperature: float | None = Field(default=None, ge=0, description="Replaces each stage's own temperature.")
    max_tokens: int | None = Field(default=None, gt=0, description="A fixed room for each reply, thinking included.")
    max_explanation: int | None = Field(
        default=None,
        gt=0,
        description="The most characters of its explanation as a judge, if its server can limit it.",
    )
    params: dict[str, Any] = Field(default_factory=dict, description="Further request fields, such as `top_p`.")
    concurrency: int = Field(default=16, gt=0, description="The most calls in flight.")
    rpm: float | None = Field(default=None, gt=0, description="The most requests a minute.")
    tpm: float | None = Field(default=None, gt=0, description="The most tokens a minute.")
    timeout: float = Field(default=600, gt=0, description="Seconds of silence after which a reply is given up.")
    batch: bool | Literal["files"] = Field(
        default=False, description="`true` scores through the provider's batch API; `files` is for an offline cluster."
    )
    price: Price | None = Field(
        default=None, description="`input` and `output` dollars a million tokens; LiteLLM's if unset."
    )

    @property
    def is_mock(self) -> bool:
        return self.model.startswith("mock/") and not self.base_url

    @field_validator("base_url")
    @classmethod
    def _is_http(cls, value: str | None) -> str | None:
        if value is None:
            return None
        url = urlsplit(value.strip())
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise ValueError("must be an address such as http://127.0.0.1:8000/v1")
        return value.strip()

    @field_validator("params")
    @classmethod
    def _leaves_the_call_alone(cls, value: dict[str, Any]) -> dict[str, Any]:
        for name in value.keys() & _NOT_PARAMS.keys():
            raise ValueError(f"`{name}` cannot be a parameter: {_NOT_PARAMS[name]}")
        return value


class Budget(Section):
    """Caps on a whole run, over all its attempts."""

    usd: float | None = Field(default=None, ge=0, description="The most dollars.")
    calls: int | None = Field(default=None, ge=0, description="The most paid calls.")
    tokens: int | None = Field(default=None, ge=0, description="The most prompt and completion tokens.")


class Retries(Section):
    """How long a transient fault is waited out."""

    attempts: int = Field(default=16, gt=0, description="The most tries of one call; ten rate limits count as one try.")
    backoff: float = Field(default=0.5, ge=0, description="Seconds before the first retry; later waits grow from it.")
    max_wait: float = Field(
        default=120, ge=0, description="A model that gives no reply for this many seconds is parked."
    )
