"""Whatever a file holds, each row is accounted for or the error is one of ours."""

import json
from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchwright.formats.items import read_items
from benchwright.formats.responses import read_responses
from benchwright.schemas.errors import InputError

NAMES = "id question answer choices kind context solution aliases tolerance rubric metadata A B text label distractors"
WORDS = [
    "",
    " ",
    "A",
    "b",
    "0",
    "1",
    "1,5",
    "1/0",
    "1e999",
    "²",
    "yes",
    "choice",
    "numeric",
    "[]",
    "{1}",
    "[{}]",
    "a|b",
]
VALUES = st.recursive(
    st.sampled_from([*WORDS, None, True, 0, 2, 1.5, float("nan"), 10**30, "['a', b'x']", "#### 4", "{1: 1, 2: 0}"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES.split()), inner, max_size=3),
    max_leaves=4,
)
QUICK = settings(
    derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)


def rows(base, names):
    changes = st.dictionaries(st.sampled_from(names.split()), VALUES, max_size=3)
    return st.lists(changes.map(lambda change: base | change), min_size=2, max_size=3)


@QUICK
@given(rows({"question": "Why?", "answer": "1"}, NAMES))
def test_every_row_is_an_item_or_a_bad_row(write, rows):
    with suppress(InputError):
        found = read_items(write("a.jsonl", rows))
        assert len(found.items) + len(found.bad_rows) == len(rows)
        json.dumps([item.model_dump() for item in found.items], allow_nan=False)


@QUICK
@given(
    rows({"question": "Why?", "answer": "1", "model": "m", "reply": "1"}, "id answer model reply correct sample finish")
    | rows(
        {"doc_id": 0, "doc": {"question": "Why?"}, "target": "1", "arguments": [["p", {}]], "resps": [["1"]]},
        "doc target arguments resps filtered_resps metrics acc",
    )
)
def test_no_row_of_responses_vanishes(write, rows):
    with suppress(InputError):
        found = read_responses(write("a.jsonl", rows))
        assert len(found.responses) + len(found.bad_rows) >= len(rows)
