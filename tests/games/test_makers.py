import pytest

from benchwright import play
from support.players import Player

ONE_MAKER = ["claude-opus-4", "claude-sonnet-4", "claude-haiku-4"]
PLAYERS = [Player(name, 0) for name in [*ONE_MAKER, "gpt-5", "gemini-2.5-pro", "in-house"]]
ANSWERS = {
    "separation": "select c.model as author, f.model from forecasts f join challenges c on c.id = challenge_id",
    "duel": "select c.model as author, r.model from responses r join challenges c on c.id = item_id",
}


@pytest.mark.parametrize("game", ANSWERS)
@pytest.mark.slow
def test_a_makers_models_do_not_answer_each_others_challenges(arena, game):
    table = arena(PLAYERS, play={game: {"rounds": 1}})
    table.flow(play, game)
    met = {(row["author"] in ONE_MAKER, row["model"] in ONE_MAKER) for row in table.sql(ANSWERS[game])}
    assert met == {(True, False), (False, True), (False, False)}


@pytest.mark.parametrize(
    ("entry", "maker"),
    [
        ({"model": "openai/Qwen3-32B"}, "Alibaba"),
        ({"model": "bedrock/us.anthropic.claude-sonnet-4"}, "Anthropic"),
        ({"model": "o3-mini"}, "OpenAI"),
        ({"model": "DeepSeek-R1-Distill-Llama-70B"}, "DeepSeek"),
        ({"model": "openai/dolphin-7b"}, None),
        ({"model": "tuned", "maker": "openai"}, "OpenAI"),
    ],
)
def test_a_maker_is_read_from_the_name(entry, maker):
    from benchwright.llm.makers import maker_of
    from benchwright.schemas.settings.models import ModelSpec

    assert maker_of(ModelSpec(**entry)) == maker
