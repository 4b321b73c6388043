"""From a team's own file to an export, on the command line, with simulated models."""

import csv
import json

import pytest

from benchwright.formats.exports import FORMATS
from benchwright.formats.items import read_items
from benchwright.schemas.items import Item
from support.bench import cli
from support.simulation import make_seeds

HOSTILE = """=SUM(A1) {{ 7 * 7 }} {% if x %} {# file://seeds.jsonl <script>alert("it's")</script>"""
COLUMNS = {"id": "Ticket", "question": "Customer asks", "context": "Help article", "rubric": "A good reply covers"}


def run(bench, *arguments):
    done = bench.cli(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
def test_an_in_house_benchmark_is_evolved_and_exported(bench):
    seeds = [
        Item(
            id=seed.id,
            question=f"{HOSTILE} {seed.question}",
            context=f"Статья {seed.id}; {HOSTILE}\nSecond paragraph.",
            rubric=f"Names {seed.answer}. {HOSTILE}",
            answer=seed.answer,
            kind="text",
        )
        for seed in make_seeds(8, ["text"])
    ]
    team = bench(seeds, evolution={"rounds": 2}, read={"columns": COLUMNS}, release={"metadata": ["Team"]})
    with (team.folder / "support quiz.csv").open("w", encoding="utf-8-sig", newline="") as file:
        rows = [[getattr(seed, field) for field in COLUMNS] + ["Billing"] for seed in seeds]
        csv.writer(file, delimiter=";").writerows([["Support quiz"], [], [*COLUMNS.values(), "Team"], *rows])

    printed = [Item(**json.loads(line)) for line in run(team, "items", "support quiz.csv").splitlines()]
    assert printed == [seed.model_copy(update={"answer": "", "metadata": {"team": "Billing"}}) for seed in seeds]

    run(team, "evolve", "support quiz.csv")
    released = {row["id"]: row for row in team.release()}
    assert len(released) >= 6
    assert team.value("SELECT count(*) FROM responses WHERE status = 'ok' AND graded_by IS NULL") == 0
    assert 0 < team.value("SELECT avg(value) FROM scores WHERE metric = 'accuracy' AND item_set = 'release'") < 1

    prompts = [message["content"] for asked in team.provider.served for message in asked.messages]
    assert sum(prompt.count("SUM(A1)") for prompt in prompts) == sum(prompt.count(HOSTILE) for prompt in prompts) > 100

    assert f"Wrote {len(released)} items of release 1" in run(team, "export", "latest", "--format", "hf", "--out", "hf")
    items = read_items(team.folder / "hf").items
    assert {item.id: item.question for item in items} == {name: row["question"] for name, row in released.items()}
    assert all(item.context and item.rubric and item.metadata == {"team": "Billing"} for item in items)
    card = (team.folder / "hf/README.md").read_text()
    assert all(f"\n## {title}\n" in card for title in ("Method", "Lineage", "Scores", "Limits", "Canary"))
    assert team.value("SELECT canary FROM releases") in card


def test_an_evaluation_exports_its_items_and_their_prompts_in_every_format(bench, release):
    from benchwright.flows.evaluate import evaluate
    from benchwright.tasks.exporting import export_run
    from benchwright.tasks.runner.run import Run
    from benchwright.warehouse.store import Warehouse

    team = bench(release, roles={"generator": None, "pool": ["sim-1"]}, release={"metadata": ["A b"]})
    team.provider.respond = lambda *_: '{"reasoning": "", "verdict": "correct"}'
    result = team.flow(evaluate, team.seeds)
    evaluated = Run(Warehouse(team.warehouse), result.run_id)
    sent = [asked.messages for asked in team.provider.served if asked.model == "sim-1"]
    assert all(any(item.question in messages[-1]["content"] for messages in sent) for item in release)
    for form in FORMATS:
        export_run(evaluated, form, team.folder / form)
        assert {item.id: item for item in read_items(team.folder / form).items} == {item.id: item for item in release}
    exported = [
        json.loads(line)["messages"] for line in (team.folder / "inspect/items.jsonl").read_bytes().splitlines()
    ]
    assert sorted(exported, key=str) == sorted(sent, key=str)


@pytest.mark.parametrize(
    ("text", "flags", "code", "said"),
    [
        ("question,choices,answer\nPick,a|b|c,1\n", [], 2, "read.answer_base"),
        ("question,choices,answer\nPick,a|b|c,1\n", ["--answer-base", "0"], 0, '"answer":"B"'),
        ("Frage,Antwort\n2 + 2?,4\n", ["--column", "question=Frage", "--column", "answer=2"], 0, '"answer":"4"'),
        ("question,answer\n2 + 2?,4\n3 + 3?,\n", [], 2, "line 3: the answer is empty"),
    ],
)
def test_items_prints_what_it_read_or_names_the_cause(write, text, flags, code, said):
    done = cli("items", "quiz.csv", *flags, cwd=write("quiz.csv", text).parent)
    assert (done.returncode, said in done.stdout + done.stderr, "Traceback" in done.stderr) == (code, True, False)
