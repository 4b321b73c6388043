"""What a night needs when nobody is watching."""

from ..schemas.config import Config
from ..schemas.errors import InputError


def require_budget(config: Config) -> None:
    if not config.budget.model_dump(exclude_none=True):
        raise InputError(
            "A scheduled night spends money while nobody watches, so it needs a budget. Set budget.usd, budget.calls "
            "or budget.tokens in the config; `benchwright evolve --estimate` shows what a first night would take."
        )
