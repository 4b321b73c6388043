"""One request, as a page sees it, and the ways to answer it."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from ..report.document import Tag, Tone
from ..report.render import environment, printable
from ..tasks.reporting import words
from .site import NotFound, RunEntry, Site

PAGE_ROWS = 50
_TONES: dict[str, Tone] = {
    **dict.fromkeys(("done", "published", "accept"), "good"),
    **dict.fromkeys(("running", "degraded", "partial", "waiting", "rekey", "edit"), "warn"),
    **dict.fromkeys(("failed", "stopped", "interrupted", "held", "withdrawn", "reject"), "bad"),
}
_DECIDED = {"accept": "accepted", "reject": "rejected", "rekey": "re-keyed", "edit": "edited"}


def address(*parts: str, **query: Any) -> str:
    """Empty values are left out."""
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return "/" + "/".join(quote(part, safe="") for part in parts) + f"?{given}" * bool(given)


def state_tag(state: str) -> Tag:
    """For the status of a run, a stage or a release, or for a reviewer's decision."""
    return Tag(_DECIDED.get(state, state), _TONES.get(state, "plain"))


_ENVIRONMENT = environment(Path(__file__).parent / "templates")
_ENVIRONMENT.globals |= {"address": address, "state_tag": state_tag, "words": words, "PAGE_ROWS": PAGE_ROWS}
_ENVIRONMENT.filters["preview"] = lambda text: import_module(".text", __package__).preview(text)  # It loads slowly.
_ENVIRONMENT.filters["when"] = lambda moment: f"{moment.day} {moment:%b %Y, %H:%M}"


@dataclass(frozen=True)
class Visit:
    site: Site
    request: Request
    form: Mapping[str, str]

    def get(self, name: str, default: str = "") -> str:
        """A parameter of the address."""
        return self.request.query_params.get(name) or default

    def number(self, name: str, default: int) -> int:
        given = self.get(name)
        return int(given) if given.isdecimal() and len(given) < 9 and int(given) else default

    def link(self, **changes: Any) -> str:
        """This page with other parameters. Any change but `page` goes back to the first page."""
        return address(*self.request.url.path.split("/")[1:], **{**self.request.query_params, "page": None} | changes)

    @property
    def run(self) -> RunEntry:
        return self.site.run(self.request.path_params["run"])

    @property
    def runs(self) -> list[RunEntry]:
        """Those of the benchmark in the address, newest first."""
        name = self.request.path_params["benchmark"]
        if runs := self.site.runs(name):
            return runs
        raise NotFound(f"There is no benchmark {name} in this warehouse.")

    def page(self, template: str, run: RunEntry | None = None, code: int = 200, /, **values: Any) -> Response:
        """`run` is the one that the tabs lead to."""
        held = ("items", "released_items", "responses")
        tabs = [name for name in held if run and self.site.has(run.subject, name)]
        return self.fragment(template, code, run=run, holds=tabs, **values)

    def fragment(self, template: str, code: int = 200, /, **values: Any) -> Response:
        page = _ENVIRONMENT.get_template(f"{template}.html.jinja").render(visit=self, **values)
        return HTMLResponse(printable(page), code)


def leading_run(runs: list[RunEntry]) -> RunEntry:
    """The run that stands for a benchmark: that of its newest release, or else its newest."""
    return max(runs, key=lambda run: (run.version or 0, run.id))


def see(where: str) -> Response:
    return RedirectResponse(where, 303)
