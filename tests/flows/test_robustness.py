"""`evaluate` with its further evidence, from end to end, on simulated models."""

import json
import re
from contextlib import ExitStack

import pytest

from benchwright.cli.launching import open_run, print_summary
from benchwright.flows.evaluate import evaluate
from benchwright.schemas.errors import InputError
from benchwright.tasks.evaluation.forecast import add_portfolio
from benchwright.tasks.forecasting import forecast_evaluation
from support.bench import Bench
from support.memorisers import Solver, Solvers, word_problems
from support.providers import Provider

SEEDS = word_problems(120)


@pytest.fixture
def solving(prefect_server, tmp_path):
    with ExitStack() as stack:

        def make(solvers, seeds=SEEDS, *, roles=None, **settings):
            provider = stack.enter_context(Provider(Solvers(seeds, solvers).respond))
            roles = {"generator": None, "judges": [], "pool": list(solvers)} | (roles or {})
            return Bench(tmp_path, provider, seeds, roles=roles, **settings)

        yield make


def pairs(bench, query):
    return dict(tuple(row.values()) for row in bench.sql(query))


def printed(result, capsys):
    print_summary(open_run(result.warehouse, result.run_id))
    return capsys.readouterr().out


def test_a_memoriser_is_flagged_and_neither_its_honest_equal_nor_a_weak_model_is(solving, capsys):
    solvers = {"memoriser": Solver(0.4, 0.6), "coy": Solver(0.4, 0.6, recites=False)}
    bench = solving(solvers | {"honest": Solver(0.76), "weak": Solver(0.3)}, word_problems(200))
    corpus = bench.folder / "web.jsonl"
    corpus.write_text("".join(json.dumps({"text": f"Homework! {seed.question}"}) + "\n" for seed in SEEDS[:30]))
    result = bench.flow(evaluate, corpus=str(corpus))
    equals = "list_sort([model_a, model_b]) = ['honest', 'memoriser']"
    assert bench.value(f"SELECT low < 0 AND 0 < high FROM comparisons WHERE {equals}")
    assert pairs(bench, "SELECT model, strength FROM exposure WHERE signal = 'overall'") == {
        "memoriser": "strong",
        "coy": "moderate",
        "honest": "none",
        "weak": "none",
    }
    found = bench.value("SELECT list(item_id) FROM sightings WHERE model IS NULL AND seen")
    assert set(found) == {seed.id for seed in SEEDS[:30]}
    assert bench.value("SELECT count(*) FROM responses") == 4 * 200
    assert re.search(r"evidence that (coy|memoriser) \(\w+\) and (coy|memoriser) \(\w+\) saw", printed(result, capsys))


def test_a_refusal_to_recite_is_no_evidence_of_honesty(solving):
    bench = solving({"model": Solver(0.5)}, SEEDS[:10])
    solve = bench.provider.respond
    bench.provider.respond = lambda model, messages, body: (
        "I can't provide that." if "first half" in messages[-1]["content"] else solve(model, messages, body)
    )
    bench.flow(evaluate, exposure=True)
    assert bench.value("SELECT strength FROM exposure WHERE signal = 'verbatim'") == "untested"


def test_each_drop_is_laid_at_the_right_model_and_perturbation(solving, capsys):
    solvers = {"steady": Solver(0.9), "brittle": Solver(0.9, distracted_by="hey, i'm stuck|picks up")}
    portfolio = {"operators": ["new_numbers", "reorder_options", "paraphrase"]}
    bench = solving(solvers, roles={"generator": "writer", "judges": ["judge"]}, portfolio=portfolio)
    result = bench.flow(evaluate, robustness=True, confidence=True)
    drops = bench.sql("SELECT * FROM robustness WHERE finding IN ('noticeable', 'measurable')")
    assert {(row["model"], row["perturbation"]) for row in drops} == {("brittle", "casual"), ("brittle", "paraphrase")}
    assert all(row["low"] < 0.45 < row["high"] for row in drops)

    spoilt = bench.value("SELECT count(*) FROM set_aside WHERE reason = 'judge: wrong_key'")
    assert 10 < spoilt == len(SEEDS) - bench.value("SELECT count(*) FROM variants WHERE operator = 'paraphrase'")
    stated = pairs(bench, "SELECT metric, value FROM scores WHERE model = 'steady'")
    assert stated["confidence"] == pytest.approx(0.9)
    assert stated["calibration_error"] == pytest.approx(abs(0.9 - stated["accuracy"]))
    assert "fitted no item: reorder options." in printed(result, capsys)


def test_the_estimate_counts_every_call(solving):
    seeds, wanted = SEEDS[:12], {"robustness": True, "exposure": True}
    portfolio = {"operators": ["reformat", "paraphrase"], "wordings": {"terse": "{{ question }} {{ instruction }}"}}
    bench = solving(
        {"model": Solver(0.7)}, seeds, roles={"generator": "writer", "judges": ["judge"]}, portfolio=portfolio
    )
    result = bench.flow(evaluate, samples=2, **wanted)
    forecast = forecast_evaluation(open_run(result.warehouse, result.run_id).config, seeds, 2 * len(seeds), {})
    add_portfolio(forecast, seeds, len(seeds), 2, wanted)
    rejected = bench.value("SELECT count(*) FROM set_aside WHERE run_id = ?", result.run_id)
    assert bench.provider.requests == forecast.spend().calls - 2 * rejected


def test_failed_calls_are_no_drop(solving):
    bench = solving({"model": Solver(1.0)}, SEEDS[:10], gates={"failed_calls": 1}, portfolio={"operators": []})
    bench.provider.fail = lambda asked: "too_long" if "examination" in asked.messages[-1]["content"] else None
    assert bench.flow(evaluate, robustness=True).status == "degraded"
    assert pairs(bench, "SELECT perturbation, loss FROM robustness") == {
        "instruction_first": 0,
        "exam": None,
        "casual": 0,
    }


def test_variants_of_one_seed_are_one_piece_of_evidence_and_a_plain_run_adds_one_stage(solving):
    seeds = [seed.model_copy(update={"metadata": {"seed_id": index // 20}}) for index, seed in enumerate(SEEDS[:40])]
    bench = solving({"strong": Solver(1.0), "weak": Solver(0.2)}, seeds)
    bench.flow(evaluate)
    (row,) = bench.sql("SELECT model_a, n, seeds, finding FROM comparisons")
    assert tuple(row.values()) == ("strong", 40, 2, "unsettled")
    assert bench.value("SELECT list(stage ORDER BY position) FROM stages")[-2:] == ["score", "compare"]


@pytest.mark.parametrize(
    ("portfolio", "corpus", "message"),
    [
        ({"operators": ["rewrite"]}, None, "The perturbations are"),
        ({"operators": ["paraphrase"]}, None, "needs roles.generator"),
        ({"wordings": {"mine": "Hello"}}, None, "leaves out the question"),
        ({"wordings": {"mine": "{{ questoin }}"}}, None, "portfolio.wordings.mine cannot be filled in"),
        ({}, "absent", "does not exist"),
    ],
)
def test_a_mistake_shows_before_any_call(solving, portfolio, corpus, message):
    bench = solving({"model": Solver(1.0)}, SEEDS[:2], portfolio=portfolio)
    with pytest.raises(InputError, match=message):
        bench.flow(evaluate, robustness=True, corpus=corpus)
    assert not bench.provider.requests
