"""Settings for the nightly flow and for running it."""

from pydantic import Field

from . import Section


class Execution(Section):
    shard_size: int | None = Field(
        None, gt=0, description="Seeds or items in one unit of work. Never changes a result."
    )


class Nightly(Section):
    pass


class Notify(Section):
    pass
