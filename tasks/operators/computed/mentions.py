"""The numbers that a story states or implies: what each may stand for in a solution, and whether it can change."""

import re
from dataclasses import dataclass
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


_SMALL = re.findall(
    r"\w+",
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen",
)
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_SPELT = _SMALL + [tens + (f"-{_SMALL[unit]}" if unit else "") for tens in _TENS for unit in range(10)]
_ORDINALS = re.findall(r"\w+", "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth")
_PARTS = {"half": 2, "halve": 2, "quarter": 4} | {word: n for n, word in enumerate(_ORDINALS, 1) if n > 2}
_SCALES = {"hundred": 100, "thousand": 1000, "k": 1000, "million": 10**6, "billion": 10**9}
_GLYPHS = {"½": "1/2", "⅓": "1/3", "⅔": "2/3", "¼": "1/4", "¾": "3/4", "⅕": "1/5", "⅛": "1/8"}

_WORD = rf"(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_SMALL[1:10])}))?|{'|'.join(_SMALL)}"
_FIGURES = r"\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d)|\d+(?:\.\d+)?|(?<![\w.])\.\d+"
_NUMBER = re.compile(
    rf"(?P<number>{_FIGURES}|\b(?:{_WORD})\b)"
    rf"(?: ?/ ?(?P<over>[1-9]\d*)|[- ](?P<part>{'|'.join(_PARTS)})s?\b| ?(?P<scale>{'|'.join(_SCALES)})\b"
    rf"|(?P<percent> ?%|[- ]per ?cent))?"
    rf"|\b(?P<alone>{'|'.join([*_PARTS, 'first', 'second', 'hundred', 'thousand', 'million'])})\b"
    rf"|(?P<glyph>[{''.join(_GLYPHS)}])",
    re.IGNORECASE,
)
_MONTH = r"(?:January|February|March|April|May|June|July|August|September|October|November|December)"
# What stands before a label, a date, part of a longer number or a count of things already listed.
_FIXED_AFTER = re.compile(
    r"(?:[\w/:^#=+*×−-]|\d[.,]|\d ?[x×-] ?|\d (?:to|by|or|and) \$?|[=+*×] "
    rf"|\b{_MONTH} |[a-z,] (?!I )[A-Z]\w+ "
    r"|(?i:\b(?:grade|level|floor|page|chapter|day|week|year|room|number|no\.|route|stage|round|step|the|these|those"
    r"|all|first|last|other|remaining|hundred|thousand|hundred and|thousand and|minus|negative)) )$"
)
# What follows a clock time, an ordinal, a range, a banknote, a count that nature fixes or the length of a list.
_FIXED_BEFORE = re.compile(
    r"[A-Za-z]|[:/^°'\"’”²³]|[.,]\d|\s?[-x×+*=]\s?\d| (?:to|or|by) \$?\d| \d| ?[½⅓⅔¼¾]| and (?:an?|one|\d/)[- \d]"
    rf"| ?(?i:[ap]\.?m\b|o['’]clock|degrees?)| (?:of )?{_MONTH}"
    r"|[- ](?:\w+ )?(?:legs?|legged|wheel\w*|tires|sides?|sided|teeth|fingers|toes|arms|eyes|wings|seasons|corners)\b"
    r"|(?:[- ](?:dollar|euro|pound|cent))? (?:bill|note|coin)\b|[- ](?:dollar|cent) (?:bills|coins)\b"
    r"|[- ](?:different |equal )?(?:kinds|types|options|ways|categories|flavors|colors|sizes)\b"
    r"| \w+(?: \w+)?\s?[:(—]"
)
_UNIT = (
    r"(?:second|minute|hour|day|week|month|year|inch|foot|yard|mile|\w*met(?:er|re)|ounce|pound|ton|\w*gram|kg|km"
    r"|\w*spoon|cup|pint|quart|gallon|\w*lit(?:er|re)|acre|dozen|dollar|euro|deck)"
)
# A clause that tells a fact of the world or defines a unit: "there are 4 weeks in April", "a mile is 1.6 km".
_STATES_A_FACT = re.compile(
    rf"\b(?i:there (?:are|is)) (?:\w+ )?\S+ (?:\w+ ){{1,2}}(?:in|to|per) (?:(?:an?|one|1|each|every|the) {_UNIT}\b"
    r"|[A-Z]\w+\b(?!['’.]))"
    rf"|\b(?i:an?|one|1|each|every) {_UNIT} (?:is (?:equal|equivalent|about|\d)|equals|has|=)|\b{_MONTH} has"
    r"|(?i:\bthe (?:earth|moon|sun|equator|world)\b|\bspeed of (?:light|sound)|\bhumans?\b)"
)


