"""The checks that every stage passes before it is committed."""

import shlex
from dataclasses import dataclass, field

import pyarrow as pa

from ...schemas.tables.base import Row
from ...schemas.tables.calls import CallRow
from ...schemas.tables.registry import tables
from ...schemas.tables.runs import CheckRow, FailedRow, SetAsideRow
from ...warehouse.arrow import from_arrow
from ...warehouse.suites import Finding, Gate, check_gates, check_suite, check_table, checked_columns, named_columns
from .reply_gates import reply_gates
from .stage import Context, Tally
from .team_suites import Suite, team_suites

_NAMED_ROWS = 5


@dataclass
class CheckResults:
    """The outcome of a stage's checks."""

    checks: list[CheckRow] = field(default_factory=list)
    set_aside: list[SetAsideRow] = field(default_factory=list)
    failed_rows: list[FailedRow] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    sound: bool = True
    """False if the output broke its table's suite or a team's gate, and so must not be shown."""


def review_stage(context: Context, token: str, tally: Tally) -> CheckResults:
    review = CheckResults()
    _check_structure(context, token, review)
    for suite in team_suites(context.run):
        if suite.model in context.stage.writes or (suite.model is CallRow and tally.asked):
            _check_team_suite(context, token, suite, review)
    gates = [
        *_call_gates(context, tally),
        *reply_gates(context, tally),
        *(context.stage.gates(context) if context.stage.gates else ()),
    ]
    for gate, finding in zip(gates, check_gates(gates), strict=True):
        _record(context, review, gate, finding, "rates")
    return review


def _check_structure(context: Context, token: str, review: CheckResults) -> None:
    run, label = context.run, context.stage.label
    for model in context.stage.writes:
        stored = run.warehouse.stored_schema(run.id, model, token)
        keys = run.warehouse.arrow(run.id, model, columns=checked_columns(model) or stored.names[:1], tokens=[token])
        parents = {
            name: {value for table, column in sources for value in _distinct(context, table, column)}
            if keys.num_rows
            else set()
            for name, sources in model.parents.items()
        }
        for finding in check_table(model, stored, keys, parents):
            query = "select * from set_aside where run_id = '{run}'"
            gate = Gate(finding.name, (), 0, "The stage's output is faulty, and was withheld.", query=query)
            _record(context, review, gate, finding, f"table-{model.table}", model)
            review.sound &= finding.passed is not False
            review.set_aside += [
                SetAsideRow(stage=label, place=model.table, reason=finding.name, content=str(example))
                for example in (keys.take(finding.places).to_pylist() if finding.places else ())
            ]


def _distinct(context: Context, table: str, column: str) -> list[str]:
    return context.arrow(tables()[table], [column])[column].unique().to_pylist()


def _check_team_suite(context: Context, token: str, suite: Suite, review: CheckResults) -> None:
    run, stage, model = context.run, context.stage, suite.model

    def rows(columns: list[str] | None = None) -> pa.Table:
        where = {"stage": [stage.label]} if model is CallRow else None
        return run.warehouse.arrow(run.id, model, where=where, columns=columns, tokens=[token])

    named = named_columns(model, suite.expectations) or list(model.model_fields)[:1]
    for finding in check_suite(model, rows(named), suite.expectations):
        places = finding.places if finding.passed is False else []
        failed = [
            FailedRow(
                stage=stage.label,
                batch=stage.batch,
                name=finding.name,
                checked_table=model.table,
                row_key=", ".join(str(getattr(row, name)) for name in model.unique) or f"row {place + 1}",
                content=row.model_dump(mode="json"),
            )
            for place, row in zip(places, from_arrow(model, rows().take(places)) if places else (), strict=True)
        ]
        review.failed_rows += failed
        review.sound &= not (suite.blocking and finding.passed is False)
        query = f"select row_key, content from failed_rows where run_id = '{{run}}' and name = '{finding.name}'"
        gate = Gate(
            finding.name,
            (),
            finding.threshold,
            _meaning(suite, finding, failed),
            f"expectations.{suite.name}",
            query if failed else None,
            at_least=(finding.observed or 0) < finding.threshold,
            blocking=suite.blocking,
        )
        _record(context, review, gate, finding, suite.name, model)


