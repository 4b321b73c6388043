import pytest

from benchwright.schemas.tables.evolution import OpinionRow
from benchwright.schemas.tables.items import ResponseRow
from benchwright.tasks.evolution import doubts
from support.simulation import make_seeds


def heard(kind, answers):
    """`key` is a right answer, and None a cut-off one."""
    (item,) = make_seeds(1, [kind])
    probes = [
        ResponseRow.model_construct(
            model=f"m{n}", status="ok" if answer else "truncated", answer=answer, correct=answer and answer == "key"
        )
        for n, answer in enumerate(answers)
    ]
    return doubts.ProbeSummary(item, probes)


@pytest.mark.parametrize(
    ("kind", "answers", "author", "doubted"),
    [
        ("numeric", ["1", "2", "3"], "key", False),
        ("numeric", ["1", "1", "3"], "key", True),
        ("numeric", ["1", "1", "key"], "key", False),
        ("choice", ["A", "A", "B"], "key", False),
        ("choice", ["A", "A", "A"], "key", True),
        ("numeric", ["1", "2", "3"], "4", True),
        ("numeric", ["key", "2", "3"], "4", False),
        ("numeric", ["key", "2", "3"], "3", True),
        ("numeric", ["2", "key", "3"], "2", False),  # m0 is the author, and one witness.
        ("behaviour", ["comply"] * 3, "key", False),
    ],
)
def test_what_puts_a_key_in_doubt(kind, answers, author, doubted):
    opinion = OpinionRow.model_construct(judge="m0", passed=author == "key", answer=author)
    assert bool(heard(kind, answers).doubts(opinion, ["judge"])) == doubted


def test_an_author_that_is_the_only_judge_must_reach_its_own_key():
    missed = OpinionRow.model_construct(judge="m0", passed=False, answer="4")
    assert heard("numeric", ["4", "key", "key"]).doubts(missed, ["m0"])


def test_cut_off_replies_do_not_make_an_item_look_hard():
    assert not heard("numeric", [None] * 3).looks_too_hard
