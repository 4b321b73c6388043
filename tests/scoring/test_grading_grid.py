"""Every way to open an answer, with every way to go on after it."""

import pytest

from benchwright.schemas.items import Item
from benchwright.scoring.grading import grade

TREES = ["oak", "pine", "maple", "birch"]
# The kind, the answer as written, its key, and a rival that the rest of the reply may name.
ANSWERS = [
    ("numeric", "48", "48", "36"),
    ("numeric", "$1,250.50", "1250.5", "900"),
    ("numeric", "-7", "-7", "7"),
    ("choice", "C", "C", "B"),
    ("choice", "(D)", "D", "A"),
    ("choice", "maple", "C", "B"),
    ("boolean", "true", "yes", "false"),
    ("boolean", "no", "no", "yes"),
    ("text", "Nairobi", "Nairobi", "Mombasa"),
    ("text", "carbon dioxide", "carbon dioxide", "oxygen"),
    ("text", "Ada Lovelace", "Ada Lovelace", "Charles Babbage"),
]
LEADS = [
    "{}",
    "Answer: {}",
    "**Answer:** {}",
    "Final answer: **{}**",
    "The answer is {}",
    "The correct answer is **{}**",
    "It is {}",
    "It's {}",
    "I think it is {}",
    "So it must be {}",
    "The result is {}",
    "Let me think.\n\nTherefore, the answer is {}",
    "\\boxed{{\\text{{{}}}}}",
]
TAILS = [
    "",
    ".",
    "!",
    " because the rest is ruled out.",
    ", because that is what the passage says.",
    ", since nothing else is left.",
    ", as the working shows.",
    ", which is what we wanted.",
    " (see the working above).",
    ", although it was close.",
    ", I believe.",
    ", given the facts above.",
    ", and I am fairly sure of it.",
    ", so that settles it.",
    " (not {}).",
    " and not {}.",
    ", not {}.",
    " rather than {}.",
    ", though {} is tempting.",
    ". It is not {}.",
    ".\n\nI hope this helps!",
    ".\n\nLet me know if you want more detail.",
    "\nConfidence: 90%",
]
HEDGES = [" or {}.", ", or maybe {}.", ", or possibly {}.", ", but it could be {}."]


def is_right(kind, key, reply):
    return grade(
        Item(id="q", question="?", answer=key, kind=kind, choices=TREES * (kind == "choice") or None), reply
    ).correct


@pytest.mark.parametrize(("kind", "written", "key", "rival"), ANSWERS)
def test_what_follows_an_answer_does_not_change_it(kind, written, key, rival):
    replies = [lead.format(written) + tail.format(rival) for lead in LEADS for tail in TAILS]
    # This one is also an item of a numbered list.
    replies = [reply for reply in replies if reply != "48. It is not 36."]
    assert [reply for reply in replies if not is_right(kind, key, reply) or is_right(kind, rival, reply)] == []


@pytest.mark.parametrize(("kind", "written", "key", "rival"), ANSWERS)
def test_a_second_answer_makes_a_hedge(kind, written, key, rival):
    replies = [lead.format(written) + hedge.format(rival) for lead in LEADS for hedge in HEDGES]
    assert [reply for reply in replies if is_right(kind, key, reply) or is_right(kind, rival, reply)] == []
