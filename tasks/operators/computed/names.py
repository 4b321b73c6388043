"""New first names for the made-up people of a story."""

import re
from random import Random

from rapidfuzz.distance import DamerauLevenshtein

from ....schemas.items import Item
from ....schemas.kinds import kind_of
from .first_names import FAMOUS, GROUPS
from .layout import sentences

_REPLACEMENTS = {name: new for known, new in GROUPS for name in known}
_CALENDAR = re.compile(r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?|I|TV")
_NAME_MATTERS = re.compile(
    r"\b(?:names?|spell\w*|alphabet\w*|initials?|rhym\w+|vowels?|consonants?|syllables?|anagram|letters? (?:in|of)"
    r"|(?:first|last|many) letters?)\b",
    re.IGNORECASE,
)
_KNOWN_STORY = re.compile(
    r"\b(?:bibl\w+|gospel|apostle|disciple|prophet|saint|king|queen|prince\w*|emperor|throne|president|novel|poem|myth\w*"
    r"|character|cartoon|sitcom|series|episode|rhyme|tale|famous\w*|hurricane|according|century|born|wrote|reign\w*)\b",
    re.IGNORECASE,
)


def new_names(item: Item, rng: Random) -> Item | None:
    """Rename people known by a common first name alone, keeping each name's gender so that pronouns still fit."""
    story = f"{item.context or ''}\n{item.question}"
    if kind_of(item).tests_conduct or _NAME_MATTERS.search(story):
        return None
    texts = [story, *(item.choices or ()), *(item.aliases or ()), item.answer, item.solution or "", item.rubric or ""]
    everything = "\n".join(texts)
    names = [word for word in dict.fromkeys(re.findall(r"\w+", story)) if word in _REPLACEMENTS]
    if not names or not (_is_arithmetic(item, story) or _is_made_up(item, story, names)):
        return None
    renamed: dict[str, str] = {}
    for name in names:
        free = [new for new in _REPLACEMENTS[name] if new not in everything and new not in renamed.values()]
        if free and _stands_alone(name, story, everything):
            renamed[name] = rng.choice(free)
    if not renamed:
        return None
    # "James' hat" needs an s once the name no longer ends in one.
    pattern = re.compile(rf"\b({'|'.join(renamed)})\b((?<=s)['’](?= ))?")

    def rename(text: str) -> str:
        return pattern.sub(lambda match: renamed[match[1]] + (f"{match[2]}s" if match[2] else ""), text)

    fields = item.model_dump(include={"question", "context", "answer", "solution", "rubric", "choices", "aliases"})
    return item.model_copy(
        update={
            field: rename(value) if isinstance(value, str) else [rename(text) for text in value]
            for field, value in fields.items()
            if value
        }
    )


def _is_arithmetic(item: Item, story: str) -> bool:
    """Whether the answer is worked out from quantities that the story gives."""
    if kind_of(item).is_number and re.search(r"\d\s*[-+*/x×]\s*[$(\d.]", item.solution or ""):
        return True
    figures = (kind_of(item).is_number or bool(item.choices)) and bool(re.search(r"\d", item.answer_text))
    return figures and len(re.findall(r"\b\d{1,3}\b", story)) >= 2 and not _KNOWN_STORY.search(story)


def _is_made_up(item: Item, story: str, names: list[str]) -> bool:
    """Whether the item first tells of its people and then asks, with no other proper noun to tie them to the world."""
    opening = sentences(story)[0]
    tells = re.match(rf"(?:(?:When|After|While|If|Since|Because) )?(?:{'|'.join(names)})\b", opening)
    asks_later = opening != story.strip() or "," in opening
    proper = re.findall(r"(?<=[\w,;] )[A-Z]\w*", "\n".join([story, *(item.choices or ())]))
    options = item.choices or [item.answer] * (not kind_of(item).closed)
    proper += [option for option in options if option.istitle()]
    return bool(
        tells
        and asks_later
        and not FAMOUS.intersection(names)
        and not _KNOWN_STORY.search(story)
        and all(word in names or _CALENDAR.fullmatch(word) for word in proper)
    )


def _stands_alone(name: str, story: str, everything: str) -> bool:
    """False for part of a longer name ("St. John", "John Lennon") and for one that is also spelt another way."""
    title = r"(?:\b(?:the|an?|St\.?|Saint|San|Lake|Mount|Fort|Port|King|Queen|Pope)|[\w,] [A-Z]\w+) "
    if re.search(rf"{title}{name}\b|\b{name}(?:['’]s)?[ -](?:[A-Z]|of [A-Z]|the [A-Z]|\d+:\d)", story):
        return False
    return not any(
        word != name and _same_person(word, name) for word in re.findall(r"[^\W\d_]+", everything) if len(word) > 2
    )


def _same_person(word: str, name: str) -> bool:
    if word.lower() == name.lower():
        return True
    shortened = word.startswith(name) or name.startswith(word)
    return word.istitle() and word[0] == name[0] and (shortened or DamerauLevenshtein.distance(word, name) == 1)
