"""Which option a key names. One row seldom settles it, so a file's keys are read together."""

import re
from collections.abc import Sequence

from ..schemas.errors import InputError
from ..schemas.settings.reading import Reading
from .options import Options

_LETTER = re.compile(r"(?:option |choice )?[(\[]?([a-z])(?:[)\].:]+\s*(.*))?", re.IGNORECASE | re.DOTALL)
_NUMBER = re.compile(r"\(?(\d{1,2})(?:\.0*|\))?")

Keyed = tuple[str, str, Options]
"""A row's place, key and options."""


def letter_of(key: str) -> tuple[int, str] | None:
    """The index that a key such as `(B)` or `B. Paris` names, and any text after the letter."""
    found = _LETTER.fullmatch(key)
    return (ord(found[1].upper()) - ord("A"), found[2] or "") if found and found[1].isascii() else None


def _readings(key: str, options: Options) -> dict[str, int]:
    """What a key means under each reading that it allows. A number is as written, since its base is not yet known."""
    texts, meanings = options.texts, {}
    label = key.strip("().").lower()
    letter = letter_of(key)
    if options.labels and label in options.labels:
        meanings["letter"] = options.labels.index(label)
    elif letter and letter[0] < len(texts) and letter[1].casefold() in ("", texts[letter[0]].casefold()):
        meanings["letter"] = letter[0]
    elif (number := _NUMBER.fullmatch(key)) and int(number[1]) <= len(texts):
        meanings["number"] = int(number[1])
    if key in texts:
        meanings["text"] = texts.index(key)
    elif "letter" not in meanings:
        loose = [index for index, text in enumerate(texts) if _loose(text) == _loose(key)]
        if len(loose) == 1:
            meanings["text"] = loose[0]
    return meanings


def _loose(text: str) -> str:
    return text.casefold().removesuffix(".0").removesuffix(".")


def resolve_keys(rows: Sequence[Keyed], reading: Reading, usual: str | None = None) -> list[int | str]:
    """Each row's option as an index, or why it has none. `usual` is the reading that wins a tie."""
    meanings = [_readings(key, options) for _, key, options in rows]
    form = reading.answer_is or _form(rows, meanings, usual if reading.answer_base is None else "number")
    base = reading.answer_base
    if base is None and form == "number":
        base = _base(rows, meanings)
    keys: list[int | str] = []
    for (_, key, options), meaning in zip(rows, meanings, strict=True):
        index = meaning.get(form)
        if form == "number" and index is not None:
            index -= base or 0
        elif index is None and not reading.answer_is:
            index = _stray(key, meaning, form, base)
        count = len(options.texts)
        if index is not None and 0 <= index < count:
            keys.append(index)
        else:
            counted = f", counting from {base}" if form == "number" and base is not None else ""
            keys.append(f"the key {key[:60]!r} is not the {form} of one of the {count} options{counted}")
    return keys


def _stray(key: str, meaning: dict[str, int], form: str, base: int | None) -> int | None:
    """A key that is written otherwise than the rest counts only if it has a single meaning."""
    if "number" in meaning:
        return None if base is None or "text" in meaning else meaning["number"] - base
    if form == "number" and _NUMBER.fullmatch(key):
        return None
    return next(iter(meaning.values())) if len(set(meaning.values())) == 1 else None


def _form(rows: Sequence[Keyed], meanings: list[dict[str, int]], usual: str | None) -> str:
    counts = {form: sum(form in row for row in meanings) for form in ("letter", "text", "number")}
    best, rival, _ = sorted(counts, key=lambda form: -counts[form])
    # A narrow lead may be no more than a typing slip.
    if not counts[rival] or counts[rival] < 0.9 * counts[best]:
        return best
    if usual in (best, rival):
        return usual
    for (place, key, _), meaning in zip(rows, meanings, strict=True):
        if best in meaning and rival in meaning and (meaning[best] != meaning[rival] or "number" in (best, rival)):
            raise InputError(
                f"{place}: the key {key!r} could be an option's {best} or its {rival}. "
                f"Set read.answer_is to {best} or {rival}."
            )
    return best


def _base(rows: Sequence[Keyed], meanings: list[dict[str, int]]) -> int | None:
    numbered = [(row, meaning["number"]) for row, meaning in zip(rows, meanings, strict=True) if "number" in meaning]
    zero = next((row for row, number in numbered if number == 0), None)
    top = next((row for row, number in numbered if number == len(row[2].texts)), None)
    if zero and top:
        raise InputError(
            f"The key 0 at {zero[0]} counts options from 0, and the key {top[1]} at {top[0]} counts them from 1. "
            "Correct one of them, or set read.answer_base to 0 or 1."
        )
    if zero or top or not numbered:
        return 0 if zero else 1
    (place, _, options), number = numbered[0]
    raise InputError(
        f"{place}: the key {number} is {options.texts[number][:40]!r} if options are counted from 0, and "
        f"{options.texts[number - 1][:40]!r} if from 1. Set read.answer_base to 0 or 1."
    )
