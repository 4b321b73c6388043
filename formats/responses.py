"""Reading responses that were made elsewhere: tables, and the logs of other harnesses."""

from pathlib import Path

from ..schemas.errors import InputError
from ..schemas.settings.reading import Reading
from .columns import listed
from .items import in_file_order
from .layout import ITEM_COLUMNS
from .logs import inspect_ai, lm_eval
from .records import nothing_usable, read_file
from .response_rows import Gatherer, Response, ResponseSet
from .response_tables import RESPONSE_COLUMNS, read_response_table
from .sources import find_files
from .tables import check_rows, collector_paused

__all__ = ["Response", "ResponseSet", "read_responses"]


@collector_paused()
def read_responses(source: str | Path, reading: Reading = Reading(), *, model: str | None = None) -> ResponseSet:  # noqa: B008
    """Read a file, a folder or `hf://owner/name`.

    `model` names the model of a table that has no model column, and renames that of a harness's log.
    """
    files = find_files(source, reading)
    gatherer = Gatherer()
    gatherer.found.notes += files.notes
    logged: set[str] = set()
    rows = 0
    for name, path in files.paths.items():
        log = inspect_ai.open_log(path, name)
        table = log.table if log else read_file(path, name, {**ITEM_COLUMNS, **RESPONSE_COLUMNS}, reading, spooled=True)
        check_rows(str(source), rows := rows + len(table.records))
        if log:
            logged.add(log.model)
            inspect_ai.read_log(log, reading, model or log.model, gatherer)
        elif lm_eval.is_sample_log(table):
            logged.add(own := lm_eval.logged_model(path, [] if model else table.notes))
            lm_eval.read_sample_log(table, reading, model or own, gatherer)
        elif table.records:
            read_response_table(table, reading, model, gatherer)
        gatherer.found.bad_rows += in_file_order(table.bad_rows)
        gatherer.found.notes += table.notes
    if model and len(logged) > 1:
        raise InputError(f"{source} holds the models {listed(sorted(logged))}, which cannot all be named {model!r}.")
    found = gatherer.finish()
    if not found.responses:
        raise nothing_usable(source, "responses", found.bad_rows)
    return found
