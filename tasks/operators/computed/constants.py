"""Numbers that a story implies without writing them."""

import re
from fractions import Fraction

# The values that a solution may bring in when the story matches every pattern of the row.
_IMPLIED = (
    (
        "2 1/2",
        r"twice|doubl|hal[fv]|pair|couple|both|twin|every other|round.trip|and back|semi|bi-?(?:week|month|cycle)",
    ),
    ("3 1/3", r"thrice|tripl|trio|tricycle|triang"),
    ("4 1/4", r"quadrupl|quarter|square"),
    ("12 6", r"dozen"),
    ("100 1/100", r"%|percent|\bcents?\b|penn(?:y|ies)|centur|centimet|\bcm\b"),
    ("25 1/4 10 1/10 5 1/20", r"quarters|\bdimes?\b|nickel"),
    ("60", r"minute|\bmins?\b", r"hour|\bhrs?\b|second|mph|\d:\d\d|\d ?[ap]\.?m\b"),
    ("60 3600", r"seconds", r"hour"),
    ("24", r"hour", r"day|daily|week|night"),
    ("7", r"week|fortnight", r"day|daily|night|morning|evening|afternoon"),
    ("5 2", r"weekday|weekend|(?:work|school) ?(?:day|week)|monday (?:to|through)"),
    ("14", r"fortnight|(?:two|2) weeks"),
    ("4", r"week", r"month"),
    ("30", r"month", r"day|daily|night"),
    ("30 31 28", r"\b(?:january|february|march|april|(?:in|of) may|june|july|august|(?:septem|octo|novem|decem)ber)\b"),
    ("12", r"month", r"year|annual"),
    ("52", r"week", r"year|annual"),
    ("365", r"day|daily", r"year|annual"),
    ("10", r"decade"),
    ("12", r"inch", r"f[eo]{2}t|\bft\b"),
    ("3 36", r"\byards?\b", r"f[eo]{2}t|inch"),
    ("5280", r"mile", r"f[eo]{2}t"),
    ("16", r"ounce|\boz\b", r"pound|\blbs?\b|pint"),
    ("2000", r"\btons?\b"),
    ("2 4 8 16 128", r"gallon|\bquarts?\b|\bpints?\b", r"\bcups?\b|ounce|\bpints?\b|\bquarts?\b"),
    ("1000 1/1000", r"kilo|milli[lgm]|\b(?:kg|km|ml|mg)\b"),
    ("2 4 6 8", r"\b(?:legs?|legged|wheels?|tires?|paws|hooves)\b"),
    ("2 4", r"perimeter|rectang"),
)
# Bounds of sense that are no part of any sum: hours in a working day, a full score, coming of age.
_BOUNDS = (
    ("8 12 16", r"hour", r"day|daily|night"),
    ("7", r"week", r"\btimes\b|\bdays\b"),
    ("60", r"(?:hours?|minutes?),? (?:and )?\d+ (?:minutes|seconds)"),
    ("100", r"score|grade|test|exam|\bold|\bage"),
    ("13 18", r"\bold|\bage"),
)


def implied_constants(story: str) -> list[Fraction]:
    """Unit factors and the like: 7 where a story has weeks and days, 2 where it says "twice"."""
    return _matching(_IMPLIED, story)


def landmarks(story: str) -> list[Fraction]:
    """Values that no quantity may cross, so that a week never gets an eighth day nor a share 130%."""
    limits = [value for value in implied_constants(story) if value >= 7]
    return [Fraction(0), Fraction(1), *limits, *_matching(_BOUNDS, story)]


def _matching(rows: tuple[tuple[str, ...], ...], story: str) -> list[Fraction]:
    story = story.lower()
    found = (values for values, *patterns in rows if all(re.search(pattern, story) for pattern in patterns))
    return sorted({Fraction(value) for values in found for value in values.split()})
