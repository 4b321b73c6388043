"""`evaluate` and `import responses`, from the command line to the warehouse."""

import json

import pytest

from benchwright.schemas.items import Item
from benchwright.scoring.grading import grade_in_run
from benchwright.tasks import solving
from support.commands import EACH_ROUTE, command, latest, pool_only
from support.providers import TRANSIENT
from support.providers_wire import Answer
from support.simulation import make_seeds

SEEDS = make_seeds(20, ("numeric", "choice", "boolean", "text"))
TWO = pool_only("sim-1", "sim-6")


def scripted(bench, replies, **settings):
    """Items whose question is a key of `replies`, each with the answer 42, and a model that gives those replies."""
    items = [Item(id=name, question=name, answer="42", kind="numeric") for name in replies]
    made = bench(items, roles=pool_only("m"), **settings)
    made.provider.respond = lambda model, messages, body: replies[messages[-1]["content"].split()[0]]
    return made


def test_each_kind_of_reply_gets_its_status_and_share(bench):
    expected = {
        "cents": ("Answer: $42.00", "ok", True),
        "recited": ("Like the example, Answer: 7. Now mine.\nAnswer: 42", "ok", True),
        "decorated": ("Answer: **$\\boxed{42}$**", "ok", True),
        "percent": ("Of 50 people 21 agree.\nAnswer: 42%", "ok", True),
        "suffix": ("Answer: 142", "ok", False),
        "draft": ("<think>Answer: 42</think>Answer: 41", "ok", False),
        "rambling": ("There are many ways to look at it.", "no_answer", False),
        "unclosed": ("<think>Answer: 42", "truncated", None),
        "thinking": (Answer("Answer: 42", reasoning="hmm " * 99), "truncated", None),
        "silent": ("", "empty", None),
    }
    made = scripted(bench, {name: row[0] for name, row in expected.items()}, solver={"max_tokens": 20})
    printed = command(made, "evaluate")
    found = {row["item_id"]: (row["status"], row["correct"]) for row in latest(made, "responses")}
    assert found == {name: row[1:] for name, row in expected.items()}
    assert made.value("SELECT reasoning FROM responses WHERE item_id = 'draft'") == "Answer: 42"
    assert "7 items, 30.0% missing, 40.0 to 70.0 if the missing are all wrong or all right" in printed.out
    assert made.value("SELECT value FROM scores WHERE metric = 'accuracy'") == pytest.approx(4 / 7)
    shares = dict(zip(("unparsed", "refused", "filtered", "cut off", "empty"), printed.rows("m")[-1][1:], strict=False))
    assert (shares["unparsed"], shares["cut off"], shares["empty"]) == ("10.0%", "20.0%", "10.0%")


def test_samples_are_distinct_calls_and_are_reused_only_on_request(bench):
    made = bench(SEEDS, roles=TWO)
    command(made, "evaluate --samples 3 --confidence")
    first = latest(made, "responses")
    assert made.provider.requests == len({row["call_key"] for row in first}) == len({row["reply"] for row in first})
    assert len(first) == 20 * 2 * 3 and all(0 <= row["confidence"] <= 1 for row in first)
    printed = command(made, "evaluate --samples 3 --confidence --reuse")
    assert (made.provider.requests, latest(made, "responses")) == (120, first)
    assert printed.row("sim-1")[-2:] == ["100.0%", "reused"]


def test_code_is_run_and_pass_at_k_is_printed(bench):
    item = Item(id="c", kind="code", question="Write f(x).", answer="", tests="assert f(2) == 4", entry_point="f")
    made, replies = bench([item], roles=pool_only("m")), iter(["def f(x): return x", "def f(x): return 2 * x"])
    made.provider.respond = lambda *_: next(replies)
    assert "pass@2" in command(made, "evaluate --samples 2").out
    scores = made.sql("SELECT value FROM scores WHERE metric LIKE 'pass@%' ORDER BY metric")
    assert [row["value"] for row in scores] == [0.5, 1] and made.value("SELECT max(tier) FROM responses") == "executed"