@dataclass(frozen=True)
class Mention:
    """One number in a story. `values` are all that it may mean: 25% may be written 25, 0.25, 0.75 or 4 in a sum."""

    start: int
    end: int
    text: str
    values: tuple[Fraction, ...]
    changeable: bool = False
    share: Fraction | None = None

    @property
    def value(self) -> Fraction:
        return self.values[0]

    @property
    def spelt(self) -> bool:
        return self.text[0].isalpha()

    def written(self, value: Fraction) -> str:
        """Another value in this one's style: words, capital, commas and decimal places."""
        if self.spelt:
            word = _SPELT[int(value)]
            return word.capitalize() if self.text[0].isupper() else word
        places = len(self.text.partition(".")[2])
        whole, part = divmod(int(value * 10**places), 10**places)
        head = f"{whole:,}" if "," in self.text else str(whole)
        return head + (f".{part:0{places}}" if places else "")


def find_mentions(story: str) -> list[Mention]:
    """Every number in figures or in English words, in order."""
    return [_mention(found, story) for found in _NUMBER.finditer(story)]


def _mention(found: re.Match[str], story: str) -> Mention:
    place = (found.start(), found.end(), found[0])
    if found["glyph"]:
        share = Fraction(_GLYPHS[found["glyph"]])
        return Mention(*place, _share_forms(share, share.numerator, share.denominator), share=share)
    if word := (found["alone"] or "").lower():
        if word in _PARTS:
            share = Fraction(1, _PARTS[word])
            return Mention(*place, _share_forms(share, _PARTS[word]), share=share)
        return Mention(*place, (Fraction(_SCALES.get(word) or _ORDINALS.index(word) + 1),))
    written = found["number"].lower().replace(" ", "-").replace(",", "")
    value = Fraction(_SPELT.index(written) if written in _SPELT else written)
    if found["percent"]:
        return Mention(*place, _share_forms(value / 100, value, 100 - value, 100 + value), share=value / 100)
    if found["over"] or found["part"]:
        over = int(found["over"] or _PARTS[found["part"].lower()])
        return Mention(*place, _share_forms(value / over, value, over), share=value / over)
    if found["scale"]:
        return Mention(*place, (value * _SCALES[found["scale"].lower()], value))
    before, after = story[max(0, found.start() - 30) : found.start()], story[found.end() : found.end() + 40]
    is_year = bool(re.fullmatch(r"1[5-9]\d\d|20\d\d", found[0]) and not re.search(r"\$ ?$", before))
    is_year = is_year and bool(
        re.search(r"(?i)\b(?:in|since|from|by|of|until|to|and|is) $", before) or after[:1] != " "
    )
    clause = re.split(r"[.,?!] ", story[: found.start()])[-1] + re.split(r"[.,?!] ", story[found.start() :])[0]
    fixed = (
        is_year
        or _STATES_A_FACT.search(clause)
        or value in (0, 1)
        or re.match(r"0\d", found[0])
        or _FIXED_AFTER.search(before)
    )
    banknotes = before.endswith("$") and after.startswith(" bills")
    return Mention(*place, (value,), changeable=not (fixed or banknotes or _FIXED_BEFORE.match(after)))


def _share_forms(share: Fraction, *written: Fraction | int) -> tuple[Fraction, ...]:
    forms = (share, *written, 1 - share, 1 + share, 1 / share if share else 0, share * 100)
    return tuple(dict.fromkeys(map(Fraction, forms)))
