"""A game's valid, separating challenges, as seeds for `evolve`."""

import hashlib
from collections import defaultdict

from ...schemas.errors import InputError
from ...schemas.items import Item
from ...schemas.tables.evolution import HonestyRow
from ...schemas.tables.games import ChallengeRow, RewardRow, RulingRow
from ...schemas.tables.items import ItemRow, ResponseRow
from ...schemas.tables.ratings import RatingRow
from ..prompting import render
from ..runner.run import Run
from .rulings import fingerprint


def game_seeds(run: Run) -> list[Item]:
    """Only challenges whose author committed to the verified answer, and was not set aside. Each text comes once."""
    if run.row.flow not in ("play-separation", "play-duel"):
        raise InputError(
            f"Run {run.id} is of {run.row.flow}. Only the separation game and duels verify answers, and so give seeds."
        )
    ratings = run.read(RatingRow)
    if not ratings:
        raise InputError(f"Run {run.id} has no ratings yet. `{run.command(f'runs {run.id}')}` says why.")
    aside = {row.model for row in ratings if row.rank is None}
    true = {row.item_id for row in run.read(HonestyRow, outcome=["true"]) if row.model not in aside}
    rulings = {row.challenge_id: row for row in run.read(RulingRow, challenge_id=true & _separating(run))}
    kinds = {row.id: row.kind for row in run.read(ItemRow)}
    seeds: dict[str, Item] = {}
    for challenge in run.read(ChallengeRow, id=rulings):
        verdict, text = rulings[challenge.id], fingerprint(challenge.text or "")
        origin = {"run_id": run.id, "challenge_id": challenge.id, "author": challenge.model, "topic": challenge.topic}
        seeds[text] = Item(
            id=f"{challenge.kind}-{hashlib.sha256(text.encode()).hexdigest()[:12]}",
            question=render("games/seed", challenge=challenge),
            answer=verdict.truth or "",
            kind=kinds.get(challenge.id, "boolean"),
            solution=challenge.solution or None,
            metadata=origin | {"verified_by": verdict.verifiers},
        )
    if not seeds:
        raise InputError(f"Run {run.id} has no valid challenge that separated its solvers. Play more rounds.")
    return list(seeds.values())


def _separating(run: Run) -> set[str]:
    if run.row.flow == "play-separation":
        return {row.challenge_id for row in run.read(RewardRow, separates=[True])}
    results = defaultdict(set)
    for row in run.read(ResponseRow, status=["ok"], correct=[True, False]):
        results[row.item_id].add(row.correct)
    return {problem for problem, seen in results.items() if len(seen) == 2}
