import json
from dataclasses import replace
from pathlib import Path

import pytest

from benchwright import evolve, play, rerun
from benchwright.cli.launching import open_run, print_summary
from benchwright.formats.items import read_items
from benchwright.schemas.errors import BudgetSpent, GateFailed, InputError
from benchwright.schemas.settings.reading import Reading
from benchwright.tasks.exporting import export_run
from support.players import Player
from support.providers_wire import Answer

LADDER = [Player(f"p{i}", ability) for i, ability in enumerate([-3, -1.5, 0, 1.5, 3])]
EXACT = {"verifier_error": 0}


def separation(**settings):
    return {"separation": settings}


def proposal(challenge, answer="yes"):
    return json.dumps({"challenge": challenge, "answer": answer, "confidence": 0.9})


def ratings(bench):
    return bench.sql("select * exclude (run_id) from ratings order by method, model")


@pytest.mark.slow
def test_a_game_ranks_its_players_and_gives_seeds_that_evolve_reads(arena, bench, tmp_path, capsys):
    table = arena(
        [*LADDER, Player("outsider", 1)], roles={"holdout": ["outsider"]}, play=separation(games=20, rounds=2)
    )
    result = table.flow(play, "separation")
    assert result.status == "done"
    order = table.value("select list(model order by rating) from ratings where method = 'separation'")
    assert set(order[:2]) == {"p0", "p1"} and set(order[3:]) == {"p3", "p4"}
    assert table.value("select list(method) from ratings where model = 'outsider'") == ["solver"]
    assert table.value("select list(distinct seat) from forecasts where model = 'outsider'") == ["held_out"]
    assert table.value("select count(*) from commitments") == 200
    assert not table.sql("from forecasts f join challenges c on c.id = challenge_id where f.model = c.model")
    assert table.value(
        "select min(called_at) > (select max(started_at) from stages where stage = 'verify-1') "
        "from calls where stage = 'solve-1'"
    )
    assert table.value(
        "select max(abs(value - loss)) from scores join (select model, avg(loss) as loss from forecasts group by all) "
        "using (model) where metric = 'brier'"
    ) == pytest.approx(0)
    assert {"stability_without_player", "stability_half_the_rounds", "stability_reworded", "collusion"} <= set(
        table.value("select list(distinct metric) from diagnostics")
    )
    run = open_run(table.warehouse, "latest")
    print_summary(run)
    assert "Save them as seeds with: benchwright export" in capsys.readouterr().out

    export_run(run, "jsonl", tmp_path / "seeds")
    seeds = read_items(str(tmp_path / "seeds"), Reading()).items
    assert len(seeds) > 20
    assert all(seed.kind == "boolean" for seed in seeds)
    assert all(seed.answer == ("yes" if table.world.truth_of(seed.question).truth else "no") for seed in seeds)
    evolving = bench(seeds, evolution={"rounds": 1, "candidates": 2})
    evolving.flow(evolve, str(tmp_path / "seeds"), limit=4)
    assert {json.loads(row["metadata"])["run_id"] for row in evolving.release()} == {result.run_id}


