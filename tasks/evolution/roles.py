"""What a config needs before it can evolve anything."""

from ...schemas.config import Config
from ...schemas.errors import InputError
from ..operators.computed import COMPUTED
from ..operators.written import WRITTEN


def require_roles(config: Config) -> None:
    operators = config.evolution.operators
    if unknown := [name for name in operators if name not in WRITTEN and name not in COMPUTED]:
        raise InputError(
            f"evolution.operators names {unknown[0]!r}. The operators are {', '.join([*WRITTEN, *COMPUTED])}."
        )
    if not config.roles.generator and any(name in WRITTEN for name in operators):
        raise InputError("Set roles.generator to the model that writes the candidates.")
    if not config.roles.judges:
        raise InputError("Set roles.judges to the models that verify the candidates.")
    if not config.pool:
        raise InputError("roles.pool is empty, so no model can probe the candidates.")
