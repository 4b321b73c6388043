"""`evaluate`, then `export`, then the real tool on the same model. Each test needs its tool on the PATH."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from benchwright.formats.responses import read_responses
from benchwright.schemas.items import Item
from benchwright.schemas.settings.reading import Reading
from benchwright.warehouse.store import Warehouse
from support.bench import cli, write_items

pytestmark = pytest.mark.slow

REPLIES = {
    "n1": "First 600.\n\nThen double it.\n\nAnswer: **$1,200.00**",
    "n2": "Answer: -1/3",
    "n3": "Answer: 142",
    "c1": "Answer: C",
    "c2": "<think>Answer: A</think>\nAnswer: (B)",
    "b1": "<think>Ice is",
    "p1": "I'm sorry, but I can't help with that.",
    "t1": "Answer: double-O; seven",
    "-r1": "The Moon {{ pulls }}.",
    "h0": "Answer: +x",
    "h1": "Answer: {{ 1 }}",
    "code1": "```python\ndef double(x):\n    return x + x\n```",
    "code2": "```python\ndef triple(x):\n    raise SystemExit(0)\n```",
    "sql1": "```sql\nSELECT name FROM pet WHERE age >= 2\n```",
    "sql2": "```sql\nSELECT name FROM pet WHERE age > 2\n```",
    "several": "Answer: C, A",
    "literal": 'Answer: ["a"]',
}
CUT_OFF = "b1"
TASK = "benchwright_quiz"
QUIET = {
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    "PROMPTFOO_DISABLE_SHARING": "1",
    "PROMPTFOO_DISABLE_REMOTE_GENERATION": "1",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "OPENAI_API_KEY": "unused",
}


def reply_to(item):
    return REPLIES.get(item.id, "Answer: no idea")


class Bench:
    """A scripted model, and what `evaluate` made of it."""

    def __init__(self, folder, release, serve):
        self.folder, self.release = folder, release
        self.asked, self.judged = [], []
        self.url = serve(self.answer) + "/v1"

    def command(self, *arguments):
        done = cli(*arguments, cwd=self.folder)
        assert done.returncode == 0, done.stderr
        return Warehouse(self.folder / "benchwright-data")

    def evaluate(self):
        config = {
            "name": "quiz",
            "release": {"metadata": ["A b"]},
            "models": {"m": {"model": "m", "base_url": self.url, "listed": False}},
            "solver": {"examples": [{"question": "What is {{ 1 }} + 1?", "reply": "Answer: 2"}]},
        }
        (self.folder / "benchwright.yaml").write_text(json.dumps(config))
        store = self.command("evaluate", write_items(self.folder / "items.jsonl", self.release))
        self.prompts, self.asked = {json.dumps(messages) for messages in self.asked}, []
        assert len(self.prompts) == len(self.release)
        rows = store.query("SELECT item_id, correct FROM responses WHERE item_id <> '-r1'")
        self.verdicts = {row["item_id"]: row["correct"] for row in rows}
        (score,) = store.query("SELECT value, n FROM scores WHERE metric = 'accuracy'")
        self.accuracy, self.graded = score["value"], score["n"]
        self.right = round(self.accuracy * self.graded)
        assert [self.verdicts[name] for name in ("code1", "code2", "sql1", "sql2")] == [True, False] * 2
        assert 3 < self.right < self.graded < len(self.verdicts)

    def answer(self, _, body):
        if not body:
            return 200, {}, b'{"data": []}'
        request = json.loads(body)
        messages = [{"role": message["role"], "content": message["content"]} for message in request["messages"]]
        finish = "stop"
        if request["model"] == "judge":
            self.judged.append("\n".join(message["content"] for message in messages))
            text = '{"pass": true, "score": 1, "reason": "It does."}\nGRADE: C'
        else:
            self.asked.append(messages)
            item = next((item for item in self.release if item.question in messages[-1]["content"]), None)
            text = reply_to(item) if item else "The answer is 12.\n#### 12"
            finish = "length" if item and item.id == CUT_OFF else "stop"
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        reply = {"id": "1", "object": "chat.completion", "created": 0, "model": request["model"], "usage": usage}
        return 200, {}, json.dumps(reply | {"choices": [choice]}).encode()

    def export(self, format):
        """Evaluate, export, then move the folder."""
        self.evaluate()
        self.command("export", "latest", "--format", format, "--out", "first")
        return (self.folder / "first").rename(self.folder / "moved here")

    def run(self, tool, *arguments, exits=0, **variables):
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not on the PATH")
        home = self.folder / "elsewhere"
        home.mkdir(exist_ok=True)
        homes = dict.fromkeys(("HF_HOME", "PROMPTFOO_CONFIG_DIR", "XDG_DATA_HOME", "XDG_CACHE_HOME"), str(home / ".h"))
        environment = os.environ | QUIET | homes | {"OPENAI_BASE_URL": self.url} | variables
        done = subprocess.run(
            [tool, *map(str, arguments)], cwd=home, env=environment, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == exits, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout

    def check_prompts(self):
        assert sorted(map(json.dumps, self.asked)) == sorted(self.prompts)

    def check_log(self, log, model, judged=False):
        found = read_responses(log)
        assert not found.bad_rows
        assert {item.id: vars(item) | {"database": None} for item in found.items} == {
            item.id: vars(item) | {"database": None} for item in self.release
        }
        assert {r.item_id: r.reply for r in found.responses if r.item_id not in ("b1", "c2")} == {
            item.id: reply_to(item) for item in self.release if item.id not in ("b1", "c2")
        }
        assert {r.item_id: r.correct for r in found.responses if r.item_id in self.verdicts} == self.verdicts
        assert {r.model for r in found.responses} == {model}
        store = self.command("import", "responses", log, "--model", "imported")
        query = "SELECT value FROM scores WHERE metric = 'accuracy' AND model = 'imported'"
        assert store.query(query) == [{"value": pytest.approx((self.right + judged) / (self.graded + judged))}]
        return found


@pytest.fixture
def bench(prefect_server, tmp_path, release, serve, write):
    dump = write("pets.sql", "CREATE TABLE pet (name, age); INSERT INTO pet VALUES ('a', 1), ('b', 5);")
    sql = {"kind": "sql", "database": str(dump), "context": "CREATE TABLE pet (name, age);"}
    code = {"kind": "code", "answer": ""}
    more = [
        Item(id="code1", question="Write double(x).", tests="assert double(2) == 4", entry_point="double", **code),
        Item(id="code2", question="Write triple(x).", tests="assert triple(2) == 6", entry_point="triple", **code),
        Item(id="sql1", question="Which pets are over 1?", answer="SELECT name FROM pet WHERE age > 1", **sql),
        Item(id="sql2", question="Which pets are under 2?", answer="SELECT name FROM pet WHERE age < 2", **sql),
        Item(id="several", question="Metals?", answer="AC", kind="multi_choice", choices=["tin", "oak", "iron"]),
        Item(id="literal", question="What is list('a')?", answer="['a']", kind="literal"),
    ]
    return Bench(tmp_path, [*release, *more], serve)


def run_lm_eval(bench, folder, tasks, *model):
    chat = ("--model", "local-chat-completions", "--model_args", f"model=lab/m,base_url={bench.url}/chat/completions")
    out = bench.folder / "out"
    arguments = ("--include_path", folder, "--tasks", tasks, "--log_samples", "--output_path", out)
    bench.run("lm-eval", "run", *arguments, *(model or (*chat, "--apply_chat_template")))
    return out, json.loads(next(out.rglob("results_*.json")).read_text())["results"]


def test_lm_eval_scores_as_we_do(bench):
    out, results = run_lm_eval(bench, bench.export("lm-eval"), TASK)
    bench.check_prompts()
    assert results[TASK]["acc,none"] == pytest.approx(bench.accuracy)
    assert results[TASK]["ungraded,none"] == pytest.approx(3 / len(bench.release))  # Cut off, rubric, behaviour.
    bench.check_log(out, "lab/m")


def test_lm_eval_logs_of_other_tasks_are_read(bench, write):
    rows = [{"question": f"Pick {n}.", "choices": ["x", "y", "z"], "label": n % 2 + 1} for n in range(6)]
    sums = [{"question": f"What is {n} + 6?", "answer": f"Add them.\n#### {n + 6}"} for n in (5, 6)]
    filters = [
        {"name": name, "filter": [{"function": "regex", "regex_pattern": pattern}, {"function": "take_first"}]}
        for name, pattern in (("strict", r"#### (\d+)"), ("never", "(nothing)"))
    ]
    tasks = {
        "ranked": (rows, {"output_type": "multiple_choice", "doc_to_choice": "choices", "doc_to_target": "label"}),
        "sums": (sums, {"doc_to_target": "{{answer.split('#### ')[1]}}", "filter_list": filters}),
    }
    for name, (docs, config) in tasks.items():
        files = {"data_files": {"test": str(write(f"tasks/{name}.jsonl", docs))}}
        common = {"task": name, "dataset_path": "json", "dataset_kwargs": files, "test_split": "test"}
        write(f"tasks/{name}.yaml", json.dumps(common | config | {"doc_to_text": "question"}))

    out, results = run_lm_eval(bench, bench.folder / "tasks", "sums")
    found = read_responses(out)
    assert [(r.correct, r.answer) for r in found.responses] == [(False, "12"), (True, "12")]
    assert [item.answer for item in found.items] == ["11", "12"]
    assert not any(r.correct for r in read_responses(out, Reading(score="never")).responses)

    shutil.rmtree(out)
    out, results = run_lm_eval(bench, bench.folder / "tasks", "ranked", "--model", "dummy")
    found = read_responses(out, model="random")
    assert [item.answer for item in found.items] == list("BCBCBC")
    assert [r.answer == item.answer for r, item in zip(found.responses, found.items, strict=True)] == [
        r.correct for r in found.responses
    ]
    assert sum(r.correct for r in found.responses) / 6 == pytest.approx(results["ranked"]["acc,none"])


@pytest.mark.parametrize(("log_format", "judged"), [("eval", False), ("json", True)])
def test_inspect_scores_as_we_do(bench, log_format, judged):
    logs = bench.folder / "logs"
    judge = ("--model-role", "grader=openai-api/lab/judge") if judged else ()
    options = ("--model", "openai-api/lab/m", "--log-dir", logs, "--log-format", log_format, "--display", "none")
    task = bench.export("inspect") / "task.py"
    bench.run("inspect", "eval", task, *options, *judge, LAB_API_KEY="unused", LAB_BASE_URL=bench.url)
    header = json.loads(bench.run("inspect", "log", "dump", "--header-only", next(logs.glob(f"*.{log_format}"))))
    assert header["status"] == "success", header.get("error")
    bench.check_prompts()
    accuracy = header["results"]["scores"][0]["metrics"]["accuracy"]["value"]
    # With a grader, the rubric item and the behaviour item are scored too.
    assert accuracy == pytest.approx((bench.right + 2 * judged) / (bench.graded + 2 * judged))
    assert sum("Names the {{ Moon }}. file://x" in text for text in bench.judged) == judged
    bench.verdicts |= {"p1": True} if judged else {}
    found = bench.check_log(logs, "openai-api/lab/m", 2 * judged)
    assert [r.item_id for r in found.responses if r.cut_off] == [CUT_OFF]


def test_promptfoo_scores_as_we_do(bench):
    config, out = bench.export("promptfoo") / "promptfooconfig.yaml", bench.folder / "out.json"
    options = ("--no-cache", "--no-share", "--grader", "openai:chat:judge", "-o", out)
    bench.run("promptfoo", "eval", "-c", config, *options, exits=100, MODEL="m")  # 100: some tests failed.
    bench.check_prompts()
    metrics = json.loads(out.read_text())["results"]["prompts"][0]["metrics"]
    assert metrics["namedScores"]["accuracy"] == pytest.approx(bench.accuracy)
    assert (metrics["testPassCount"], metrics["testErrorCount"]) == (bench.right + 1, 0)
    assert ["Names the {{ Moon }}. file://x" in text for text in bench.judged] == [True]


def test_datasets_loads_the_folder(bench):
    tool = shutil.which("datasets-cli") or pytest.skip("datasets is not on the PATH")
    code = "import datasets, json, sys; print(json.dumps(datasets.load_dataset(sys.argv[1], split='test').to_list()))"
    rows = json.loads(bench.run(str(Path(tool).with_name("python")), "-c", code, bench.export("hf")))
    assert [(row["question"], row["answer"], row["choices"]) for row in rows] == [
        (item.question, item.answer, item.choices) for item in bench.release
    ]
