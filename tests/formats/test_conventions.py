"""Keys, passages and layouts as published benchmarks and other tools write them."""

import json

import pytest

from benchwright.formats.items import read_items
from benchwright.schemas.errors import InputError
from benchwright.schemas.settings.reading import Reading


def read(tmp_path, content, name="items.json"):
    (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return read_items(tmp_path / name)


@pytest.mark.parametrize(
    ("keys", "kinds", "answers"),
    [
        (["['a', 'b']", "'A'", "[1, 3]", "True", "5"], ["literal"] * 5, None),
        (["['a', 'b']", "Oslo"], ["text"] * 2, None),
        ([[1, 3], "Oslo"], ["text"] * 2, ["[1, 3]", "Oslo"]),
        (["yes", "no", "maybe"], ["text"] * 3, None),
        (["0110", "1001"], ["text"] * 2, None),
        (["14,28,112,140,196", "02139", "81", "1,00,000"], ["text"] * 2 + ["numeric"] * 2, None),
        (["2,5", "1.5", "2.25"], ["text", "numeric", "numeric"], None),
    ],
)
def test_a_key_stays_whole(tmp_path, keys, kinds, answers):
    items = read(tmp_path, [{"question": f"Question {n}?", "answer": key} for n, key in enumerate(keys)]).items
    assert [item.kind for item in items] == kinds and not any(item.aliases for item in items)
    assert [item.answer for item in items] == [key.replace("1,00,000", "100000") for key in answers or keys]


def test_a_key_that_is_an_object_is_read_whole_on_request(tmp_path):
    with pytest.raises(InputError, match=r"read\.kind to literal"):
        read(tmp_path, [{"question": "Which?", "answer": {"a": [1]}}])
    assert read_items(tmp_path / "items.json", Reading(kind="literal")).items[0].answer == '{"a": [1]}'


def test_a_decimal_is_a_name_only_where_the_question_asks_for_one(tmp_path):
    asked = {"Which version added it?": "3.10", "Which section says so?": "4.20", "A section's share?": "0.50"}
    items = read(tmp_path, [{"question": question, "answer": key} for question, key in asked.items()]).items
    assert [(item.kind, item.answer) for item in items] == [("text", "3.10"), ("text", "4.20"), ("numeric", "0.5")]


@pytest.mark.parametrize("key", [["A", "C"], "AC", "C, A", [0, 2], ["tin", "iron"]])
def test_several_right_options_make_every_row_multi_choice(tmp_path, key):
    single = [1] if key == [0, 2] else "B"
    rows = [{"question": f"{n}?", "options": ["tin", "oak", "iron"], "answer": k} for n, k in enumerate([key, single])]
    assert [(i.kind, i.answer) for i in read(tmp_path, rows).items] == [("multi_choice", "AC"), ("multi_choice", "B")]


def test_questions_under_passages_each_get_their_passage(tmp_path):
    qas = [{"id": n, "question": f"{n}?", "answers": [{"text": "Ida", "answer_start": 1}]} for n in "ab"]
    squad = {"data": [{"title": "T", "paragraphs": [{"context": "Ida built it.", "qas": qas}]}]}
    pairs = [{"question": "Who?", "answer": {"number": "", "spans": ["Ida"], "date": {}}}]
    drop = {"p1": {"passage": "Ida built it.", "qa_pairs": pairs}}
    race = [{"article": "Ida built it.", "questions": ["a?", "b?"], "answers": ["Ida", "Ida"]}]
    for document, count in ((squad, 2), (drop, 1), (race, 2)):
        assert [(i.context, i.answer) for i in read(tmp_path, document).items] == [("Ida built it.", "Ida")] * count


@pytest.mark.parametrize(
    "context",
    [
        [["A", ["one"]], ["B", ["two"]]],
        [{"title": "A", "text": "one", "is_supporting": True}, {"title": "B", "text": "two"}],
        {"title": ["A", "B"], "sentences": [["one"], ["two"]]},
    ],
)
def test_every_passage_of_a_context_is_read(tmp_path, context):
    (item,) = read(tmp_path, [{"question": "Who?", "answer": "Ida", "context": context}]).items
    assert item.context == "A\none\n\nB\ntwo"


def test_other_tools_conventions_are_understood(tmp_path):
    found = read(tmp_path, "question,__expected\na?,contains: Lima\nb?,llm-rubric: Is kind\nc?,is-json\n", "a.csv")
    assert [(item.answer, item.rubric) for item in found.items] == [("Lima", None), ("", "Is kind")]
    assert "'is-json'" in found.bad_rows[0].reason
    (item,) = read(tmp_path, {"task_prefix": "Reverse it.\n", "examples": [{"input": "ab", "target": "ba"}]}).items
    assert item.question == "Reverse it.\nab"


def test_what_is_not_read_is_named(tmp_path):
    found = read(tmp_path, [{"question": "Who?", "answer": None, "label": "Ida", "statute": "word " * 30}])
    assert found.items[0].answer == "Ida" and "read.columns.context" in found.notes[-1]
    with pytest.raises(InputError, match="'QUESTION', 'ruling'"):
        read(tmp_path, {"1": {"QUESTION": "a?", "ruling": "yes"}, "2": {"QUESTION": "b?", "ruling": "no"}})
