"""Numbers and names, as sentences have them."""

from collections.abc import Iterable

from ...report.axes import number


def percent(share: float | None) -> str:
    return "–" if share is None else f"{number(100 * share)}%"


def points(share: float | None, *, signed: bool = False) -> str:
    return number(None if share is None else 100 * share, signed=signed)


def between(low: float | None, high: float | None, *, signed: bool = False) -> str:
    return f"{points(low, signed=signed)} to {points(high, signed=signed)}"


def estimated(share: float | None, low: float | None, high: float | None) -> str:
    return f"{percent(share)} ({between(low, high)})"


def sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:].rstrip('.')}."


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def joined(names: Iterable[str], most: int = 4) -> str:
    names = list(names)
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def label_of(name: str) -> str:
    """One of our own identifiers, as a label."""
    return name.replace("_", " ").capitalize()


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def clipped(text: str, most: int = 1200) -> str:
    """Keeps both ends, since a reply gives its answer last."""
    text = text.strip()
    if len(text) <= most + 60:
        return text
    return f"{text[: most // 2]} [… {len(text) - most // 2 * 2:,} characters left out …] {text[-(most // 2) :]}"
