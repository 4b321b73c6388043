"""The sections of the config, one module a topic."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A part of the config. An unknown key is an error, so that a misspelling cannot pass as a default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
