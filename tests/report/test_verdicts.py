"""What a report claims, on results that are stored by hand."""

import numpy as np
import pytest

from benchwright.report.render import render
from benchwright.schemas.tables.evaluation import ExposureRow
from benchwright.schemas.tables.items import ItemRow, ResponseRow, ScoreRow
from benchwright.schemas.tables.nightly import NightRow
from benchwright.schemas.tables.ratings import RatingRow
from benchwright.schemas.tables.releases import ReleasedItemRow, ReleaseRow
from benchwright.schemas.tables.runs import now
from benchwright.scoring.intervals import mean_interval
from benchwright.tasks.audit.queue import ReviewQueue
from benchwright.tasks.audit.review_log import ReviewLog
from benchwright.tasks.evaluation.compare import comparison_rows
from benchwright.tasks.reporting.page import gather
from benchwright.tasks.scores import score_row
from support.made_up import store_run
from support.pages import Page


def change(metric, value, low, high, n=200, basis="held out"):
    return ScoreRow(item_set="change", metric=metric, model=None, value=value, low=low, high=high, n=n, basis=basis)


def blocks(report, section):
    return {getattr(b, "title", ""): b for one in report.sections if one.title == section for b in one.blocks}


@pytest.mark.parametrize(
    ("figures", "headline", "tone", "cautions"),
    [
        ((-0.2, -0.3, -0.1), "The release is harder than its seeds.", "good", []),
        ((-0.2, -0.4, 0.001), "No gain is shown: the release is not measurably harder than its seeds.", "warn", []),
        ((-0.2, -0.4, 0.0), "No gain is shown: the release is not measurably harder than its seeds.", "warn", []),
        ((0.2, 0.1, 0.3), "The release is easier than its seeds.", "bad", []),
        ((None, None, None, 0), "Whether the release is harder is unknown.", "warn", []),
        (
            (-0.5, -0.8, -0.1, 12),
            "The release is harder than its seeds, in a small run of 12 items.",
            "warn",
            ["A small run"],
        ),
        (
            (-0.5, -0.8, 0.1, 6),
            "No gain is shown: 6 items cannot settle whether the release is harder.",
            "warn",
            ["A small run"],
        ),
        (
            (-0.2, -0.3, -0.1, 200, "in sample"),
            "The release looks harder, but only on the models that selected it.",
            "warn",
            ["In sample"],
        ),
    ],
)
def test_a_gain_is_claimed_only_as_far_as_the_interval_and_the_design_allow(
    warehouse, figures, headline, tone, cautions
):
    report = gather(warehouse, store_run(warehouse, "evolve", [change("mean_accuracy", *figures)]))
    assert (report.verdict.headline, report.verdict.tone) == (headline, tone)
    assert [note.label for note in report.cautions] == cautions


def test_a_harder_release_that_separates_less_says_both(warehouse):
    rows = [change("mean_accuracy", -0.2, -0.3, -0.1), change("separability", -0.05, -0.08, -0.02)]
    verdict = gather(warehouse, store_run(warehouse, "evolve", rows)).verdict
    assert verdict.headline.endswith("It tells the models apart less well.")
    assert verdict.tone == "warn"


def evaluation(marks):
    matrix = np.array(list(marks.values()), float)
    scores = [
        score_row("items", "accuracy", model, mean_interval(row)) for model, row in zip(marks, matrix, strict=True)
    ]
    return [*scores, *comparison_rows(matrix, list(marks), None, 0.03)]


def right(count, of):
    return [1] * count + [0] * (of - count)


@pytest.mark.parametrize(
    ("marks", "headline"),
    [
        ({"a": right(80, 100), "b": right(50, 100)}, "a leads, by enough to notice."),
        ({"a": right(820, 1000), "b": right(800, 1000)}, "a leads measurably, but by too little to notice."),
        ({"a": right(80, 100), "b": right(78, 100)}, "No model was shown to be better than another."),
        (
            {"a": right(800, 1000), "b": right(799, 1000)},
            "a and b are level: no gap at the top is large enough to matter.",
        ),
        (
            {"a": right(80, 100), "b": right(78, 100), "c": right(9, 100)},
            "There is no clear leader: a was not shown to beat b.",
        ),
        ({"a": right(20, 20), "b": right(2, 20)}, "a leads, by enough to notice, in a small run."),
        ({"a": right(3, 4)}, "a scores 75.0% on 4 items."),
        ({"a": [np.nan] * 4, "b": [np.nan] * 4}, "No reply could be graded, so there is no score."),
        ({"a": [1, np.nan], "b": [np.nan, 0]}, "No model was shown to be better than another."),
        # `a` has the higher score only because its replies to the hard items are missing.
        ({"a": right(80, 100) + [np.nan] * 100, "b": right(100, 200)}, "b leads, by enough to notice."),
    ],
)
def test_a_leader_is_named_only_on_paired_evidence(warehouse, marks, headline):
    assert gather(warehouse, store_run(warehouse, "evaluate", evaluation(marks))).verdict.headline == headline


