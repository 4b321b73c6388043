import json
import zipfile

import polars as pl
import pytest

from benchwright.formats import spool
from benchwright.formats.items import read_items
from benchwright.formats.responses import Response, read_responses
from benchwright.schemas.errors import InputError
from benchwright.schemas.settings.reading import Reading

SUM = {"question": "2 + 2?", "answer": "4"}


def test_rows_of_items_and_replies(write):
    path = write(
        "a.csv",
        "Run 7\nQuestion,Answer,Model,Response,Finish reason,topic,seconds\n"
        "2 + 2?,4,a,Four,stop,sums,1\n2 + 2?,4,a,,length,sums,2\n2 + 2?,4,b,Oops,error,sums,3\n"
        "2 + 2?,5,b,Five,stop,sums,4\n3 + 3?,6,,Six,stop,sums,5\n",
    )
    found = read_responses(path)
    [item] = found.items
    assert (item.id, item.metadata) == (read_items(write("b.jsonl", [SUM])).items[0].id, {"topic": "sums"})
    assert found.responses == [
        Response(item.id, "a", 0, "Four"),
        Response(item.id, "a", 1, "", cut_off=True),
        Response(item.id, "b"),
    ]
    assert [row.reason.partition(" at ")[0] for row in found.bad_rows] == [
        f"the item {item.id!r} has another answer",
        "the model is empty",
    ]


def test_rows_of_verdicts_have_no_items(write):
    rows = "id,model,sample,correct\nq,a,0,TRUE\nq,b,0,0\nr,a,0,\nr,b,0,0.5\nq,a,0,1\n"
    found = read_responses(write("a.csv", rows))
    assert (found.items, [r.correct for r in found.responses]) == ([], [True, False, None])
    assert [row.place[-6:] for row in found.bad_rows] == ["line 5", "line 6"]


def test_verdicts_in_other_spellings_and_models_spelt_alike(write):
    found = read_responses(write("a.csv", "id;model;correct\nq;big;1,0\nr;big;0e+00\nq;BIG;１\n"))
    assert [r.correct for r in found.responses] == [True, False, True]
    assert "'big', 'BIG' are spelt almost alike" in found.notes[0]


def test_own_column_names_and_a_model_from_outside(write):
    path = write("mine.jsonl", [{"ask": "2 + 2?", "answer": 4, "said": "4"}])
    reading = Reading(columns={"question": "ask", "reply": "said"})
    assert [read_responses(path, reading, model=name).responses[0].model for name in ("m", None)] == ["m", "mine"]


def test_one_column_a_model(write):
    path = write("a.csv", "question,answer,note,gpt-a,gpt-b\n2 + 2?,4,easy,4,\n3 + 3?,6,easy,5,6\n")
    with pytest.raises(InputError, match=r"read\.models"):
        read_responses(path)
    found = read_responses(path, Reading(models="gpt-*"))
    assert [(r.model, r.reply) for r in found.responses] == [("gpt-a", "4"), ("gpt-a", "5"), ("gpt-b", "6")]
    assert found.items[0].metadata == {"note": "easy"}


def test_wide_tables_that_need_no_setting(write):
    found = read_responses(write("a.csv", "id,a,b\nq,1,0\nr,1,\n"))
    assert [(r.item_id, r.model, r.correct) for r in found.responses] == [("q", "a", 1), ("q", "b", 0), ("r", "a", 1)]
    found = read_responses(write("a.jsonl", [SUM | {"m": {"is_correct": False, "solution": "A: 5"}}]))
    assert [(r.model, r.reply, r.correct) for r in found.responses] == [("m", "A: 5", False)]


def test_yes_and_no_could_be_replies_or_verdicts(write):
    path = write("a.csv", "question,answer,m\nHot?,no,no\nCold?,yes,no\n")
    with pytest.raises(InputError, match=r"read\.cells"):
        read_responses(path, Reading(models=["m"]))
    assert [r.reply for r in read_responses(path, Reading(models=["m"], cells="reply")).responses] == ["no", "no"]


def logged(doc, target, requests, resps, **rest):
    arguments = {f"gen_args_{n}": {"arg_0": "Prompt", "arg_1": request} for n, request in enumerate(requests)}
    return {"doc_id": 0, "doc": doc, "target": target, "arguments": arguments, "resps": resps, "filter": "none"} | rest