def test_the_full_run_reuses_a_pilots_calls_and_the_next_run_asks_afresh(bench):
    made = bench(SEEDS, roles=TWO)
    assert "guessed" in command(made, "evaluate --estimate").out and made.provider.requests == 0
    command(made, "evaluate --limit 5")
    estimate = command(made, "evaluate --estimate").out
    assert made.provider.requests == 10 and "40 calls" in estimate and "guessed" not in estimate
    assert command(made, "evaluate").row("sim-1")[-2:] == ["25.0%", "reused"] and made.provider.requests == 40
    made.provider.respond = lambda *_: "Answer: none"  # Another model now serves under the same name.
    assert command(made, "evaluate").row("sim-1")[1] == "0.0" and made.provider.requests == 80


@pytest.mark.parametrize("route", EACH_ROUTE)
def test_thirty_percent_of_requests_failing_changes_no_score(bench, route):
    clean = bench(SEEDS, roles=TWO, route=route)
    command(clean, "evaluate")
    faults = {"fault_rate": 0.3, "script": TRANSIENT}
    faulty = bench(SEEDS, roles=TWO, route=route, entry={"timeout": 0.8}, provider=faults)
    command(faulty, "evaluate")
    assert set(faulty.provider.injected) == set(TRANSIENT)
    assert latest(faulty, "scores") == latest(clean, "scores")
    assert faulty.value("SELECT count(*) FROM calls WHERE finish <> 'no_reply'") == 40


@pytest.mark.parametrize("route", EACH_ROUTE)
def test_a_budget_stops_the_run_and_its_advice_finishes_it(bench, route):
    entry = {"price": {"input": 10, "output": 30}, "max_tokens": 200}
    made = bench(SEEDS, roles=TWO, route=route, entry=entry, budget={"calls": 1000, "usd": 0.05})
    printed = command(made, "evaluate", exits=3)
    assert 0.035 < made.value("SELECT sum(usd) FROM calls") <= 0.05
    assert printed.next_command.endswith("--set budget.usd=MORE")
    command(made, printed.next_command.replace("MORE", "1"))
    billed = (10 * made.provider.input_tokens + 30 * made.provider.output_tokens) / 1e6
    assert made.provider.requests == 40 and made.value("SELECT sum(usd) FROM calls") == pytest.approx(billed)


def test_a_spent_quota_costs_only_that_models_replies(bench):
    made = bench(SEEDS, roles=TWO, provider={"fail": lambda asked: "quota" if asked.model == "sim-1" else None})
    printed = command(made, "evaluate")
    assert printed.row("sim-1")[1] == "–" and printed.row("sim-6")[-1] == "items" and "quota is spent" in printed.out
    assert made.value("SELECT count(correct) FROM responses WHERE model = 'sim-1'") == 0
    made.provider.fail = None
    command(made, printed.next_command)
    assert (made.value("SELECT status FROM runs"), len(made.provider.served)) == ("done", 40)


def test_stored_replies_are_regraded_with_no_calls(bench, monkeypatch):
    made = scripted(bench, {"a": "Answer: 42", "b": "Answer: 41"})
    with monkeypatch.context() as old_grader:
        old_grader.setattr(solving, "grade_in_run", lambda item, *_, **__: grade_in_run(item, "Hm.", None))
        assert command(made, "evaluate").row("m")[1] == "0.0"
    assert command(made, "rerun latest --from probe").row("m")[1] == "50.0"
    assert made.provider.requests == made.value("SELECT count(*) FROM responses") == 2


def test_an_unreadable_ruling_is_asked_again_once_and_never_counts_as_wrong(bench):
    rulings = {
        "loose": '```json\n{"reasoning": "two\nlines", // sure\n "verdict": "Cor\u200brect"}\n```',
        "wrong": '{"reasoning": "It is not correct.", "verdict": "incorrect"}',
        "prose": "A correct answer would say more.",
    }
    items = [Item(id=name, question=f"Explain {name}.", answer="", kind="text", rubric="Clear.") for name in rulings]
    made = bench(items, roles=pool_only("m") | {"judges": ["j"]})
    made.provider.respond = lambda model, messages, body: next(
        ruling if model == "j" else "Because."
        for name, ruling in rulings.items()
        if f"Explain {name}" in messages[-1]["content"]
    )
    command(made, "evaluate")
    grades = {row["item_id"]: row["correct"] for row in latest(made, "responses")}
    assert grades == {"loose": True, "wrong": False, "prose": None}
    assert made.value("SELECT count(*) FROM calls WHERE reply = ?", rulings["prose"]) == 2