def test_an_exposed_leader_is_doubted_in_the_headline(warehouse):
    flag = ExposureRow(model="a", signal="overall", strength="strong", value=None, low=None, high=None, n=100)
    rows = [*evaluation({"a": right(80, 100), "b": right(50, 100)}), flag]
    verdict = gather(warehouse, store_run(warehouse, "evaluate", rows)).verdict
    assert (verdict.headline, verdict.tone) == ("a leads, by enough to notice. But a may have seen the items.", "warn")


@pytest.mark.parametrize(
    ("ranks", "pools", "headline"),
    [
        ([1, 2, 2], [1, 1, 1], "m0 ranks first."),
        ([1, 1, 3], [1, 1, 1], "There is no clear first place: m0 and m1 share it."),
        ([1, 1, 1], [1, 1, 1], "The ratings do not tell any two models apart."),
        ([None, 1, 2], [1, 1, 1], "m1 ranks first."),
        ([1, 1, 2], [2, 1, 1], "m1 ranks first of its pool."),
    ],
)
def test_ratings_admit_ties_pools_and_players_set_aside(warehouse, ranks, pools, headline):
    rows = [
        RatingRow(method="rasch", model=f"m{i}", rating=9 - i, low=0, high=9, rank=rank, pool=pool, n=99, note=None)
        for i, (rank, pool) in enumerate(zip(ranks, pools, strict=True))
    ]
    assert gather(warehouse, store_run(warehouse, "import-votes", rows)).verdict.headline == headline


@pytest.mark.parametrize("flow", ["evolve", "evaluate", "nightly", "audit", "play-duel", "import-traces", "place"])
@pytest.mark.parametrize("status", ["running", "failed", "stopped", "interrupted", "done"])
def test_an_empty_run_has_a_page_that_claims_nothing(warehouse, flow, status):
    report = gather(warehouse, store_run(warehouse, flow, status=status, error="The cause."))
    assert report.verdict.headline.startswith("This run ")
    assert ("The cause." in report.verdict.text) == (status not in ("running", "done"))
    assert Page(render(report)).texts("h2")[:2] == ["Checks and cost", "What was not tested"]
    assert report.untested


def test_a_failure_outranks_the_scores_that_were_stored_before_it(warehouse):
    rows = evaluation({"a": right(80, 100), "b": right(50, 100)})
    report = gather(warehouse, store_run(warehouse, "evaluate", rows, status="failed", error="No route."))
    assert (report.verdict.headline, report.verdict.text) == ("This run failed.", "No route.")
    assert report.findings[0].label == "a leads, by enough to notice"


def answered(grades, question="Question"):
    """`grades` has each item's subject and its samples' grades."""
    rows = [score_row("items", "accuracy", "m", mean_interval([g[0] for _, g in grades]))]
    for n, (subject, marks) in enumerate(grades):
        fields = {"id": f"q{n}", "question": f"{question} {n}", "answer": "1", "kind": "numeric"}
        rows.append(ItemRow(**fields, metadata={"Subject": subject}, item_set="items"))
        for sample, correct in enumerate(marks):
            status = "truncated" if correct is None else "ok"
            asked = {"item_id": f"q{n}", "seed_id": f"q{n}", "model": "m", "purpose": "score", "sample": sample}
            rows.append(ResponseRow(**asked, status=status, answer="2", correct=correct, reply=f"said {correct}"))
    return rows


def test_failures_and_variation_count_only_graded_replies(warehouse):
    grades = [("sums", [True, True]), ("sums", [True, False]), ("roots", [False, False]), ("roots", [False, None])]
    report = gather(
        warehouse, store_run(warehouse, "evaluate", answered(grades), config={"release": {"metadata": ["subject"]}})
    )
    rates = blocks(report, "Failures")["Wrong replies by subject, %"].entries
    assert [(entry.label, entry.marks[0].value) for entry in rates] == [("roots", 100), ("sums", 25)]
    assert {text for text in Page(render(report)).texts("blockquote") if text.startswith("said")} == {"said False"}
    spread = blocks(report, "Spread and variation")
    assert spread["Between samples"].rows == [["m", "2", "33.3%", "66.7%", "33.3", "33.3%"]]
    assert spread["Items by their right replies"].counts == [[2, 0, 0, 1, 0, 0, 1]]


