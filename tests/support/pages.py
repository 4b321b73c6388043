"""Reading reports, and small simulated runs of every flow to report on."""

import json
import random
from contextlib import suppress
from html.parser import HTMLParser

import numpy as np

from benchwright import BenchwrightError, Config
from benchwright.flows.audit import audit
from benchwright.flows.evaluate import evaluate
from benchwright.flows.evolve import evolve
from benchwright.flows.play import play
from benchwright.flows.rate import import_votes
from benchwright.flows.responses import import_responses
from benchwright.flows.scenarios import scenarios
from benchwright.flows.traces import import_traces
from benchwright.warehouse.store import Warehouse

from .bench import Bench
from .memorisers import Solver, Solvers, word_problems
from .nights import night, quick
from .players import roster
from .players_arena import arena_bench
from .providers import Provider
from .simulation import POOL, World, make_seeds

MARKUP = '</blockquote><script>document.title="ran"</script><img src="x.png"> {{ 7*7 }} &amp; =SUM(A1) "quoted"'
LONGEST_SYSTEM = 100
_OWN_TAGS = {
    *("html", "head", "meta", "link", "title", "style", "body", "header", "nav", "main", "footer", "section"),
    *("h1", "h2", "h3", "h4", "h5", "p", "b", "i", "span", "small", "code", "div", "a", "ol", "ul", "li", "dl", "dt"),
    *("dd", "figure", "figcaption", "article", "blockquote", "details", "summary", "table", "thead", "tbody", "tr"),
    *("th", "td", "svg", "g", "line", "rect", "circle", "text", "polygon", "polyline"),
}


class Page(HTMLParser):
    """Parsing fails on any element, handler or link that the report should not have."""

    def __init__(self, html):
        super().__init__()
        self.html, self.elements, self._texts = html, [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        assert tag in _OWN_TAGS
        for name, value in attrs:
            assert not name.startswith("on") and name != "src"
            assert name != "href" or value.startswith(("#", "data:,"))
        self.elements.append((tag, dict(attrs)))
        self._texts.append([tag, ""])

    def handle_endtag(self, tag):
        self._texts.append([None, ""])

    def handle_data(self, data):
        if self._texts:
            self._texts[-1][1] += data

    def texts(self, tag):
        return [text for name, text in self._texts if name == tag]

    @property
    def text(self):
        return " ".join(" ".join(text for tag, text in self._texts if tag != "style").split())


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return str(path)


def _evolve(folder, **world):
    seeds = make_seeds(4, ("numeric", "choice"))
    seeds = [seed.model_copy(update={"question": f"{seed.question} {MARKUP}"}) for seed in seeds]
    with Provider(World(seeds, **world).respond) as server:
        bench = Bench(folder, server, seeds, roles={"pool": list(POOL)[:3]}, evolution={"rounds": 1, "candidates": 3})
        bench.flow(evolve)


def _stopped(folder):
    with suppress(BenchwrightError):
        _evolve(folder, ill_posed=0.99, wrong_key=0, judge_error=0)


def _evaluate(folder):
    seeds, models = word_problems(12), {"sim-memoriser": Solver(0.5, 1.0), "sim-weak": Solver(0.2)}
    solvers = Solvers(seeds, models)
    with Provider(lambda *asked: f"{MARKUP}\n{solvers.respond(*asked)}") as server:
        bench = Bench(folder, server, seeds, roles={"generator": None, "judges": [], "pool": list(models)})
        bench.flow(evaluate, samples=2, confidence=True, robustness=True, exposure=True)


def _nights(folder):
    seeds, settings = make_seeds(8), quick(nightly={"private": 0.4})
    with Provider(World(seeds, **settings.pop("world")).respond) as server:
        bench = Bench(folder, server, seeds, **settings)
        night(bench)
        night(bench)


def _game(game):
    def run(folder):
        rounds = {name: {"rounds": 2} for name in ("separation", "peer_review", "duel")}
        with arena_bench(folder, roster(5, np.random.default_rng(0)), play=rounds) as bench:
            bench.flow(play, game)

    return run


def _scenarios(folder):
    models = {name: {"model": f"python/support.agents:{name}"} for name in ("careful", "cheat", "looper")}
    scenarios(config=Config.model_validate({"models": models}), warehouse=str(folder / "benchwright-data"))


def _imported(flow, rows):
    return lambda folder: flow(write_rows(folder / "rows.jsonl", rows), warehouse=str(folder / "benchwright-data"))


_NAMES = ["sim-a", "sim-" + "long" * 30, MARKUP]
_RESPONSES = [
    {"id": f"q{n}", "question": f"{n} + 1? {MARKUP}", "answer": str(n + 1 + (n == 0)), "model": name, "reply": reply}
    for n in range(8)
    for place, name in enumerate(_NAMES)
    for reply in [f"{MARKUP} {'w' * 400}\nAnswer: {n + 1 + (n > 6 - 2 * place)}"]
]
_VOTES = [
    {"model_a": a, "model_b": b, "winner": "model_a" if n % 10 else "model_b"}
    for n in range(60)
    for a, b in (_NAMES[:2], _NAMES[1:])
]
_TRACES = [
    {"system": name, "timestamp": f"2026-03-{1 + n % 28:02}", "question": f"Personal {n}?", "escalated": chance < share}
    for n in range(100)
    for name, share in zip((name[:LONGEST_SYSTEM] for name in _NAMES), (0.02, 0.2, 0.6), strict=True)
    for chance in [random.Random(n).random()]
]
FLOWS = {
    "evolve": _evolve,
    "stopped": _stopped,
    "evaluate": _evaluate,
    "nightly": _nights,
    "separation": _game("separation"),
    "peer-review": _game("peer-review"),
    "duel": _game("duel"),
    "scenarios": _scenarios,
    "responses": _imported(import_responses, _RESPONSES),
    "audit": _imported(audit, _RESPONSES),
    "votes": _imported(import_votes, _VOTES),
    "traces": _imported(import_traces, _TRACES),
}


def run_of(name, folder):
    """The warehouse, and the id of its last run."""
    FLOWS[name](folder)
    warehouse = Warehouse(folder / "benchwright-data")
    return warehouse, warehouse.run_ids()[-1]
