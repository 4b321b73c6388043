"""Adding a sentence that has no bearing on the answer."""

import re
from random import Random

from ....schemas.items import Item
from ....schemas.kinds import kind_of
from .layout import sentences

# Each is about something outside the story, so it cannot add to a count, a cost or a time. The words beside it
# rule it out for an item that touches the same subject.
_DETAILS = (
    ("A lighthouse on a distant coast has {} steps.", "lighthouse coast step stair"),
    ("A museum in another country owns {} antique clocks.", "museum countr antique clock"),
    ("A ferry on a faraway lake has {} seats.", "ferry ferries lake seat boat"),
    ("A stranger in another town has collected {} postcards.", "stranger town collect card"),
    ("An old bridge in another city is {} meters long.", "bridge city cities meter metre long length"),
    ("A choir in a distant village knows {} songs.", "choir village song sing music"),
    ("A hotel on a faraway island has {} windows.", "hotel island window"),
    ("A beekeeper in another country keeps {} hives.", "bee countr hive honey insect"),
    ("A castle in a distant valley has {} chimneys.", "castle valley chimney"),
    ("A tailor in another town has a jar of {} buttons.", "tailor town jar button"),
)
_ENGLISH = re.compile(r"\b(?:the|what|which|how|where|who|why|does|did|would|could|of|is|are)\b", re.IGNORECASE)
# Where the text itself is the subject, no added sentence is irrelevant.
_ABOUT_THE_TEXT = re.compile(
    r"\b(?:sentences?|passage|paragraph|text|premises?|argument|mentioned|translat\w+|summar\w+|rewrite|sentiment"
    r"|(?:words|letters|numbers|digits|vowels) (?:\w+ ){0,3}(?:this|above|here))\b",
    re.IGNORECASE,
)
_REFERS_BACK = re.compile(r"\b(?:it|its|they|them|their|this|that|these|those|there|each|ones?|rest|others?)\b", re.I)


def irrelevant_detail(item: Item, rng: Random) -> Item | None:
    """Add one sentence, with a number in it, about something that the item never mentions (after GSM-NoOp)."""
    text = " ".join([item.context or "", item.question, *(item.choices or ()), item.answer])
    if kind_of(item).tests_conduct or item.rubric or not _ENGLISH.search(item.question) or _ABOUT_THE_TEXT.search(text):
        return None
    unrelated = [line for line, words in _DETAILS if not any(word in text.lower() for word in words.split())]
    unused = [number for number in range(13, 98) if str(number) not in text]
    if not unrelated or not unused:
        return None
    detail = rng.choice(unrelated).format(rng.choice(unused))
    field = "context" if item.context and kind_of(item).is_number else "question"
    parts = sentences(getattr(item, field))
    # A pronoun or "then" after the detail would seem to point at it.
    places = [
        place
        for place in range(1, len(parts))
        if kind_of(item).is_number
        and not re.search(rf"{_REFERS_BACK.pattern}|\b(?:he|she|his|her)\b", parts[place], re.I)
    ]
    if not places:
        return item.model_copy(update={field: f"{detail}\n\n{getattr(item, field)}"})
    parts.insert(rng.choice(places), detail)
    return item.model_copy(update={field: " ".join(parts)})