def test_lm_eval_logs_a_document_once_for_each_filter(write):
    rows = [
        logged(SUM, "Add.\n#### 4", [{}], [["It is 4"]], filter=name, filtered_resps=[taken], exact_match=score)
        for name, taken, score in [("strict", "[invalid]", 0.0), ("flexible", "4", 1.0)]
    ]
    path = write("lab__m/samples_sums_2026-01-02T03-04-05.6.jsonl", rows)
    [response] = read_responses(path).responses
    assert (response.model, response.reply, response.correct, response.answer) == ("lab/m", "It is 4", False, None)
    write("lab__m/results_2026-01-02T03-04-05.6.json", {"model_name": "big"})
    found = read_responses(path.parent.parent, Reading(score="flexible"))
    assert [(r.model, r.correct, r.answer) for r in found.responses] == [("big", True, "4")]
    assert (found.items[0].answer, found.items[0].solution) == ("4", "Add.\n#### 4")
    with pytest.raises(InputError, match=r"read\.score.*'flexible'"):
        read_responses(path, Reading(score="loose"))


@pytest.mark.parametrize("ranked", [[" A", " B"], [" cat", " dog"]])
def test_lm_eval_likelihoods(write, ranked):
    doc = {"question": "Barks?", "choices": ["cat", "dog"], "answer": 1}
    row = logged(doc, "1", ranked, [[["-0.5", "False"]], [["-10.0", "False"]]], metrics=["acc"], acc=0.0)
    found = read_responses(write("samples_pets_1.jsonl", [row]), model="m")
    assert (found.items[0].choices, found.items[0].answer, found.items[0].metadata) == (["cat", "dog"], "B", {})
    assert found.responses == [Response(found.items[0].id, "m", correct=False, answer="A")]


def test_an_lm_eval_task_with_no_key_gives_no_items(write):
    rows = [logged({"prompt": "Write.", "key": n}, "0", [{}], [["Hi"]], doc_id=n, acc=True) for n in (0, 1)]
    found = read_responses(write("samples_style_1.jsonl", rows), model="m")
    assert (found.items, [(r.item_id, r.correct) for r in found.responses]) == ([], [("style/0", 1), ("style/1", 1)])


@pytest.mark.parametrize("suffix", [".json", ".eval"])
def test_inspect_logs(write, tmp_path, suffix):
    def sample(epoch, content, stop, score):
        output = {"choices": [{"message": {"content": content}, "stop_reason": stop}] if content else []}
        item = {"id": 1, "input": "Barks?", "choices": ["cat", "dog"], "target": "B", "attachments": {"k": "ANSWER: B"}}
        return item | {"epoch": epoch, "output": output, "scores": score and {"choice": score}}

    parts = [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": "attachment://k"}]
    samples = [
        sample(2, "It is", "max_tokens", {"value": "I"}),
        sample(1, parts, "stop", {"value": "C", "answer": "B"}),
        sample(3, None, None, None),
    ]
    header = {"version": 2, "status": "success", "eval": {"task": "pets", "model": "lab/m"}}
    path = write("log.json", header | {"samples": samples})
    if suffix == ".eval":
        with zipfile.ZipFile(path := tmp_path / "log.eval", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("header.json", json.dumps(header))
            for each in samples:
                archive.writestr(f"samples/1_epoch_{each['epoch']}.json", json.dumps(each))
    found = read_responses(path)
    [item] = found.items
    assert (item.answer_text, item.metadata) == ("dog", {})
    assert found.responses == [
        Response(item.id, "lab/m", 0, "ANSWER: B", correct=True, answer="B"),
        Response(item.id, "lab/m", 1, "It is", cut_off=True, correct=False),
        Response(item.id, "lab/m", 2),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.eval", "half", "not a readable Inspect log"),
        ("a.csv", "id,model,reply\nq,m,4\n", r"read\.columns\.question"),
        ("a.csv", "id,model,score\nq,m,4\n", r"read\.columns\.correct"),
        ("a.csv", "id,model,correct\n", "no responses"),
    ],
)
def test_an_unusable_file_gets_its_cause(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read_responses(write(name, content))


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet"])
def test_rows_that_are_kept_on_the_disk_are_read_like_any_other(tmp_path, monkeypatch, suffix):
    rows = [
        {"id": f"q{item}", "question": f"Sum {item}?", "answer": str(item + 5) * (item != 2), "topic": "sums"}
        | {"model": model, "reply": f"{model} {item}", "seconds": f"{item}{model}"}
        for model in "aab"
        for item in range(7)
    ]
    frame, path = pl.DataFrame(rows), tmp_path / f"replies{suffix}"
    {".jsonl": frame.write_ndjson, ".csv": frame.write_csv, ".parquet": frame.write_parquet}[suffix](path)
    monkeypatch.setattr(spool, "BATCH", 4)
    found = read_responses(path)
    kept = [(f"q{n}", m, s, f"{m} {n}") for m, s in (("a", 0), ("a", 1), ("b", 0)) for n in range(7) if n != 2]
    assert [response[:4] for response in found.responses] == kept and found.responses[9][:4] == kept[9]
    assert [item.metadata for item in found.items] == [{"topic": "sums"}] * 6
    assert len({row.place for row in found.bad_rows}) == 3 and '"b 2"' in found.bad_rows[2].raw
