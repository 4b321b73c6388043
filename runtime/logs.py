"""Sending what a run says to Prefect's log: once, and without items' text."""

import logging
from contextlib import suppress
from contextvars import ContextVar

from prefect.context import FlowRunContext
from prefect.logging.handlers import APILogHandler
from prefect.settings import get_current_settings

from ..schemas.errors import BenchwrightError
from ..tasks.releases.redaction import redacted
from ..tasks.runner.progress import SAID
from ..tasks.runner.run import Run

CURRENT_RUN = ContextVar[Run | None]("run", default=None)
"""The run of the present flow run, once it has begun."""

log = logging.getLogger("benchwright.run")
"""For lines that go to Prefect alone, and quote nothing."""


def is_watched() -> bool:
    """Whether anyone can see the UI. If logs are not sent, as to a temporary server, artifacts are not either."""
    return bool(FlowRunContext.get()) and get_current_settings().logging.to_api.enabled


class _Redacting(APILogHandler):
    def handle(self, record: logging.LogRecord) -> bool:
        # Without the handler's lock: redacting reads the warehouse, which may log.
        if not is_watched():
            return False
        text = record.getMessage()
        if run := CURRENT_RUN.get():
            said = run.memo.setdefault(_Redacting, set())
            if text in said:
                return False
            said.add(text)
            hidden = "A message is left out, since it could not be checked for items' text."
            with suppress(Exception):
                hidden = redacted(run, text)
            text = hidden
        return super().handle(logging.makeLogRecord(vars(record) | {"name": log.name, "msg": text, "args": None}))


def _is_news(record: logging.LogRecord) -> bool:
    """A worker's process would end by logging our error once more, under a traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], BenchwrightError))


for _name in ("prefect.engine", "prefect.flow_runs"):
    logging.getLogger(_name).addFilter(_is_news)
log.propagate = False
log.setLevel(logging.INFO)
log.addHandler(APILogHandler())
SAID.addHandler(_Redacting())
logging.getLogger("benchwright").addHandler(_Redacting(logging.WARNING))
