"""Great Expectations' Data Docs, built from the stored checks.

`checks` holds expectations, counts and figures, and no value of any row. So no item or program can reach the pages.
"""

import html
import json
import re
import shutil
import tempfile
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .store import Warehouse
from .validator import built, new_context

_REMOTE_LOGO = re.compile(r"https://great-expectations-web-assets[\w./?=-]*")
"""Its address carries the time of the build, and would tell Great Expectations' makers of each visit."""
_TABS = '<ul class="nav nav-tabs"'
# Of a check that many stages pass, the last result stands for all. Every failure is shown.
_CHECKS = """
    SELECT c.*, s.started_at, min(s.started_at) OVER (PARTITION BY run_id) AS run_started_at
    FROM check_history AS c
    JOIN (SELECT run_id, attempt_id, started_at FROM stage_history) AS s USING (run_id, attempt_id)
    WHERE list_contains(?, run_id) AND expectation IS NOT NULL AND passed IS NOT NULL AND NOT (superseded AND passed)
    QUALIFY NOT passed OR row_number() OVER (PARTITION BY run_id, name, passed ORDER BY s.started_at DESC) = 1
    ORDER BY s.started_at, name
"""


def build_data_docs(warehouse: Warehouse, run_ids: Sequence[str]) -> Path | None:
    """Write the site anew for these runs, and return its first page. None if there is nothing to show."""
    import great_expectations as gx

    validations: defaultdict[tuple[str, str, bool], list[dict[str, Any]]] = defaultdict(list)
    suites: defaultdict[str, dict[str, dict[str, Any]]] = defaultdict(dict)
    for check in warehouse.query(_CHECKS, [list(run_ids)]):
        check["expectation"] = json.loads(check["expectation"])
        check["suite"] = f"{check['benchmark']}.{check['suite']}"
        validations[check["run_id"], check["suite"], check["superseded"]].append(check)
        suites[check["suite"]][check["name"]] = check["expectation"]
    if not validations:
        return None
    site = warehouse.root / "data-docs"
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        backend = {"class_name": "TupleFilesystemStoreBackend", "base_directory": scratch}
        settings = {"class_name": "SiteBuilder", "show_how_to_buttons": False, "store_backend": backend}
        context = new_context(data_docs_sites={"site": settings})
        for name, expectations in suites.items():
            context.suites.add(gx.ExpectationSuite(name, [built(_as_text(each)) for each in expectations.values()]))
        results = [_validation(checks) for checks in validations.values()]
        for key, result in results:
            context.validation_results_store.set(key, result)
        context.build_data_docs()
        index, failures = Path(scratch, "index.html"), _failure_list([key for key, got in results if not got.success])
        index.write_text(index.read_text("utf-8").replace(_TABS, failures + _TABS, 1), "utf-8")
        for page in Path(scratch).rglob("*.html"):
            logo = "../" * (len(page.relative_to(scratch).parts) - 1) + "static/images/logo-long.png"
            page.write_text(_REMOTE_LOGO.sub(logo, page.read_text("utf-8")), "utf-8")
        (saved := Path(scratch, "suites")).mkdir()
        for name, expectations in suites.items():
            content = {"name": name, "expectations": list(expectations.values())}
            (saved / f"{name}.json").write_text(json.dumps(content, indent=2), "utf-8")
        site.mkdir(exist_ok=True)
        for part in ("expectations", "validations", "suites"):
            shutil.rmtree(site / part, ignore_errors=True)
        mode = site.stat().st_mode
        shutil.copytree(scratch, site, dirs_exist_ok=True)
        site.chmod(mode)
    return site / "index.html"


def _failure_list(keys: Sequence[Any]) -> str:
    """Plain links, since the index draws its own table with scripts that a closed network cannot fetch."""
    links = [
        f'<li><a href="validations/{quote("/".join(key.to_tuple()))}.html">'
        f"{html.escape(key.expectation_suite_identifier.name)}, in run {html.escape(key.run_id.run_name)}</a></li>"
        for key in reversed(keys)
    ]
    return f"<h5>Failed suites: {len(links)}</h5><ul>{''.join(links)}</ul>"


def _as_text(value: Any) -> Any:
    """Great Expectations puts some of an expectation's arguments into its pages as they are."""
    if isinstance(value, dict):
        return {name: _as_text(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_as_text(inner) for inner in value]
    return value.replace("<", "‹") if isinstance(value, str) else value


def _validation(checks: list[dict[str, Any]]) -> tuple[Any, Any]:
    from great_expectations import __version__
    from great_expectations.core import ExpectationSuiteValidationResult, RunIdentifier
    from great_expectations.data_context.types.resource_identifiers import (
        ExpectationSuiteIdentifier,
        ValidationResultIdentifier,
    )

    first, passed = checks[0], sum(check["passed"] for check in checks)
    name = first["run_id"] + " (since redone)" * first["superseded"]
    run = RunIdentifier(name, first["run_started_at"].replace(tzinfo=UTC))
    statistics = {
        "evaluated_expectations": len(checks),
        "successful_expectations": passed,
        "unsuccessful_expectations": len(checks) - passed,
        "success_percent": 100 * passed / len(checks),
    }
    asset = {"data_asset_name": first["checked_table"] or "rates"}
    meta = {"great_expectations_version": __version__, "run_id": run, "active_batch_definition": asset}
    result = ExpectationSuiteValidationResult(
        success=passed == len(checks),
        results=list(map(_result, checks)),
        suite_name=first["suite"],
        statistics=statistics,
        meta=meta | {"expectation_suite_name": first["suite"], "batch_spec": asset, "batch_markers": {}},
    )
    return ValidationResultIdentifier(ExpectationSuiteIdentifier(first["suite"]), run, "rows"), result


def _result(check: dict[str, Any]) -> Any:
    from great_expectations.core import ExpectationValidationResult

    found: dict[str, Any] = {"observed_value": check["observed"]}
    if check["failing_rows"] is not None:
        share = 100 * check["failing_rows"] / check["rows"]
        found = {"element_count": check["rows"], "unexpected_count": check["failing_rows"], "unexpected_percent": share}
    elif not any(key in check["expectation"]["kwargs"] for key in ("min_value", "max_value", "value")):
        found = {}
    told = {} if check["passed"] else {"description": _as_text(_failure(check)).replace("$", "$$")}
    expectation = built(_as_text(check["expectation"]), **told)
    return ExpectationValidationResult(check["passed"], expectation.configuration, found)


def _failure(check: dict[str, Any]) -> str:
    """It takes the place of the expectation's own wording, since a result's page shows no notes."""
    kind, given = check["expectation"]["type"], check["expectation"]["kwargs"]
    arguments = textwrap.shorten(", ".join(f"{name}: {value}" for name, value in given.items()), 300)
    outcome = "which it stopped" if check["blocking"] else "as a warning"
    rows = f" The rows: {check['query']}" if check["query"] else ""
    return f"Check {check['name']} failed in stage {check['stage']}, {outcome}: {kind} ({arguments}).{rows}"