def test_runs_are_compared_only_where_they_asked_the_same_items(warehouse):
    def run(marks, question="Question"):
        rows = answered([("sums", [mark]) for mark in marks], question)
        return store_run(warehouse, "evaluate", rows, config={"name": "again"})

    run([True, False, False, False])
    run([False] * 4, "Another question")
    report = gather(warehouse, run([True, True, True, False]))
    assert blocks(report, "Spread and variation")["Between runs"].rows == [
        ["m", "2", "25.0%", "75.0%", "50.0", "75.0%"]
    ]


def held_night(warehouse, name):
    seed = ItemRow(id="s", question="Old?", answer="1", kind="numeric", item_set="seeds")
    made = {"benchmark": name, "version": 4}
    lineage = {"seed_id": "s", "operator": "rewrite", "ability": None, "evidence": {"doubts": ["all failed"]}}
    state = {"status": "held", "reason": "it has 40% fewer items", "partial": False, "degraded": None}
    rows = [
        seed,
        NightRow(number=4, base_run=None, base_version=None, current_run=None, previous_run=None, anchors=[], scale=1),
        ReleasedItemRow(id="new", question="New?", answer="2", kind="numeric", **made, **lineage),
        ReleaseRow(**made, **state, created_at=now(), items=1, seeds=1, path="", digest=""),
        change("mean_accuracy", -0.2, -0.3, -0.1),
    ]
    return store_run(warehouse, "nightly", rows, status="stopped", error="Held.", config={"name": name})


def test_a_held_release_is_the_news_even_if_it_is_harder(warehouse):
    verdict = gather(warehouse, held_night(warehouse, "held")).verdict
    assert (verdict.headline, verdict.tone) == ("Release 4 is held.", "bad")
    assert verdict.text.startswith("It has 40% fewer items.")


def test_a_later_review_shows_in_its_own_report_and_in_the_releases(warehouse):
    run_id = held_night(warehouse, "reviewed")
    before, queue = gather(warehouse, run_id), ReviewQueue(warehouse, run_id)
    ReviewLog(queue).record([queue.decide(queue.case("new", "random"), "reject", None, "two answers", None)])
    after, review = gather(warehouse, run_id), gather(warehouse, warehouse.run_ids()[-1])
    assert [note.label for note in before.cautions] == ["Doubtful keys"]
    assert [note.label for note in after.cautions] == ["Broken items"]
    assert "The keys" in {note.label for note in before.untested} - {note.label for note in after.untested}
    assert "A reviewer rejected it: two answers." in Page(render(gather(warehouse, run_id, private=True))).text
    assert after.verdict.figures[-1].value == "100.0%"
    assert "New?" not in Page(render(after)).text
    assert review.verdict.headline == "A reviewer rejected 1 and re-keyed 0 of 1 item."


def test_a_card_has_its_own_id_and_no_green_tag_while_in_doubt(warehouse):
    report = gather(warehouse, held_night(warehouse, "doubted"), private=True)
    card = blocks(report, "Seeds and new items")["new · Rewrite"]
    assert (card.tag.text, card.tag.tone, card.quotes[0].label) == ("in doubt", "warn", "Seed s")
    figures = {figure.label: figure.value for figure in report.verdict.figures}
    assert figures == {"Keys confirmed": "0 of 1", "Invalid in review": "not measured"}
    assert {"Seed", "Key", "Held out"} <= {note.label for note in report.terms}


def test_the_leaders_one_failure_is_quoted_among_many(warehouse):
    rows = answered([("sums", [False])] * 60)
    for row in [row for row in rows if isinstance(row, ResponseRow)]:
        rows.append(row.model_copy(update={"model": "best", "correct": row.item_id != "q41"}))
    rows.append(score_row("items", "accuracy", "best", mean_interval([1] * 59 + [0])))
    failures = blocks(gather(warehouse, store_run(warehouse, "evaluate", rows, config={"name": "led"})), "Failures")
    (card,) = failures["best, which scores highest, missed 1 of 60: 1 example"].blocks
    assert (card.title, card.quotes[1].label) == ("q41", "Reply of best")
