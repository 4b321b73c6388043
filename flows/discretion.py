"""Keeping items' text out of the errors that Prefect logs."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..schemas.errors import BenchwrightError, BudgetSpent
from ..tasks.redaction import redacted
from ..tasks.runner.execute import describe
from ..tasks.runner.run import Run


@contextmanager
def discreet_errors(run: Run) -> Iterator[None]:
    """An error that quotes an item leaves the block reworded, and without the chain that Prefect would log."""
    try:
        yield
    except BudgetSpent:
        raise
    except Exception as error:
        said = describe(error)
        if (safe := redacted(run, said)) == said:
            raise error from None
        kind = type(error) if isinstance(error, BenchwrightError) else BenchwrightError
        raise kind(safe).with_traceback(error.__traceback__) from None
