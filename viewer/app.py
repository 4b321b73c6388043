"""The viewer's addresses, and what is shown when a page cannot be."""

from collections.abc import Awaitable, Callable
from importlib import import_module
from pathlib import Path
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ..report.render import TEMPLATES
from ..schemas.errors import BenchwrightError, InputError
from .guard import Guard
from .site import NotFound, NotReady, Site
from .visit import Visit

_LARGEST_FORM = 2 << 20
# A page's module is loaded when it is first asked for, so that the first page waits for no other's libraries.
_PAGES = {
    "GET /": "overview.home",
    "GET /benchmarks/{benchmark}": "overview.benchmark",
    "GET /benchmarks/{benchmark}/runs": "runs.listing",
    "GET /benchmarks/{benchmark}/releases": "releases.listing",
    "POST /benchmarks/{benchmark}/releases": "releases.change_status",
    "GET /benchmarks/{benchmark}/compare": "releases.compare",
    "GET /runs/{run}": "runs.stages",
    "GET /runs/{run}/progress": "runs.progress",
    "GET /runs/{run}/trends": "overview.charts",
    "GET /runs/{run}/cost": "overview.cost",
    "GET /runs/{run}/cautions": "overview.cautions",
    "GET /runs/{run}/report": "runs.report",
    "GET /runs/{run}/items": "items.listing",
    "GET /runs/{run}/item": "items.one",
    "GET /runs/{run}/item/rows": "items.gold_rows",
    "GET /runs/{run}/models": "models.compare",
    "GET /runs/{run}/review": "review.show",
    "POST /runs/{run}/review": "review.decide",
    "GET /runs/{run}/review/waiting": "review.waiting",
    "GET /{other:path}": "overview.nowhere",
}


def make_app(site: Site, token: str | None = None) -> Starlette:
    routes: list[Route | Mount] = [
        Mount("/static/report", StaticFiles(directory=TEMPLATES)),
        Mount("/static", StaticFiles(directory=Path(__file__).parent / "static")),
    ]
    for request, page in _PAGES.items():
        method, path = request.split()
        routes.append(Route(path, _endpoint(site, page), methods=[method]))
    return Starlette(routes=routes, middleware=[Middleware(Guard, token=token)])


def _endpoint(site: Site, page: str) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > _LARGEST_FORM:
                return PlainTextResponse("The form is larger than 2 MB. Nothing was recorded.", 413)
        pairs = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
        form = {name: value.replace("\r\n", "\n") for name, value in pairs}
        return await run_in_threadpool(_answer, page, Visit(site, request, form))

    return endpoint


def _answer(page: str, visit: Visit) -> Response:
    module, function = page.split(".")
    try:
        return getattr(import_module(f".pages.{module}", __package__), function)(visit)
    except NotReady as doing:
        run = visit.run if "run" in visit.request.path_params else visit.runs[0]
        response = visit.page("message", run, 202, title=str(doing), text="This page opens by itself when it is ready.")
        response.headers["Refresh"] = "1"
        return response
    except NotFound as error:
        return visit.page("message", None, 404, title="Not found", text=str(error))
    except InputError as error:
        return visit.page("message", None, 400, title="That cannot be done", text=str(error))
    except (BenchwrightError, OSError) as error:
        return visit.page("message", None, 500, title="The warehouse cannot be read or written", text=str(error))
