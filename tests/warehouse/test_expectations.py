"""A team's own suites: they stop a night or warn, name their rows, and show in Data Docs."""

import json
import re
from pathlib import Path
from urllib.parse import unquote

import pytest

from benchwright.flows.rerun import rerun
from benchwright.formats.config import Setup
from benchwright.schemas.config import Config
from benchwright.schemas.errors import GateFailed, InputError
from benchwright.tasks.runner.lifecycle import start_run
from benchwright.tasks.runner.team_suites import team_suites
from benchwright.warehouse.store import Warehouse
from support.bench import Bench
from support.commands import command
from support.nights import night, quick
from support.providers import Provider
from support.simulation import World, make_seeds

HOSTILE = "<script>alert(1)</script>"
NO_CHOICES = {"type": "expect_column_values_to_not_be_in_set", "kwargs": {"column": "kind", "value_set": ["choice"]}}
KNOWN = {"type": "expect_column_values_to_be_in_set", "kwargs": {"column": "question", "value_set": [HOSTILE]}}
DISTINCT = {"type": "expect_column_distinct_values_to_be_in_set", "kwargs": {"column": "question", "value_set": ["?"]}}
FEW_TRIES = {"type": "expect_column_max_to_be_between", "kwargs": {"column": "tries", "max_value": 3}}


@pytest.fixture(scope="module")
def stopped(prefect_server, tmp_path_factory):
    """A night that a team's gate stops, and that is rerun with the gate made a warning."""
    seeds, settings = make_seeds(6, ("numeric", "choice")), quick(nightly={"private": 0.5})
    suites = {
        "numeric_only": {"table": "released_items", "expect": [NO_CHOICES]},
        "wording": {"table": "candidates", "suite": "wording.json", "on_failure": "warn"},
        "steady": {"table": "calls", "expect": [FEW_TRIES]},
    }
    with Provider(World(seeds, **settings.pop("world")).respond) as provider:
        made = Bench(tmp_path_factory.mktemp("suites"), provider, seeds, expectations=suites, **settings)
        (made.folder / "wording.json").write_text(json.dumps({"name": "w", "expectations": [KNOWN, DISTINCT]}))
        with pytest.raises(GateFailed) as failure:
            night(made)
        made.message, made.released = str(failure.value), made.sql("FROM releases") + made.sql("FROM released_items")
        made.files = list(Path(made.warehouse).glob("released/*/*"))
        suites["numeric_only"]["on_failure"] = "warn"
        del suites["steady"]
        made.configure(expectations=suites)
        rerun(warehouse=made.warehouse)
        yield made


def test_a_gate_stops_the_night_withholds_the_release_and_names_its_rows(stopped):
    assert stopped.released == [] and stopped.files == []
    choices = [row["id"] for row in stopped.release() if row["kind"] == "choice"]
    assert choices and all(name in stopped.message for name in choices)
    shown = command(
        stopped, stopped.message.partition("See the rows: benchwright ")[2].splitlines()[0] + " --format json"
    )
    assert {json.loads(row["content"])["id"] for row in json.loads(shown.out)} == set(choices)


def test_a_gate_that_failed_and_was_loosened_stays_in_the_history(stopped):
    query = "SELECT attempt, passed, blocking, superseded FROM check_history WHERE name = 'numeric_only.1' ORDER BY 1"
    assert [tuple(row.values()) for row in stopped.sql(query)] == [(1, False, True, True), (2, False, False, False)]
    query = "SELECT list(status ORDER BY attempt) FROM stage_history WHERE stage = 'release'"
    assert stopped.value(query) == ["stopped", "done"]


def test_a_suite_on_calls_runs_in_each_stage_that_makes_some(stopped):
    checked = stopped.value("SELECT list(DISTINCT stage) FROM checks WHERE suite = 'steady' AND passed")
    assert set(checked) == set(stopped.value("SELECT list(DISTINCT stage) FROM calls"))


@pytest.mark.slow
def test_data_docs_show_the_failures_and_no_item(stopped):
    site = Path(command(stopped, "data-docs").out.strip()).parent
    pages = {str(path): path.read_text("utf-8") for path in site.rglob("*") if path.suffix in (".html", ".json")}
    (gate,) = [text for name, text in pages.items() if "numeric_only" in name and "since redone" in name]
    assert "which it stopped" in gate and "from failed_rows" in gate and "unexpected values found" in gate
    links = re.findall(r'<li><a href="(validations/.+?)">', pages[str(site / "index.html")])
    failed = stopped.sql("SELECT DISTINCT suite, superseded FROM check_history WHERE NOT passed")
    assert len(links) == len(failed) and gate in [pages[str(site / unquote(link))] for link in links]
    assert json.loads(pages[str(site / "suites/sim.wording.json")])["expectations"] == [KNOWN, DISTINCT]
    rows = stopped.sql("SELECT id, question, program FROM candidates")
    secrets = {value[:40] for row in rows for value in row.values() if value}
    assert secrets and not [secret for secret in secrets if any(secret in text for text in pages.values())]
    assert not [name for name, text in pages.items() if name.endswith(".html") and HOSTILE in text]
    assert not any("web-assets" in text or text.count("<style") != text.count("</style") for text in pages.values())


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    return Warehouse.create(tmp_path_factory.mktemp("blank"))


@pytest.mark.parametrize(
    ("suite", "cause"),
    [
        ({"table": "releases", "expect": [NO_CHOICES]}, "no stage writes 'releases'"),
        ({"table": "items"}, "has no expectation"),
        ({"table": "items", "suite": "nowhere.json"}, "cannot read"),
        ({"table": "items", "suite": __file__}, "must be a suite"),
        ({"table": "items", "expect": [{"column": "id"}]}, "must have a `type`"),
        ({"table": "items", "expect": [NO_CHOICES | {"type": "expect_miracles"}]}, "expect_miracles"),
        ({"table": "items", "expect": [NO_CHOICES | {"kwargs": {"colum": "kind"}}]}, "colum"),
        ({"table": "scores", "expect": [NO_CHOICES]}, "scores has no column 'kind'"),
    ],
)
def test_a_faulty_suite_is_refused_with_its_cause(blank, suite, cause):
    run = start_run(blank, "evaluate", Setup(Config.model_validate({"expectations": {"mine": suite}})), {})
    with pytest.raises(InputError, match=f"expectations.mine.*{cause}"):
        team_suites(run)
