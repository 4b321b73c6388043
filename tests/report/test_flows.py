"""The report of a real run of each flow."""

import re

import pytest

from benchwright.report.markdown import escaped, render_markdown
from benchwright.report.text import render_text
from benchwright.schemas.tables.evolution import CandidateRow, VerdictRow
from benchwright.schemas.tables.items import ItemRow, ResponseRow
from benchwright.schemas.tables.releases import ReleasedItemRow
from benchwright.tasks.reporting.page import gather, summary_of, write_report
from benchwright.tasks.runner.run import Run
from support.bench import cli
from support.made_up import store_run
from support.pages import LONGEST_SYSTEM, MARKUP, Page

pytestmark = pytest.mark.slow

EXPECTED = {
    "evolve": ("harder", ["Before and after", "Candidates", "Seeds and new items", "Spread and variation", "Failures"]),
    "stopped": ("This run was stopped at its verify-1 stage, and released nothing.", ["Candidates"]),
    "evaluate": ("sim-memoriser may have seen the items", ["Scores", "Prompt sensitivity", "Exposure", "Calibration"]),
    "nightly": ("Release 2 is published.", ["Over the nights", "Before and after", "Failures", "Ratings"]),
    "separation": ("", ["Ratings", "Challenges", "Calibration"]),
    "peer-review": ("", ["Ratings", "Challenges", "Judges"]),
    "duel": ("", ["Ratings", "Challenges"]),
    "scenarios": ("No system was shown to be better", ["Scores", "Task and process"]),
    "responses": ("No model was shown to be better", ["Scores", "Failures"]),
    "audit": ("8 items", ["Suspects", "Scores"]),
    "votes": ("sim-a ranks first.", ["Ratings"]),
    "traces": (f"more often for {MARKUP[:LONGEST_SYSTEM]} than for sim-a", ["In production"]),
}


