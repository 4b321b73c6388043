"""The config of a run."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from .settings import Section
from .settings.evaluation import Portfolio
from .settings.evolution import Evolution, Gates, Solver
from .settings.models import Budget, ModelSpec, Retries
from .settings.nightly import Nightly, ReleaseSettings
from .settings.operations import Execution, Notify, TeamSuite, WarehouseSettings, remote_address
from .settings.play import Play
from .settings.reading import Reading

_SECRET_NAME = re.compile(r"(^|[-_])(key|apikey|token|secret|password|authorization|credentials)$", re.IGNORECASE)


class Roles(Section):
    generator: str | None = Field(None, description="Infers abilities and writes candidates.")
    judges: list[str] = Field(default_factory=list, description="Verify candidates and grade open answers.")
    pool: list[str] | None = Field(None, description="Probed and scored; by default every model but the holdout.")
    holdout: list[str] = Field(default_factory=list, description="Scored, but never used to select.")

    @field_validator("judges", "pool", "holdout", mode="before")
    @classmethod
    def _one_name_is_a_list(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given


class Config(Section):
    """Everything that a run needs to know. It holds no keys, only the names of variables that do."""

    name: str = Field("benchmark", pattern=r"^\w[\w. -]{0,99}$", description="The benchmark's name.")
    seeds: str | None = Field(None, description="The seed file or folder, relative to the config file.")
    random_seed: int = Field(0, ge=0, description="Every random draw derives from it.")
    reuse_replies: bool = Field(False, description="Replay earlier runs' replies to the same requests, free.")
    plugins: list[str] = Field(
        default_factory=list,
        description="Modules, installed or beside the config, that register kinds, graders, operators and checks.",
    )
    remote: str | None = Field(
        None,
        description="Where the warehouse is kept between runs, as `s3://BUCKET/PREFIX`.",
    )
    models: dict[str, ModelSpec] = Field(default_factory=dict)
    roles: Roles = Roles.model_validate({})
    budget: Budget = Budget.model_validate({})
    read: Reading = Reading.model_validate({})
    solver: Solver = Solver.model_validate({})
    evolution: Evolution = Evolution.model_validate({})
    gates: Gates = Gates.model_validate({})
    expectations: dict[Annotated[str, Field(pattern=r"^\w[\w-]{0,59}$")], TeamSuite] = Field(default_factory=dict)
    retries: Retries = Retries.model_validate({})
    execution: Execution = Execution.model_validate({})
    warehouse: WarehouseSettings = WarehouseSettings.model_validate({})
    nightly: Nightly = Nightly.model_validate({})
    release: ReleaseSettings = ReleaseSettings.model_validate({})
    notify: Notify = Notify.model_validate({})
    play: Play = Play.model_validate({})
    portfolio: Portfolio = Portfolio.model_validate({})

    @field_validator("expectations", mode="before")
    @classmethod
    def _empty_suites_are_gone(cls, given: Any) -> Any:
        """A rerun takes a deleted suite away setting by setting, which leaves its name and its defaults."""

        def empty(suite: Any) -> bool:
            return isinstance(suite, dict) and not any(value for key, value in suite.items() if key != "on_failure")

        return {name: suite for name, suite in given.items() if not empty(suite)} if isinstance(given, dict) else given

    @field_validator("remote")
    @classmethod
    def _is_an_address(cls, given: str | None) -> str | None:
        return None if given is None else remote_address(given)

    @field_validator("plugins", mode="before")
    @classmethod
    def _names_modules(cls, given: Any) -> Any:
        names = [given] if isinstance(given, str) else given
        for name in names if isinstance(names, list) else ():
            if not all(part.isidentifier() for part in str(name).split(".")) or str(name).endswith(".py"):
                raise ValueError(f"{name!r} is not a module's name; for the file my_kinds.py, write my_kinds")
        return names

    @property
    def simulated_note(self) -> str | None:
        """To be shown wherever the run's figures are."""
        names = ", ".join(name for name, spec in self.models.items() if spec.is_mock)
        return f"These models are simulated, so the figures and new items mean nothing: {names}." if names else None

    @property
    def pool(self) -> list[str]:
        if self.roles.pool is not None:
            return self.roles.pool
        return [name for name in self.models if name not in self.roles.holdout]

    @property
    def scored(self) -> list[str]:
        """The models that get a score."""
        return [*self.pool, *self.roles.holdout]

    @model_validator(mode="after")
    def _roles_name_models(self) -> Self:
        roles = self.roles
        generator = [roles.generator] if roles.generator else []
        cast = {"generator": generator, "judges": roles.judges, "pool": self.pool, "holdout": roles.holdout}
        for role, names in cast.items():
            for name in names:
                if name not in self.models:
                    raise ValueError(f"roles.{role} names {name!r}, which is not in models ({', '.join(self.models)})")
                if names.count(name) > 1:
                    raise ValueError(f"roles.{role} names {name!r} twice")
        if both := sorted(set(self.pool) & set(roles.holdout)):
            raise ValueError(f"{both[0]!r} is in both roles.pool and roles.holdout; a held-out model never probes")
        return self

    @model_validator(mode="after")
    def _holds_no_keys(self) -> Self:
        """The config is stored with each run, so a key written into it would reach the warehouse."""
        for name, spec in self.models.items():
            url = urlsplit(spec.base_url or "")
            fields = [*_names(spec.params), *(pair.partition("=")[0] for pair in url.query.split("&"))]
            if url.username or url.password or any(_SECRET_NAME.search(field) for field in fields):
                raise ValueError(f"models.{name} holds a credential; put it in a variable and name that in api_key_env")
        return self


def _names(params: dict[str, Any]) -> Iterator[str]:
    for name, value in params.items():
        yield str(name)
        if isinstance(value, dict):
            yield from _names(value)
