"""A model's stated confidence, read and then taken out so that it is never graded as the answer."""

import re

_AMOUNT = (
    r"(?:about |around |roughly |approximately |[~≈] ?)?(\d{1,3}(?:[.,]\d{1,9})?|\.\d{1,9})(?!\d)"
    r"(?: ?%? ?(?:-|–|to) ?(\d{1,3}(?:\.\d{1,9})?))?(?: ?(%|per ?cent)| ?(?:/|out of) ?(\d{1,3})%?)?"
)
_LABEL = r"(?:confidence|certainty)(?:[ _](?:level|score|rating))?(?: in (?:my|this|the) answer)?"
_STATED = re.compile(
    rf"(?:\bmy {_LABEL} is:?|\bwith (?:a )?{_LABEL}(?: of)?|<confidence>|(?:^|(?<=[(,;] )|(?<=\()){_LABEL}(?: is| -)?"
    rf"|\b{_LABEL} ?(?P<scale>\([^()\n]{{1,20}}\))?[\"']? ?[:=])"
    rf"\s{{0,3}}[\"'⟦\[]?(?:(?:very )?(?:high|medium|low)[ ,(-]{{1,3}})?{_AMOUNT}(?:[\"'⟧\]]|</confidence>)?"
    rf"|(?:\bI(?:'m| am) |\bwith )?(?<![\d.]){_AMOUNT}"
    r" (?:confident|sure|certain|confidence(?! (?:interval|level|limit|band|bound)))\b(?: that\b)?",
    re.IGNORECASE | re.MULTILINE,
)
_UNMEASURED = re.compile(rf"\b{_LABEL} ?: ?[a-z ]{{0,20}}$", re.IGNORECASE | re.MULTILINE)


def take_confidence(text: str) -> tuple[str, float | None]:
    """`text` without its statements of confidence, and the last of them from 0 to 1."""
    if not _may_state(text):
        return text, None
    stated: list[float | None] = [None]

    def take(found: re.Match[str]) -> str:
        scale, *amounts = found.groups()
        labelled = amounts[0] is not None
        low, high, percent, out_of = amounts[:4] if labelled else amounts[4:]
        if not labelled and not percent:
            return found[0]
        value = (float(low.replace(",", ".")) + float((high or low).replace(",", "."))) / 2
        if not percent and not out_of and scale:
            out_of = (re.findall(r"\d+", scale) or ["100"])[-1]
        top = float(out_of) if out_of else 100 if percent or value > 1 else 1
        stated.append(value / top if top and value <= top else None)
        return ""

    # Line by line, since the patterns are slow; a label keeps the line that follows it.
    lines = re.split(r"(?<![:>])(\n)", text)
    kept = [_UNMEASURED.sub("", _STATED.sub(take, x)).replace("()", "") if _may_state(x) else x for x in lines]
    return "".join(kept).strip(), stated[-1]


def _may_state(text: str) -> bool:
    lowered = text.lower()
    return "confiden" in lowered or " sure" in lowered or "certain" in lowered
