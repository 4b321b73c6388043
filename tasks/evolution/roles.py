"""What a config needs before it can evolve anything."""

from ...schemas.config import Config
from ...schemas.errors import InputError
from ..operators.computed import COMPUTED
from ..operators.family import FAMILY
from ..operators.joins import JOINS
from ..operators.written import WRITTEN
from ..runner.progress import say
from ..sandbox import sandbox_fault


def require_roles(config: Config) -> None:
    operators, known = config.evolution.operators, [FAMILY, *JOINS, *WRITTEN, *COMPUTED]
    if unknown := [name for name in operators if name not in known]:
        raise InputError(f"evolution.operators names {unknown[0]!r}. The operators are {', '.join(known)}.")
    if config.evolution.published_method and (dialled := [name for name in operators if name in (FAMILY, *JOINS)]):
        raise InputError(f"The operator {dialled[0]} needs the climb. Remove it, or remove evolution.preset.")
    if not config.roles.generator and any(name in (FAMILY, *WRITTEN) for name in operators):
        raise InputError("Set roles.generator to the model that writes the candidates.")
    if not config.roles.judges:
        raise InputError("Set roles.judges to the models that verify the candidates.")
    if not config.pool:
        raise InputError("roles.pool is empty, so no model can probe the candidates.")


def warn_if_no_sandbox(config: Config) -> None:
    if any(name in (FAMILY, *WRITTEN) for name in config.evolution.operators) and (fault := sandbox_fault()):
        say(
            f"Warning: this machine has no sandbox ({fault}), so no program is run. "
            "The run goes on without families, and without checking rewrites by their programs."
        )
