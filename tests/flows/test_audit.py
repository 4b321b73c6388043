from dataclasses import replace

import pytest

from benchwright.cli.launching import open_run, print_summary
from benchwright.cli.review import review
from benchwright.flows.audit import audit
from benchwright.flows.evolve import evolve
from benchwright.flows.rerun import rerun
from benchwright.schemas.errors import GateFailed, InputError
from benchwright.schemas.tables.releases import ReleasedItemRow, ReleaseRow
from benchwright.schemas.tables.runs import now
from benchwright.tasks.audit.queue import ReviewQueue
from benchwright.tasks.audit.review_log import ReviewLog
from benchwright.warehouse.store import Warehouse
from support.simulation import make_seeds
from support.suspects import response, stored, sums, write_replies

SOUND_JUDGES = {"judge_error": 0, "seed_difficulty": (-2.5, 0.5)}
BRIEF = {"rounds": 1, "candidates": 2}


def plant(made, seed, **fault):
    truth = made.world.truth_of(seed)
    made.world.truths[truth.code] = replace(truth, **fault)


def decide(made, run_id, item_set, item_id, decision, key=None):
    queue = ReviewQueue(Warehouse(made.warehouse), run_id, item_set)
    ReviewLog(queue).record([queue.decide(queue.case(item_id, "named"), decision, key, None, None)])


def test_a_file_of_responses_needs_no_config(prefect_server, tmp_path, capsys):
    items = sums(30, false_keys={4})
    items[4] = items[4].model_copy(update={"question": "What is 4 + 4?\x1b[2J [red]"})
    result = audit(write_replies(tmp_path / "replies.jsonl", items), top=1, warehouse=str(tmp_path / "data"))
    rows = Warehouse(result.warehouse).query("SELECT * FROM suspects ORDER BY rank")
    assert (len(rows), rows[0]["item_id"], rows[0]["suggested_answer"]) == (30, "q4", "8")
    print_summary(open_run(result.warehouse, "latest"))
    shown = capsys.readouterr().out
    assert "What is 4 + 4?\ufffd[2J [red]" in shown and "models answer 8; 0 give the key, 9" in shown


def test_verdicts_alone_are_ranked_but_cannot_be_judged(bench):
    made = bench(make_seeds(1))
    (path := made.folder / "marks.csv").write_text(
        "id,a,b,c\n" + "".join(f"q{n},1,1,{n % 2}\n" for n in range(9)) + "bad,0,0,0\n"
    )
    made.flow(audit, str(path))
    assert made.value("SELECT item_id FROM suspects WHERE rank = 1") == "bad"
    with pytest.raises(InputError, match="nothing to read"):
        made.flow(audit, "latest", judges=True)


@pytest.mark.slow
def test_rulings_and_decisions_shape_later_releases(bench, capsys):
    seeds = make_seeds(12, ("numeric", "choice"))
    made = bench(seeds, world=SOUND_JUDGES, evolution=BRIEF)
    true_letter = next(letter for letter in "ABCD" if letter != seeds[1].answer)
    plant(made, seeds[0], answer="31")
    plant(made, seeds[1], answer=seeds[1].choices["ABCD".index(true_letter)])
    plant(made, seeds[2], ill_posed=True)

    audited = made.flow(audit, made.seeds).run_id
    assert not made.sql("FROM calls WHERE model LIKE '%judge%'")
    judged = made.flow(audit, "latest", judges=True, top=5).run_id
    assert made.value("SELECT count(*) FROM calls WHERE run_id = ?", judged) == 5 * 3
    confirmed = made.sql("SELECT item_id, suggested_answer FROM suspects WHERE confirmed")
    assert dict(map(dict.values, confirmed)) == {"s0": "31", "s1": true_letter, "s2": None}
    print_summary(open_run(made.warehouse, judged))
    assert "found 3 of the top suspects broken, and cleared 2" in capsys.readouterr().out

    decide(made, audited, None, "s0", "rekey", "31")
    decide(made, audited, None, "s2", "accept")
    decide(made, audited, None, "s3", "reject")
    rerun(Warehouse(made.warehouse).run_ids()[-1], from_stage="record", warehouse=made.warehouse)
    first = made.flow(evolve).run_id
    held = made.sql("SELECT seed_id, detail FROM outcomes WHERE outcome = 'held_back' ORDER BY 1")
    assert [(row["seed_id"], row["detail"].partition(":")[0]) for row in held] == [
        ("s1", "the audit found it broken"),
        ("s3", "a reviewer rejected it"),
    ]
    assert made.value("SELECT answer FROM items WHERE run_id = ? AND id = 's0'", first) == "31"

    rejected, miskeyed = [row for row in made.release() if row["kind"] == "numeric"][:2]
    decide(made, first, "release", rejected["id"], "reject")
    decide(made, first, "release", miskeyed["id"], "rekey", "1")
    made.flow(evolve)
    later = {row["question"]: row["answer"] for row in made.release()}
    assert rejected["question"] not in later and later.get(miskeyed["question"], "1") == "1"


def test_judges_that_say_yes_to_everything_confirm_nothing(bench):
    made = bench(make_seeds(3))
    solve = made.provider.respond
    assent = '{"reasoning": "", "answer": "", "well_posed": "yes", "first_correct": "yes", "second_correct": "yes"}'
    made.provider.respond = lambda model, *asked: assent if "judge" in model else solve(model, *asked)
    with pytest.raises(GateFailed, match="contradict themselves"):
        made.flow(audit, made.seeds, judges=True)
    assert not made.sql("FROM suspects WHERE confirmed IS NOT NULL")


def test_mistakes_show_before_anything_is_paid_for(bench):
    made = bench(make_seeds(2), roles={"judges": []})
    for target, options, cause in [
        (made.seeds, {"judges": True}, r"roles\.judges"),
        (str(made.folder / "absent.csv"), {}, "does not exist"),
    ]:
        with pytest.raises(InputError, match=cause):
            made.flow(audit, target, **options)
    assert not made.provider.requests


def test_private_items_reach_neither_a_barred_judge_nor_the_screen_nor_a_sheet(bench, capsys):
    made = bench(make_seeds(1), nightly={"barred": ["sim-judge-a"]}, roles={"judges": ["sim-judge-a"]})
    (item,) = make_seeds(1)
    lineage = {"benchmark": "sim", "version": 1, "seed_id": "s", "operator": "rewrite", "ability": None}
    released = ReleasedItemRow(**vars(item), **lineage, evidence={}, private=True)
    facts = {"status": "published", "reason": None, "created_at": now(), "partial": False, "degraded": None}
    release = ReleaseRow(benchmark="sim", version=1, items=1, seeds=1, path="", digest="", **facts)
    stored(made.warehouse, [], [response(item, "sim-1", "1")], [released, release], name="sim")
    made.flow(audit, judges=True)
    print_summary(open_run(made.warehouse, "latest"))
    assert not made.sql("FROM calls") and "which `review` shows" in capsys.readouterr().out
    with pytest.raises(InputError, match="--private"):
        review(export=made.folder / "sheet.csv", warehouse=made.warehouse)
