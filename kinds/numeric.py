"""Items whose key is one number."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ..schemas.kinds import Grade, Kind
from ..schemas.registry import register
from ..scoring.grading import format_number, parse_number, values
from ..scoring.grading.marked import final_answer
from ..scoring.grading.prose import number_reader, read_prose
from .text import Text

if TYPE_CHECKING:
    from ..schemas.items import Item

# "7 dozen" is 84, except where the question asks how many dozen.
_SCALE_ASKED = re.compile(r"(?:[Hh]ow many|\bin(?= \w+s\b)) (dozen|thousand|million|billion)")
_WHOLE = re.compile(r"[1-9][0-9]{0,14}")
_PLAIN = re.compile(r"-?[0-9]{1,100}(?:\.[0-9]{1,100})?")
_LIST_WITH_FORMULA = re.compile(r"-?[\d./]+\$?[,;](?:\\?\s|\$)*-?\d*(?:\\(?:[dt]?frac|sqrt|pi|log|ln)|[√π])")
_BRACKETED_RESULT = re.compile(r"(?<=\bis )\((-?[\d.,/]+)\)(?=\.?\Z)")
# Common words of languages that write 12.500 for twelve and a half thousand, and that English lacks.
_DECIMAL_COMMA_WORDS = re.compile(
    r"\b(?:der|das|und|ein|eine|wie|viele?|ist|kostet|el|los|las|una|que|cu[aá]nt[oa]s?|cuál|uma|quant[oaie]s?|não|di"
    r"|che|het|een|hoeveel|les|une|combien|est|berapa|yang|dan|kaç|bir)\b"
)
_THREE_DIGITS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?![\d]|[.,]\d)")


@register
class Numeric(Kind):
    name = "numeric"
    answer_form, key_form = "the number", "the number alone"
    closed = is_number = True

    def match(self, item: Item, text: str) -> Grade:
        if scale := _SCALE_ASKED.search(item.question):
            text = re.sub(rf"(?<=\w) {scale[1]}s?\b", "", text)
        if len(set(_DECIMAL_COMMA_WORDS.findall(item.question.lower()))) > 1:
            text = _THREE_DIGITS.sub(lambda number: _with_decimal_point(number[0], item.answer), text)
        marked = final_answer(text) or ""
        if _WHOLE.fullmatch(marked) and _WHOLE.fullmatch(item.answer) and not (item.aliases or item.tolerance):
            return Grade(marked == item.answer, marked, tier="marked")
        if not (reader := number_reader(item)):
            return Text().match(item, text)
        if _PLAIN.fullmatch(marked) and (forms := reader.stated(marked)):
            answer, correct, _ = reader.verdict(forms)
            return Grade(correct, answer, tier="marked")
        if _LIST_WITH_FORMULA.match(marked):
            return Grade(False, status="no_answer", tier="marked")
        same = values.same_value(item.answer, marked, item.question, item.tolerance or 0)
        if same or (same is False and values.is_quantity(item.answer)):
            return Grade(same, reader.keys[0].split()[0] if same else marked, tier="library")
        return read_prose(reader, item, _BRACKETED_RESULT.sub(r"\1", text))

    def libraries(self, item: Item) -> set[str]:
        return values.libraries_for(item.answer, item.question) if parse_number(item.answer) is None else set()

    def parse_key(self, text: str, choices: list[str] | None = None) -> str:
        if (number := parse_number(text)) is None:
            raise ValueError(f"the key {text[:60]!r} is not a number")
        return format_number(number)

    def wrong_answer(self, item: Item, pick: int) -> str:
        if (key := parse_number(item.answer)) is None:
            return super().wrong_answer(item, pick)
        step = 1 + pick % 3 + int(abs(key) / 10 + 2 * (item.tolerance or 0))
        return format_number(key - step if pick & 4 and key > step else key + step)


def _with_decimal_point(number: str, key: str) -> str:
    """Models write both ways in these languages, so a number that is spelt as the key is left as it is."""
    if "." in number:
        return number if number == key else number.replace(".", "")
    return number if number.replace(",", "") == key else number.replace(",", ".")