def test_the_same_judge_grades_every_model_on_an_item(bench):
    items = [Item(id=f"q{n}", question=f"Explain {n}.", answer="", kind="text", rubric="Clear.") for n in range(12)]
    made = bench(items, roles=pool_only("kind", "strict", "third") | {"judges": ["kind", "strict"]})
    verdicts = {"kind": '{"verdict": "correct"}', "strict": '{"verdict": "incorrect"}'}
    made.provider.respond = lambda model, messages, body: verdicts[model] if "response_format" in body else "Because."
    printed = command(made, "evaluate")
    assert len({printed.row(model)[1] for model in ("kind", "strict", "third")}) == 1
    assert made.value("SELECT count(DISTINCT (item_id, graded_by)) FROM responses") == 12


def test_cut_offs_stop_the_run_and_a_filter_is_never_a_wrong_answer(bench):
    replies = {f"q{n}": "Answer: 42" for n in range(9)}
    replies |= {f"hard{n}": Answer("Answer: 41", reasoning="hmm " * 999) for n in range(5)}
    made = scripted(bench, replies | {"odd": Answer(finish="filtered")}, entry={"max_tokens": 100})
    stopped = command(made, "evaluate", exits=3)
    assert "5 of m's 15 replies were cut off" in stopped.err and "--set models.m.max_tokens=MORE" in stopped.err
    before = made.provider.requests
    assert "60.0 to 66.7 if" in command(made, "rerun latest --set models.m.max_tokens=2000").out
    assert made.provider.requests - before == 5
    assert made.sql("SELECT status FROM responses WHERE correct IS NULL") == [{"status": "filtered"}]


def test_a_judge_that_refuses_or_cannot_be_read_is_named(bench):
    items = [Item(id=f"q{n}", question=f"Explain {n}.", answer="", kind="text", rubric="Clear.") for n in range(6)]
    made = bench(items, roles=pool_only("m") | {"judges": ["j"]})
    rulings = [Answer(finish="filtered")]
    made.provider.respond = lambda model, messages, body: rulings[-1] if model == "j" else "Because."
    assert "Judge j refused 6 of 6 requests (6 filtered (content_filter))" in command(made, "evaluate", exits=3).err
    rulings.append("I cannot decide.")
    assert "Judge j gave no readable reply to 6 of 6" in command(made, "rerun latest", exits=3).err


def test_questions_on_one_passage_count_as_one_piece_of_evidence(bench):
    items = [
        Item(id=f"q{n}", context=f"Passage {n // 10}.", question=f"{n}", answer="1", kind="numeric") for n in range(200)
    ]
    made = bench(items, roles=pool_only("m"))
    made.provider.respond = lambda model, messages, body: f"Answer: {int('Passage 1' in messages[-1]['content'])}"
    assert command(made, "evaluate").row("m")[1:4] == ["55.0", "[34.2,", "74.2]"]


def test_variants_of_one_seed_widen_the_interval(bench):
    widths = []
    for metadata in (lambda n: {}, lambda n: {"seed_id": f"seed{n // 10}"}):
        items = [Item(id=f"q{n}", question=f"{n}", answer="1", kind="numeric", metadata=metadata(n)) for n in range(40)]
        made = bench(items, roles=pool_only("m"))
        made.provider.respond = lambda model, messages, body: f"Answer: {int(messages[-1]['content'].split()[0]) // 20}"
        command(made, "evaluate")
        widths.append(made.value("SELECT high - low FROM scores WHERE metric = 'accuracy' AND value = 0.5"))
    assert widths[1] > 2 * widths[0]


def test_imported_replies_are_graded_and_disagreements_shown(bench):
    made = bench(SEEDS[:1])
    rows = [("a", "So $1,200.00", False), ("b", "Answer: 11200", False), ("c", "Answer: 1200", True)]
    lines = [{"question": "How much?", "answer": "1200", "model": m, "reply": r, "correct": c} for m, r, c in rows]
    (made.folder / "replies.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    printed = command(made, "import responses replies.jsonl")
    assert [printed.row(model)[1] for model in "abc"] == ["100.0", "0.0", "100.0"]
    shown = command(made, printed.out.partition("See them: benchwright ")[2].splitlines()[0])
    assert "$1,200.00" in shown.out and "11200" not in shown.out
    assert command(made, "rerun latest --from grade").row("a")[1] == "100.0" and made.provider.requests == 0
