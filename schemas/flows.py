"""What each flow is. Code that treats flows differently reads these fields, and never a flow's name."""

from dataclasses import dataclass
from typing import Literal

from .registry import Registry, register


@dataclass(frozen=True)
class Flow:
    name: str
    """As stored in `runs.flow`."""
    module: str
    """The module of `flows` that has its `stages(run)`. Prefect loads slowly, so it is imported late."""
    unit: str = "item"
    """The word for one thing that its models are scored on."""
    releases: bool = False
    """Whether a run ends in a release."""
    continues: bool = False
    """Whether a run carries on from the last release, unattended: it has a deadline, and may end at its budget."""
    sees_private: bool = False
    """Whether it asks private items, and so keeps them from barred models itself."""
    scores_as_given: bool = False
    """Whether it scores each model apart, on a file's items as they are."""
    about_another_run: bool = False
    """Whether it only records people's decisions on another run's items."""
    rates_from: Literal["responses", "votes", "game", "release"] = "responses"
    game: Literal["separation", "peer_review", "duel"] | None = None
    """Its section of the `play` settings."""
    has_keys: bool = True
    """Whether answers are checked against a key, and not only preferred by a judge."""
    from_production: bool = False


FLOWS = Registry(Flow, "flow")

EVOLVE = register(Flow("evolve", "evolve", releases=True))
NIGHTLY = register(Flow("nightly", "nightly", releases=True, continues=True, sees_private=True))
PLACEMENT = register(Flow("place", "place", sees_private=True, rates_from="release"))
EVALUATE = register(Flow("evaluate", "evaluate", scores_as_given=True))
SCENARIOS = register(Flow("scenarios", "scenarios", unit="scenario"))
AUDIT = register(Flow("audit", "audit"))
REVIEW = register(Flow("review", "review", about_another_run=True))
IMPORT_RESPONSES = register(Flow("import-responses", "responses"))
IMPORT_VOTES = register(Flow("import-votes", "rate", rates_from="votes", has_keys=False))
IMPORT_TRACES = register(Flow("import-traces", "traces", from_production=True))
register(Flow("play-separation", "play", rates_from="game", game="separation"))
register(Flow("play-peer-review", "play", rates_from="game", game="peer_review", has_keys=False))
register(Flow("play-duel", "play", rates_from="game", game="duel"))
