"""`benchwright doctor`, on simulated models."""

import re

import pytest

from support.bench import Bench
from support.commands import EACH_ROUTE, command
from support.providers_wire import Answer
from support.simulation import GENERATOR, JUDGES, World, make_seeds

PRICED = {"price": {"input": 2, "output": 10}}
ROLES = {"pool": ["sim-1", "sim-2"]}


def world_for(provider, seeds):
    world = World(seeds, families=lambda rng, seed: {})

    def respond(model, messages, body):
        if "<parameters>" in messages[-1]["content"]:
            return "```python\ndef solve(p):\n    return str(p['boxes'] * p['pens'])\n```"
        if any('- "aligned"' in message["content"] for message in messages):
            return '{"well_posed": "yes", "aligned": "yes"}'
        return world.respond(model, messages, body)

    provider.respond = respond
    return respond


@pytest.mark.parametrize("route", EACH_ROUTE)
@pytest.mark.parametrize("kind", ["numeric", "choice", "behaviour"])
def test_sound_models_pass_for_a_few_cents_and_nothing_is_stored(tmp_path, provider, route, kind):
    world_for(provider, seeds := make_seeds(2, [kind]))
    out = command(Bench(tmp_path, provider, seeds, route=route, entry=PRICED, roles=ROLES), "doctor").out
    assert out.count(": works") == 6 and "Fault" not in out
    assert ("blind_solver" in out, "conduct" in out) == (kind == "numeric", kind == "behaviour")
    assert f"Calls: {provider.requests} " in out and float(re.search(r"\$(\d+\.\d+)", out)[1]) < 0.05
    assert not (tmp_path / "benchwright-data").exists()


def test_each_fault_is_named_with_what_to_set(tmp_path, provider):
    sound = world_for(provider, seeds := make_seeds(2))
    odd = {
        JUDGES[0]: Answer(finish="filtered"),
        JUDGES[1]: "I cannot decide.",
        "sim-1": Answer("Answer: 4", reasoning="hmm " * 1234),
        "sim-2": Answer("Answer: 4", reasoning="hmm " * 1234),
    }
    provider.respond, provider.refuses = lambda model, *rest: odd.get(model) or sound(model, *rest), ["temperature"]
    made = Bench(tmp_path, provider, seeds, entry=PRICED, roles=ROLES, budget={"usd": 20})
    models = made.settings["models"]
    models["sim-2"]["max_tokens"], models[JUDGES[2]]["api_key_env"] = 100, "UNSET_KEY"
    del models[GENERATOR]["price"]
    made.configure()
    printed = command(made, "doctor", exits=1)
    found = {part.partition(":")[0]: part for part in printed.out.split("\n\n")}
    for model, words in {
        "sim-1": "works\n  Note: It does not take `temperature`",
        "sim-2": "cut off at 400 tokens. Raise models.sim-2.max_tokens",
        JUDGES[0]: "filter stopped it (content_filter)",
        JUDGES[1]: "does not reply to `review` with the JSON",
        JUDGES[2]: "UNSET_KEY is not set",
        GENERATOR: f"Fault: Its price is unknown. Set models.{GENERATOR}.price",
    }.items():
        assert words in found[model]
    assert printed.row("sim-1")[-1] == "1,234" and "sim-1" not in printed.err


def test_it_keeps_to_its_own_cap(tmp_path, provider):
    provider.respond = lambda *_: Answer("Answer: 4", reasoning="hmm " * 50_000)
    made = Bench(tmp_path, provider, make_seeds(1), entry=PRICED, roles={"generator": None, "judges": [], **ROLES})
    assert "Raise --usd" in command(made, "doctor --usd 0.1", exits=1).out
    assert 0 < 2 * provider.input_tokens + 10 * provider.output_tokens <= 2 * 0.1e6