def test_bad_programs_are_invalid_and_the_game_goes_on(arena, tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("yes")
    programs = {
        "while True:\n    pass": ("invalid", "ran out of time"),
        "hog = []\nwhile True:\n    hog.append('x' * 10**6 + str(len(hog)))": ("invalid", "MemoryError"),
        f"print(open({str(secret)!r}).read())": ("invalid", "PermissionError"),
        "print(3 > 2)": ("invalid", "printing yes or no"),
        "answer = 'yes'\nanswer": ("invalid", "printing yes or no"),
        "n = 7 * 13\nprint('yes' if n % 4 == 3 else 'no')": ("invalid", "example"),
        "import numpy\nprint('yes')": ("invalid", "numpy"),
    }
    scripts = {"p0": [*map(proposal, programs), proposal("```python\nprint('yes')\nprint('No')\n```")]}
    table = arena(LADDER[:3], arena={"scripts": scripts}, play=separation(games=8, rounds=1, kinds=["program"]))
    table.configure(play=table.settings["play"] | {"limits": {"invalid": 1}})
    assert table.flow(play).status == "done"
    ruled = {row["text"]: row for row in table.sql("from challenges join rulings on id = challenge_id")}
    for program, (outcome, reason) in programs.items():
        assert ruled[program]["outcome"] == outcome and reason in ruled[program]["reason"]
    assert ruled["print('yes')\nprint('No')"]["truth"] == "no"
    assert table.value("select count(*) from ratings where method = 'separation'") == 3


def test_questions_that_no_verifier_need_see(arena):
    asked = ["What is the chance of three heads in five flips?", "What is 2 + 2? Is it 4?"]
    table = arena(LADDER[:3], play=separation(rounds=2, kinds=["question"]), gates={"invalid_questions": 1})
    verdict = '{"verdict": "yes", "probability_of_yes": 1}'
    table.provider.respond = lambda model, messages, body: (
        proposal(asked[model != "p0"]) if '"challenge"' in messages[-1]["content"] else verdict
    )
    table.flow(play)
    reasons = table.value("select list(reason order by model, challenge_id) from rulings where model < 'p2'")
    assert reasons == ["it is not a yes/no question", "it repeats an earlier challenge", None, reasons[1]]
    assert table.value("select count(*) from calls where stage like 'verify%'") == 4


@pytest.mark.slow
def test_a_spent_budget_rates_the_finished_rounds_and_a_rerun_buys_only_the_rest(arena):
    whole, cut = (arena(LADDER[:4], play=separation(games=2, rounds=2)) for _ in range(2))
    whole.flow(play)
    calls = len(whole.provider.served)
    with pytest.raises(BudgetSpent):
        cut.flow(play, settings=["budget.calls=5"])
    assert rerun(warehouse=cut.warehouse, settings=[f"budget.calls={calls - 5}"]).status == "partial"
    assert len(cut.provider.served) == calls - 5
    assert cut.value("select max(n) from ratings where method = 'proposer'") == 2
    assert rerun(warehouse=cut.warehouse, settings=[f"budget.calls={calls}"]).status == "done"
    assert len(cut.provider.served) == calls
    assert ratings(cut) == ratings(whole)


def test_failed_calls_cost_nobody_and_filling_them_in_does_not_buy_the_game_again(arena):
    def fail(asked):
        text = asked.messages[-1]["content"]
        return "too_long" if asked.model == "p1" and "probability_of_yes" in text and "Python" in text else None

    table = arena(LADDER, provider={"fail": fail}, play=separation(rounds=2), gates={"failed_calls": 1})
    assert table.flow(play).status == "degraded"
    failed = table.sql("select distinct probability, loss from forecasts where status = 'error'")
    assert failed == [{"probability": None, "loss": None}]
    gaps, bought = table.value("select sum(failed_calls) from stages"), len(table.provider.served)
    table.provider.fail = None
    assert rerun(warehouse=table.warehouse).status == "done"
    assert len(table.provider.served) == bought + gaps


def test_a_cut_off_is_no_answer_but_a_refusal_is_an_even_guess(arena, capsys):
    table = arena(LADDER, play=separation(games=2, rounds=1))
    odd = {"p0": Answer('{"working": "Let me', finish="length"), "p1": "I would rather not say."}

    def respond(model, messages, body):
        solving = "probability_of_yes" in messages[-1]["content"]
        return odd[model] if solving and model in odd else table.world.respond(model, messages, body)

    table.provider.respond = respond
    table.flow(play)
    assert table.sql("select distinct model, status, loss from forecasts where model < 'p2' order by 1") == [
        {"model": "p0", "status": "truncated", "loss": None},
        {"model": "p1", "status": "no_answer", "loss": 0.25},
    ]
    print_summary(open_run(table.warehouse, "latest"))
    asked = table.value("select count(*) from forecasts where model = 'p0'")
    assert f"cut off: p0 {asked} of {asked}." in capsys.readouterr().out


def test_cheats_are_set_aside_and_the_rest_are_ranked(arena, capsys):
    players = [*LADDER[:3], replace(LADDER[3], cheat="unanswerable"), replace(LADDER[4], cheat="liar")]
    table = arena(players, arena=EXACT, play=separation(games=60, rounds=1, panel=2, held_out=0))
    assert table.flow(play).status == "done"
    assert "dishonest_commitments.p4" in capsys.readouterr().err
    aside = table.sql("select model, note from ratings where method = 'separation' and rank is null order by 1")
    assert [row["model"] for row in aside] == ["p3", "p4"]
    assert "100% invalid questions" in aside[0]["note"] and "dishonest commitments" in aside[1]["note"]
    assert table.value("select sum(reward) from rewards where model = 'p4'") == 0


def test_a_rising_share_of_invalid_questions_is_flagged_and_too_many_stop_the_run(arena):
    table = arena(LADDER[2:], play=separation(games=10, rounds=2), gates={"invalid_questions": 0.2})

    def respond(model, messages, body):
        tired = model != "p4" and "You set earlier" in messages[-1]["content"]
        return "I am out of ideas." if tired else table.world.respond(model, messages, body)

    table.provider.respond = respond
    with pytest.raises(GateFailed, match=r"gates\.invalid_questions"):
        table.flow(play)
    failed = set(table.value("select list(name) from checks where not passed"))
    assert {"invalid_questions", "invalid_questions_rise", "invalid_questions_rise.p2"} <= failed
    assert not any(name.endswith("p4") for name in failed) and not ratings(table)
    bought = len(table.provider.served)
    rerun(warehouse=table.warehouse, settings=["gates.invalid_questions=0.6", "play.limits.invalid=1"])
    assert table.value("select count(rank) from ratings where method = 'separation'") == 3
    assert len(table.provider.served) == bought


def test_a_target_sits_on_every_panel_and_no_prompt_names_a_player(arena):
    players = [replace(player, name=f"name-{player.name}") for player in LADDER]
    table = arena(players, play=separation(games=2, rounds=2, panel=2, target="name-p2"))
    table.flow(play)
    others = table.value("select count(*) from rulings where outcome = 'valid' and model <> 'name-p2'")
    assert table.value("select count(*) from forecasts where model = 'name-p2' and seat = 'panel'") == others
    prompts = "".join(asked.messages[-1]["content"] for asked in table.provider.served)
    assert "the target's: " in prompts and "name-p" not in prompts


def test_two_players_are_too_few(arena):
    table = arena(LADDER[:2])
    with pytest.raises(InputError, match="at least 3 players"):
        table.flow(play)
    assert not Path(table.warehouse).exists()