def page_of(warehouse, run_id, **options):
    return Page(write_report(warehouse, run_id, **options).read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_each_flow_has_its_verdict_and_sections(ran, name):
    page, (headline, sections) = page_of(*ran(name)), EXPECTED[name]
    assert headline in page.texts("h1")[0]
    assert not page.texts("h1")[0].startswith("This run") or name == "stopped"
    assert set(sections) <= set(page.texts("h2"))
    assert page.texts("h2")[-3:] == ["Checks and cost", "What was not tested", "Terms"]
    assert not {"None", "nan", "None,", "nan%"} & set(page.text.replace("None of", "").replace("None was", "").split())
    assert page_of(*ran(name)).html == page.html


@pytest.mark.parametrize("name", EXPECTED)
def test_the_terminal_and_markdown_lead_with_the_page_s_verdict_and_markdown_quotes_no_item(ran, name):
    run = Run(*ran(name))
    headline = page_of(*ran(name)).texts("h1")[0]
    text, markdown = render_text(summary_of(run, "terminal")), render_markdown(summary_of(run, "prefect"))
    assert text.splitlines()[2] == headline and markdown.startswith(f"## {escaped(headline)}\n")
    assert len(text.splitlines()) < 100 and not {"None", "nan"} & set(
        text.replace("None of", "").replace("None was", "").split()
    )
    assert not re.search(r"(?<!\\)[<\[]", re.sub(r"(?m)^    .*", "", markdown))
    for item in (*run.read(ItemRow), *run.read(ReleasedItemRow)):
        assert escaped(item.question)[:30] not in markdown and not re.search(rf"\b{re.escape(item.id)}\b", markdown)


@pytest.mark.parametrize("name", ["evolve", "evaluate", "responses", "audit"])
def test_items_and_replies_are_quoted_as_they_are(ran, name):
    assert any(MARKUP in text for text in page_of(*ran(name)).texts("blockquote"))


def test_the_funnel_and_the_cost_agree_with_the_warehouse(ran):
    warehouse, run_id = ran("evolve")
    report = gather(warehouse, run_id)
    funnel, reasons, *_ = next(section.blocks for section in report.sections if section.title == "Candidates")
    steps = {bar.label: bar.count for bar in funnel.bars}
    assert steps["Asked for"] == len(warehouse.read(run_id, CandidateRow)) >= 12
    assert steps["Released"] == len(warehouse.read(run_id, ReleasedItemRow))
    rejected = {row.candidate_id for row in warehouse.read(run_id, VerdictRow, passed=[False])}
    assert sum(bar.count for bar in reasons.bars) == len(rejected) > 0
    (calls,) = warehouse.query("SELECT count(*) AS n FROM calls")
    assert report.sections[-1].lead.count(f"made {calls['n']:,} calls, of unknown cost") == 1
    stages = report.sections[-1].blocks[-1].blocks[0]
    assert sum(int(row[4].replace(",", "")) for row in stages.rows) == calls["n"]
    cost = report.verdict.figures[-1]
    assert cost.value == "unknown" and cost.note.startswith(f"{calls['n']:,} calls, ")
    assert {"In sample", "A small run"} <= {note.label for note in report.cautions}


def test_what_was_tested_is_not_listed_as_untested(ran):
    kinds = {"Sensitivity", "Exposure", "Variation", "Calibration"}
    assert not kinds & {note.label for note in gather(*ran("evaluate")).untested}
    assert kinds <= {note.label for note in gather(*ran("responses")).untested}


def test_a_cheat_is_named_and_users_words_are_not_quoted(ran):
    assert "by breaking a rule, in 1 episode of cheat" in page_of(*ran("scenarios")).text
    assert "Personal" not in page_of(*ran("traces")).text


def private_texts(warehouse):
    """Every private item's question, and that of its seed and of the seed's other candidates."""
    sql = """WITH hidden AS (SELECT seed_id FROM released_items WHERE private)
        SELECT question FROM candidates SEMI JOIN hidden USING (seed_id) WHERE question IS NOT NULL
        UNION SELECT question FROM items WHERE id IN (FROM hidden)"""
    return [row["question"] for row in warehouse.query(sql)]


def test_private_items_are_quoted_only_when_asked_for(ran):
    warehouse, run_id = ran("nightly")
    items = warehouse.read(run_id, ReleasedItemRow)
    shared, own = page_of(warehouse, run_id), page_of(warehouse, run_id, private=True)
    assert any(row.private for row in items)
    assert not [text for text in private_texts(warehouse) if text in shared.text]
    assert not [row for row in items if row.private and row.id in shared.text]
    assert any(row.question in shared.text for row in items)
    assert "not stored" not in shared.text
    assert all(row.question in own.text for row in items)
    assert "Do not share" in own.text and "Do not share" not in shared.text
    assert (warehouse.root / "reports" / f"{run_id}.html").read_text(encoding="utf-8") == shared.html


def test_a_private_item_stays_out_of_another_runs_failures_and_error(ran):
    from benchwright.scoring.intervals import wilson
    from benchwright.tasks.scores import score_row

    warehouse, run_id = ran("nightly")
    item = warehouse.read(run_id, ReleasedItemRow, private=[True])[0].item.model_copy(update={"id": "renamed"})
    asked = {"item_id": item.id, "seed_id": item.id, "model": "m", "purpose": "score", "sample": 0, "status": "ok"}
    rows = [
        ItemRow(**vars(item), item_set="items"),
        ResponseRow(**asked, answer="1", correct=False, reply="Its working."),
        score_row("items", "accuracy", "m", wilson(0, 1)),
    ]
    other = store_run(warehouse, "evaluate", rows, status="failed", error=f'Bad request: "{item.question[:50]}…"')
    shared, own = page_of(warehouse, other).text, page_of(warehouse, other, private=True).text
    for secret in (item.question[:30], "Its working."):
        assert secret not in shared and secret in own


def test_the_command_prints_the_path_and_replaces_only_a_page(ran, tmp_path):
    warehouse, run_id = ran("votes")
    done = cli("report", cwd=warehouse.root.parent)
    assert (done.returncode, done.stdout) == (0, f"{warehouse.root / 'reports' / run_id}.html\n")
    (tmp_path / "seeds.jsonl").write_text("mine")
    for arguments, message in (
        (["--out", "seeds.jsonl"], "ends in .html"),
        (["--out", "."], "is a folder"),
        (["nothing"], "There is no run"),
    ):
        refused = cli("report", *arguments, "--warehouse", warehouse.root, cwd=tmp_path)
        assert refused.returncode == 2 and message in refused.stderr and len(refused.stderr.splitlines()) == 1
    assert (tmp_path / "seeds.jsonl").read_text() == "mine"