def _meaning(suite: Suite, finding: Finding, failed: list[FailedRow]) -> str:
    column = finding.expectation["kwargs"].get("column")
    what = f"{finding.expectation['type']} on {suite.model.table}{f'.{column}' if column else ''}"
    withheld = " The stage's output was withheld." * suite.blocking
    if finding.error:
        return f"{what} could not be run: {finding.error}.{withheld}"
    if not failed or not finding.failing:
        return f"{what} is not met.{withheld}"
    named = "; ".join(row.row_key for row in failed[:_NAMED_ROWS]) + "; …" * (finding.failing > _NAMED_ROWS)
    return f"{finding.failing:,} of {finding.rows:,} rows break {what}: {named}.{withheld}"


def _call_gates(context: Context, tally: Tally) -> list[Gate]:
    if not tally.asked:
        return []
    config = context.config
    live = [name for name in tally.asked if name not in tally.lost]
    asked, failed = sum(tally.asked[name] for name in live), sum(tally.failed[name] for name in live)
    query = "select model, error, count(*) from calls where run_id = '{run}' and finish = 'error' group by all"
    causes = describe_errors({name: tally.errors[name] for name in live if name in tally.errors})
    flags = [True] * failed + [False] * (asked - failed)
    gates = [
        Gate(
            "failed_calls",
            flags,
            config.gates.failed_calls,
            f"Too many calls failed ({causes}).",
            "gates.failed_calls",
            query,
        )
    ]
    for role, names, minimum in (
        ("judges", config.roles.judges, config.gates.min_judges),
        ("pool", config.pool, config.gates.min_pool),
    ):
        if set(names) & set(tally.asked):
            lost = {name: tally.lost[name] for name in names if name in tally.lost}
            meaning = f"Too few models are left in roles.{role}" + (f" ({describe_errors(lost)})." if lost else ".")
            # `evaluate` scores each model apart, so losing some leaves the others' figures as they were.
            apart = role == "pool" and context.run.flow.scores_as_given
            needed = minimum or (0 if apart else len(names) // 2 + 1)
            left = [len(names) - len(lost)]
            gates.append(Gate(f"min_{role}", left, needed, meaning, f"gates.min_{role}", query, at_least=True))
    return gates


def describe_errors(errors: dict[str, str]) -> str:
    return "; ".join(f"{name}: {' '.join(error.split())[:200]}" for name, error in sorted(errors.items()))


def _record(
    context: Context, review: CheckResults, gate: Gate, finding: Finding, suite: str, model: type[Row] | None = None
) -> None:
    run, stage, observed, passed = context.run, context.stage, finding.observed, finding.passed
    query = gate.query.replace("{run}", run.id) if gate.query else None
    review.checks.append(
        CheckRow(
            stage=stage.label,
            batch=stage.batch,
            name=gate.name,
            observed=observed,
            threshold=gate.threshold,
            passed=passed,
            blocking=gate.blocking,
            query=query,
            meaning=gate.meaning if passed is False else None,
            suite=suite,
            checked_table=model.table if model else None,
            expectation=finding.expectation,
            rows=finding.rows,
            failing_rows=finding.failing,
        )
    )
    if passed is not False:
        return
    side, setting = "under" if gate.at_least else "over", f" ({gate.setting})" if gate.setting else ""
    message = f"Check {gate.name} failed: {observed:.3g} is {side} its limit of {gate.threshold:g}{setting}. "
    message += gate.meaning
    if query:
        quoted = shlex.quote(query) if set(query) & set('"$`\\!') else f'"{query}"'
        message += f"\nSee the rows: {run.command(f'sql {quoted}')}"
    (review.failures if gate.blocking else review.warnings).append(message)
