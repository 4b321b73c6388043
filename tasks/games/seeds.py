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
    """The run's separating challenges, or an error that says why it has none."""
    if not (run.flow.game and run.flow.has_keys):
        raise InputError(
            f"Run {run.id} is of {run.row.flow}. Only the separation game and duels verify answers, and so give seeds."
        )
    if not run.read(RatingRow):
        raise InputError(f"Run {run.id} has no ratings yet. `{run.command(f'runs {run.id}')}` says why.")
    if seeds := separating_challenges(run):
        return seeds
    raise InputError(f"Run {run.id} has no valid challenge that separated its solvers. Play more rounds.")


def separating_challenges(run: Run) -> list[Item]:
    """Only those whose author committed to the verified answer, and was not set aside. Each text comes once."""
    aside = {row.model for row in run.read(RatingRow) if row.rank is None}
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
    return list(seeds.values())


def _separating(run: Run) -> set[str]:
    if rewards := run.read(RewardRow):  # The separation game has worked it out.
        return {row.challenge_id for row in rewards if row.separates}
    results = defaultdict(set)
    for row in run.read(ResponseRow, status=["ok"], correct=[True, False]):
        results[row.item_id].add(row.correct)
    return {problem for problem, seen in results.items() if len(seen) == 2}
