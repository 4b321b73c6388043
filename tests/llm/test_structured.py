"""Replies in a given shape."""

from typing import Literal

import pytest
from pydantic import BaseModel, Field

from benchwright.llm.structured import ask_for, read, strict_schema
from benchwright.schemas.calls import Reply
from support.providers_client import Rig, question


class Verdict(BaseModel):
    reason: str
    is_valid: bool


GOOD = '{"reason": "a", "is_valid": true}'


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"Here's my view {{of it}}:\n```json\n{GOOD}\n```\nThat's all :}}", "a"),
        ('{ // it\'s fine\n"reason": "a", /* } */ "is_valid": true,}', "a"),
        ('{"reason": "a\nb {c", "is_valid": true}', "a\nb {c"),
        ("{'Reason': 'a', 'isValid': True}", "a"),
        ('{reason: "see http://x.y", "IS VALID": "yes"}', "see http://x.y"),
        ('{"reason": "draft", "is_valid": false} No, wait: ' + GOOD, "a"),
        ('<think>{"reason": "draft", "is_valid": false}</think>' + GOOD, "a"),
        (GOOD + ' as in {"x": 1} or the set {n : n > 0}', "a"),
        (f"[{GOOD}]", "a"),
        (f'{{"verdict": {GOOD}}}', "a"),
        ('{"reason": "he said "no" twice", "is_valid": true}', 'he said "no" twice'),
        ('{"reason": "a 12" pipe", "is_valid": true}', 'a 12" pipe'),
        (r'{"reason": "\(\frac{1}{2} \times 4\)", "is_valid": true}', r"\(\frac{1}{2} \times 4\)"),
        (r'{"reason": "\frac{1}{2} \times 4\nnext", "is_valid": true}', "\\frac{1}{2} \\times 4\nnext"),
        (r'{"reason": "\\frac{1}{2}\tx \u00e9", "is_valid": true}', "\\frac{1}{2}\tx é"),
        (r'{"reason": "\ud83d", "is_valid": true}', "\ufffd"),
        (r'{"reason": "x\neq = 1\n\textra = 2", "is_valid": true}', "x\neq = 1\n\textra = 2"),
        ('{"reason": "ends in </think>", "is_valid": true}', "ends in </think>"),
    ],
)
def test_loose_json_is_read(text, reason):
    assert read(Reply("k", "stop", text), Verdict) == Verdict(reason=reason, is_valid=True)


@pytest.mark.parametrize(
    ("finish", "text"),
    [
        ("stop", ""),
        ("stop", "It is valid."),
        ("stop", '{"is_valid": true, "reason": "it was cut o'),
        ("stop", GOOD + ' Correction: {"reason": "b", "is_valid": fal'),
        ("stop", GOOD + ' Correction: {"reason": "b", "is_valid": "perhaps"}'),
        ("stop", "<think>" + GOOD),
        ("length", GOOD + " But wait"),
        ("stop", '{"reason":' * 5000 + "1" + "}" * 5000),
    ],
    ids=lambda value: value[:40],
)
def test_what_is_unfinished_or_invalid_is_never_made_valid(finish, text):
    assert read(Reply("k", finish, text), Verdict) is None


def test_a_number_is_read_as_written_where_text_is_wanted():
    class Solved(BaseModel):
        answer: str
        choices: list[str]
        confidence: float

    text = '{"answer": 1.50, "choices": [1, 12345678901234567890123], "confidence": 0.5}'
    assert read(Reply("k", "stop", text), Solved) == Solved(
        answer="1.50", choices=["1", "12345678901234567890123"], confidence=0.5
    )


def test_the_schema_is_strict_and_keeps_the_order():
    class Outer(BaseModel):
        title: str = Field("t", max_length=9)
        default: list[Verdict]
        kind: Literal["a", "b"] | None = None

    schema = strict_schema(Outer)
    assert schema["required"] == list(schema["properties"]) == ["title", "default", "kind"]
    assert schema["properties"]["title"] == {"type": "string"}
    assert schema["properties"]["default"]["items"] == strict_schema(Verdict)
    assert strict_schema(Verdict)["additionalProperties"] is False and "$defs" not in schema


@pytest.mark.parametrize("refuses", [(), ("schema",)])
def test_a_schema_is_enforced_where_it_can_be_and_asked_for_elsewhere(tmp_path, provider, route, refuses):
    provider.respond, provider.refuses = lambda *_: GOOD, refuses
    value, _ = Rig(tmp_path, m=provider.entry(route)).run(lambda client: ask_for(client.ask, question(), Verdict))
    [asked] = provider.served
    assert value == Verdict(reason="a", is_valid=True)
    assert (asked.schema is None) == ("is_valid" in asked.messages[-1]["content"]) == bool(refuses)


@pytest.mark.parametrize(("said", "readable"), [(["?", GOOD], True), (["?", "??"], False)])
def test_an_unreadable_reply_is_asked_again_once_and_replayed(tmp_path, provider, said, readable):
    provider.respond = lambda *_: said[len(provider.served)]
    for _ in range(2):
        value, reply = Rig(tmp_path, m=provider.entry()).run(lambda client: ask_for(client.ask, question(), Verdict))
        assert (value is not None, reply.text, provider.requests) == (readable, said[1], 2)


def test_a_cut_off_is_seen_when_structured_output_comes_as_a_tool_call(tmp_path, provider):
    provider.respond = lambda *_: GOOD
    rig = Rig(tmp_path, m=provider.entry("anthropic", model="claude-3-haiku-20240307"))
    value, _ = rig.run(lambda client: ask_for(client.ask, question(max_tokens=4, fixed_room=True), Verdict, reasks=0))
    assert value == Verdict(reason="a", is_valid=True)
    assert [(asked.tools, asked.max_tokens) for asked in provider.served] == [(["json_tool_call"], n) for n in (4, 16)]


def test_a_failed_call_is_not_asked_again(tmp_path, provider):
    provider.script.append("quota")
    value, reply = Rig(tmp_path, m=provider.entry()).run(lambda client: ask_for(client.ask, question(), Verdict))
    assert (value, reply.finish, provider.requests) == (None, "error", 1)


def test_a_limit_on_explanations_reaches_the_schema_and_is_another_call(tmp_path, provider):
    class Ruling(BaseModel):
        explanation: str

    provider.respond = lambda *_: '{"explanation": "a"}'
    for limit in (None, 60):
        rig = Rig(tmp_path, m=provider.entry(max_explanation=limit))
        rig.run(lambda client: ask_for(client.ask, question(), Ruling))
    assert [asked.schema["properties"]["explanation"].get("maxLength") for asked in provider.served] == [None, 60]
