"""What a config needs before it can evolve anything."""

from ...schemas.config import Config
from ...schemas.errors import InputError
from ...scoring.sandbox import sandbox_fault
from ..operators import OPERATORS, Dialled
from ..runner.progress import say
from .checks import checks_for


def require_roles(config: Config) -> None:
    operators = [OPERATORS[name] for name in config.evolution.operators]
    checks_for(config.evolution.checks)
    if config.evolution.published_method and (dialled := [each for each in operators if isinstance(each, Dialled)]):
        raise InputError(f"The operator {dialled[0].name} needs the climb. Remove it, or remove evolution.preset.")
    if not config.roles.generator and any(operator.needs_generator for operator in operators):
        raise InputError("Set roles.generator to the model that writes the candidates.")
    if not config.roles.judges:
        raise InputError("Set roles.judges to the models that verify the candidates.")
    if not config.pool:
        raise InputError("roles.pool is empty, so no model can probe the candidates.")


def warn_if_no_sandbox(config: Config) -> None:
    writes = any(OPERATORS[name].needs_generator for name in config.evolution.operators)
    if writes and (fault := sandbox_fault()):
        say(
            f"Warning: this machine has no sandbox ({fault}), so no program is run. "
            "The run goes on without families, and without checking rewrites by their programs."
        )
