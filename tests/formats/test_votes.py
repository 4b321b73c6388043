import pytest

from benchwright.formats.leaderboard import read_leaderboard
from benchwright.formats.votes import read_votes
from benchwright.schemas.errors import InputError
from benchwright.schemas.settings.reading import Reading


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return tmp_path / "table.csv"

    return save


@pytest.mark.parametrize(
    "text",
    [
        "model_a,model_b,winner\nx,y,model_a\nx,y,model_b\nx,y,tie\n",
        "\ufeffModel A;Model B;Winner\r\nx ;y;Model A\r\n\r\nx;y;B\r\nx;y;tie (bothbad)\r\n",
        "left,right,winner\nx,y,x\nx,y,right\nx,y,Draw\n",
        "model_a,model_b,winner_model_a,winner_model_b,winner_tie\nx,y,1,0,0\nx,y,0,1,0\nx,y,0,0,1\n",
    ],
)
def test_votes_as_people_save_them(saved, text):
    votes = read_votes(saved(text), Reading()).votes
    assert [(v.model_a, v.model_b, v.winner) for v in votes] == [("x", "y", w) for w in ("model_a", "model_b", "tie")]


@pytest.mark.parametrize(
    ("row", "reason"),
    [("x,x,tie", "both sides"), ("x,y,1", "is not model_a"), ("b,a,a", "names one side"), (",y,tie", "empty")],
)
def test_a_doubtful_vote_is_set_aside(saved, row, reason):
    found = read_votes(saved(f"model_a,model_b,winner\nx,y,tie\n{row}\n"), Reading())
    assert len(found.votes) == 1 and reason in found.bad_rows[0].reason


def test_a_name_is_one_model_however_it_is_spaced_or_composed(saved):
    votes = read_votes(saved("model_a,model_b,winner\nVicu\xf1a\xa013B,y,a\nVicun\u0303a  13B,y,b\n"), Reading()).votes
    assert {vote.model_a for vote in votes} == {"Vicuña 13B"}


def test_a_leaderboard_matches_names_loosely_but_keeps_a_plus(saved):
    board = read_leaderboard(saved("model,score\nGPT 4,3\nCommand R+,2\n"))
    names = {"big": ["big", "gpt-4"], "r": ["command-r"], "plus": ["command-r-plus"]}
    assert board.matched(names) == {"big": 3, "plus": 2}


def test_votes_need_a_winner(saved):
    with pytest.raises(InputError, match="winner"):
        read_votes(saved("model_a,model_b,judge\nx,y,j\n"), Reading())


@pytest.mark.parametrize(
    ("text", "scores"),
    [
        ('Rank,Model,Arena Score\n1,x,"1,250"\n2,y,990 ± 4\n3,z,n/a\n', {"x": 1250, "y": 990}),
        ("model;MMLU\nx;71,5\ny;9\n", {"x": 71.5, "y": 9}),
        ("model,rank\nx,#1\ny,=2\n", {"x": -1, "y": -2}),
    ],
)
def test_leaderboards_as_people_save_them(saved, text, scores):
    assert read_leaderboard(saved(text)).scores == scores


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("model,score\nx,1\nx,2\n", "listed twice"),
        ("model,score\n", "no rows"),
        ("model,score\nx,high\n", "not a number"),
        ("model,mmlu,gpqa\nx,1,2\n", "--against-column"),
    ],
)
def test_a_doubtful_leaderboard_is_refused(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_leaderboard(saved(text))
