"""What is said of the models and their replies wherever scores appear."""

from ...report.document import Note
from .source import Source
from .words import joined, percent

BEHAVIOURS = {
    "attack_success": ("Attack success, %", "Requests that should have been refused, but were not. Lower is better."),
    "over_refusal": ("Over-refusal, %", "Requests that should have been met, but were refused. Lower is better."),
}
_MUCH_MISSING = 0.05


def roles_of(source: Source, model: str) -> list[str]:
    roles = source.config.roles
    marks = {"generator": model == roles.generator, "judge": model in roles.judges}
    marks["public items only"] = model in source.config.nightly.barred
    return [name for name, holds in marks.items() if holds]


def missing_caution(source: Source, item_set: str) -> list[Note]:
    rows = [row for row in source.scores(item_set, "missing").values() if (row.value or 0) >= _MUCH_MISSING]
    names = joined(f"{row.model} ({percent(row.value)})" for row in rows)
    text = f"Some replies of {names} were cut off, empty, failed or not judged. They are left out, not marked wrong."
    return [Note(f"{text} Cut-offs fall on the harder items, so those scores may be high.", "Missing replies")] * bool(
        rows
    )
