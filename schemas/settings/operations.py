"""Settings for where a run works, how long a night may take, and who hears of a failure."""

import re
from datetime import timedelta
from typing import Any, Literal

from pydantic import Field, field_validator

from . import Section

Access = Literal["owner", "group", "everyone"]

_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_AMOUNT = r"(\d{1,5}(?:\.\d+)?) ?(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) ?"


def duration(given: Any) -> timedelta:
    """Read `5h`, `2h30m` or `90 days`. A bare number is refused, as YAML makes one of `7:00`."""
    text = str(given).strip().lower()
    if not re.fullmatch(f"(?:{_AMOUNT})+", text):
        raise ValueError("must be a length of time with its unit, such as 45m, 5h or 90d")
    return timedelta(seconds=sum(float(amount) * _SECONDS[unit[0]] for amount, unit in re.findall(_AMOUNT, text)))


def remote_address(given: str) -> str:
    """It is stored with each run, so it has no room for a credential."""
    if not re.fullmatch(r"(s3|gs|az)://[\w.-]+(/(?!\.+(/|$))[\w.=-]+)*/?", given, re.ASCII):
        raise ValueError(
            "must be s3://BUCKET/PREFIX, gs://BUCKET/PREFIX or az://CONTAINER/PREFIX, in letters, digits and . _ = -"
        )
    return given.removesuffix("/")


class Execution(Section):
    shard_size: int | None = Field(
        None, gt=0, description="Seeds or items in one unit of work. Never changes a result."
    )
    dask: str | None = Field(None, description="A Dask scheduler's address. The shards then run on its workers.")
    deadline: str = Field("20h", description="How long after its scheduled start a night must be done.")

    @field_validator("deadline", mode="before")
    @classmethod
    def _is_a_duration(cls, given: Any) -> Any:
        if not duration(given):
            raise ValueError("must be more than nothing")
        return given

    @field_validator("dask")
    @classmethod
    def _is_an_address(cls, given: str | None) -> str | None:
        if given is not None and not re.fullmatch(r"(\w+://)?[^\s/@]+:\d+", given):
            raise ValueError("must be a scheduler's address, such as tcp://scheduler:8786")
        return given


class WarehouseSettings(Section):
    access: Access | None = Field(
        None, description="Who may read it: `owner`, `group` or `everyone`. A new one is closed to all but its owner."
    )


class TeamSuite(Section):
    table: str = Field(description="The table whose rows it validates, in each stage that writes to it.")
    expect: list[dict[str, Any]] = Field(
        default_factory=list, description="Great Expectations' expectations, each with its `type` and `kwargs`."
    )
    suite: str | None = Field(None, description="A suite's JSON file, relative to the config file.")
    on_failure: Literal["stop", "warn"] = Field("stop", description="`stop` withholds the rows and stops the run.")


class Notify(Section):
    block: str | None = Field(None, description="A saved Prefect notification block, as `type/name`.")
    webhook_env: str | None = Field(None, description="The environment variable that holds a webhook's URL.")

    # A webhook's URL is a secret, and the config is stored with each run.
    @field_validator("block")
    @classmethod
    def _names_a_block(cls, given: str | None) -> str | None:
        if given is not None and not re.fullmatch(r"[a-z0-9-]+/[a-z0-9-]+", given):
            raise ValueError("must be a block's type and name, such as slack-webhook/ops")
        return given

    @field_validator("webhook_env")
    @classmethod
    def _names_a_variable(cls, given: str | None) -> str | None:
        if given is not None and not given.isidentifier():
            raise ValueError("must be the name of the variable that holds the URL, such as OPS_WEBHOOK")
        return given
