"""Find the last answer that a reply commits to."""

import re
from collections import deque

from ..cleaning import BOX_CLOSE, BOX_OPEN
from . import phrases
from .conclusion import afterthought, conclusion
from .reader import VOID, Reader, Reading

_SPAN = 600
_MOST = 50
_FOREIGN = r"respuesta|réponse|antwort|resposta|risposta|ответ|उत्तर|الإجابة|الجواب"
_MARKER = re.compile(
    rf"(?!(?<=[a-z])[a-z ])(?:(?P<box>{BOX_OPEN})|(?P<tag><(?:final_?)?(?:answer|result)>)"
    r"|(?P<field>[\"'](?:final_?)?(?:answer|choice|result)[\"'] ?:)"
    r"|(?P<short>^ ?(?-i:A): |^#### ?(?=[-$\d.]+[\d,./]*$|(?:yes|no|\w)$)|(?<=\S )#### )"
    rf"|(?P<label>\b(?:answer|ans|{_FOREIGN})(?: finale?| correcta| \([^()\n]{{1,30}}\))? ?(?::|=|[–—→]|- |->|=>)"
    r"|^[# ]*(?:final )?answer ?$|\b(?:final|correct|best) (?:option|choice|result|verdict) ?:"
    r"|^[# ]*(?:verdict|conclusion|option|choice):|(?:答案|答え|정답|答)(?: ?:|[是为為は은] ?:?|选))"
    r"|(?P<prose>\b(?:answer(?: to (?:the|this|your) (?:\w+ )?(?:question|problem|puzzle|riddle))?(?: here)?"
    r"|(?:correct|right|best|final|my) (?:option|choice|result|response|guess|pick|letter))"
    r"(?:,? (?:therefore|then|thus),?)?(?:'s| is| was| (?:should|must|would|will|has to) be| remains| becomes)(?![\w'])"
    rf"|\bfinal answer\b(?! is| ?:)|\bchange my answer to\b|\b(?:{_FOREIGN}) (?:correcta |finale? )?(?:es|est|ist"
    rf"|lautet|é|è)\b"
    r"|\bI(?:'d|'ll| would| will)? (?:pick|choose|select|go with|prefer|answer)\b|\bI'm going with\b|故选)"
    r"|(?P<after>\b(?:is|as) (?:the|my|our) (?:(?:correct|right|best|final) )?answer\b(?! to the (?:first|second))))",
    re.IGNORECASE | re.MULTILINE,
)
_DISOWNED = re.compile(
    r"(?:\b(?:if|whether|suppose|supposing|assum\w+|unless|otherwise|had"
    r"|(?:might|may|could|would|people|many|some|often)"
    r" (?:\w+ )?(?:think|say|guess|believe|expect|conclude)|(?:don't|not) (?:think|believe|mean|say)|thought|said|says"
    r"|claim\w*|tempt\w+)\b"
    r"[^.!?\n,;]{0,40}|\b(?:wrong|incorrect|common|naive|obvious|intuitive|previous|earlier|initial|first|example"
    r"|sample"
    r"|possible|alternative|another|their|his|her|intermediate|not|'s) )$",
    re.IGNORECASE,
)
_RECITED = re.compile(
    r"\b(?:(?:wrong|incorrect|example|sample|previous|initial) "
    r"|(?:example|e\.g\.|format\w*|like|such as|end with|says?|asks?|asked)\b[^\n.]{0,40}[\"'])$",
    re.IGNORECASE,
)
_QUOTED_MARKER = re.compile(r"""(["'])(?:final )?answer:[^"'\n]{0,60}\1""", re.IGNORECASE)
_OTHER_CASE = re.compile(
    r"(?:\bif|\bwithout|\bignoring|\bnote:) (?:(?!\b(?:so|therefore|thus)\b)[^.!?\n;])*$", re.IGNORECASE
)
_CONDITIONAL = re.compile(r"\b(?:if|had|without|otherwise|were)\b[^.!?\n]*$", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"\W*(?:[<\[{(](?:your |the |a |final )*(?:number|answer|letter|value|option|text|integer|result)[\w ]*[>\]})]"
    r"|\$?(?-i:LETTER|ANSWER|NUMBER)\b)|[ _X]*[\"'][ .,]|\s*⟧",
    re.IGNORECASE,
)
_REMARK = re.compile(
    r" ?(?:\w+ly |also |indeed |thus )?(?:correct|right|consistent|reasonable|based|unique|verified|confirmed|rounded"
    r"|given|supported|unchanged|derived|found|obtained|expressed|in (?:line|the))\b",
    re.IGNORECASE,
)
_NEXT_BOX = re.compile(rf"{BOX_CLOSE}[^\n{BOX_OPEN}.]{{0,12}}?(or|and|,) (?:\w+ ){{0,2}}(?:= )?\$?$")
_AFTER_BOX = re.compile(r"\$? ?(?:(?:thousand|million|billion|trillion)\b|,? ?\(?or\b[^\n]*)")
_NEXT_QUESTION = re.compile(
    r"\n[ #]*(?:(?P<sure>Q ?\d{0,3}|Human|User)|Question ?\d{0,3}|Problem ?\d{0,3}|Exercise ?\d{0,3})(?::|(?<=\d)\.)"
    r"|(?<=[.\d]) ?(?:Q|Question):|\n\[Question\]|<\|im_start\|>"
)
_CONCESSION = re.compile(
    r",? (?:but|though|although) (?:it|that|the answer) (?:could|might|may) (?:\w+ )?be ([^\n]+)$", re.IGNORECASE
)
_BOXES = str.maketrans("", "", BOX_OPEN + BOX_CLOSE)


def own_turn(reader: Reader, text: str) -> str:
    """`text` without the further questions that a base model invents once it has answered."""
    # Only the first counts: a reply that asks before it answers is reciting examples, and its own answer comes last.
    question = _NEXT_QUESTION.search(text)
    before = text[: question.start()].strip() if question else ""
    if not question or not before or before.endswith(":") or re.search(r"(?i)^Q\w*:|\bexample\b", before):
        return text
    ending = phrases.sentences(before[-_SPAN:])[-1]
    closes = question["sure"] or phrases.CONCLUSION.search(ending) or reader.bare(ending)
    return before if _marked(reader, before) is not None or (closes and conclusion(reader, before)) else text


def committed(reader: Reader, text: str, bold: str = "") -> Reading:
    """The last marked answer that stands or, if none is marked, the answer that the prose arrives at."""
    quoted = None if text.endswith((":", "?")) and " " not in text else reader.verbatim(text)
    if not quoted and " be " in text and _concedes(reader, text):
        return VOID
    reading = quoted or _marked(reader, text)
    return conclusion(reader, _QUOTED_MARKER.sub("", text).translate(_BOXES), bold) if reading is None else reading


def _concedes(reader: Reader, text: str) -> bool:
    """Whether the reply ends by allowing another answer: "48, but it could be 36"."""
    ending = text[-_SPAN:].translate(_BOXES)
    if not (concession := _CONCESSION.search(ending)) or not (other := reader.bare(concession[1])):
        return False
    before = reader.mentions(ending[: concession.start()].rpartition("\n")[2])
    return bool(before) and not reader.agree(before[-1].value, other[0])


def _marked(reader: Reader, text: str) -> Reading:
    # Most replies end as they were asked to, and then the rest need not be searched.
    label, _, value = text.rpartition("\n")[2].partition(": ")
    if label == "Answer" and value.isalnum() and len(value) < 30 and (reading := reader.stated(value)):
        return reading
    denials: list[str] = []
    markers = deque(_MARKER.finditer(text), _MOST)
    # In a JSON reply, the other fields are working.
    fields = [marker for marker in markers if marker["field"]] if text.endswith("}") else []
    for marker in reversed(fields or markers):
        before = text[max(0, marker.start() - 120) : marker.start()]
        rest = text[marker.end() : marker.end() + _SPAN]
        if (
            _is_hypothetical(marker, before)
            or _PLACEHOLDER.match(rest)
            or (marker["short"] and _is_option(reader, marker))
        ):
            continue
        reading = _read(reader, marker, before, rest)
        if reading is None:
            denials += phrases.sentences(rest)[:1]
        elif not reading or any(reader.denies(denial, reading[0]) for denial in denials):
            return VOID
        else:
            return afterthought(reader, reading, text[marker.end() :].translate(_BOXES).lstrip(" :\n"))
    return None


def _is_option(reader: Reader, marker: re.Match[str]) -> bool:
    if "A" not in marker[0]:
        return False
    rest = marker.string[marker.end() : marker.end() + _SPAN]
    return "\nB: " in rest or (reader.lettered and not re.match(r"\(?[A-Z]\)?(?:[.)]|$)", rest))


def _is_hypothetical(marker: re.Match[str], before: str) -> bool:
    if marker["box"]:
        return bool(phrases.NEGATION_BEFORE.search(before[-40:]))
    if marker["label"]:
        return bool(_RECITED.search(before))
    if marker["prose"] and "would" in marker[0] and _CONDITIONAL.search(before):
        return True
    return bool(marker["prose"] and (_DISOWNED.search(before) or _OTHER_CASE.search(before)))


def _read(reader: Reader, marker: re.Match[str], before: str, rest: str) -> Reading:
    if marker["box"]:
        return _in_box(reader, before, rest)
    if marker["after"]:
        subject = re.split(r"[.!?;\n] |\n|, |\b(?:so|but|thus|think|that)\b", before.translate(_BOXES))[-1].strip()
        if rest.startswith("?") or _DISOWNED.search(before):
            return None
        return reader.stated(subject) or reader.concluded(subject) if subject else None
    rest = rest.translate(_BOXES)
    if marker["tag"]:
        rest = rest.partition("</")[0]
    elif marker["field"]:
        value = re.match(r"""\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|(\[[^\]]*\]|[^,}\n]*))""", rest)
        rest = (value[1] or value[2] or value[3] or "") if value else ""
        if rest.strip() == "null":
            return VOID
    said = phrases.sentences_after(rest)
    if not said:
        return VOID
    if (quoted := reader.verbatim(rest.strip(" :\n").partition("\n")[0])) is not None:
        return quoted
    sentence = said[0]
    if marker["prose"]:
        return _in_prose(reader, marker, before, sentence)
    reading = reader.stated(sentence)
    if reading and sentence.endswith("?") and said[1:2] and said[1].endswith("?"):
        return VOID
    # "Answer:" at the very top may head the whole working.
    heads_working = not before.strip() and len(said) > 1 and not reader.opening(sentence)
    if heads_working and (reading is None or "=" in sentence) and not reader.gives_up(sentence):
        return conclusion(reader, marker.string[marker.end() :].translate(_BOXES)) or reading or VOID
    if reading is not None:
        return reading
    return VOID if reader.gives_up(sentence) else conclusion(reader, rest.strip().partition("\n\n")[0]) or VOID


def _in_prose(reader: Reader, marker: re.Match[str], before: str, sentence: str) -> Reading:
    if _REMARK.match(sentence) and not reader.lettered and not reader.mentions(sentence[:12]):
        return None
    reading = reader.stated(sentence)
    if reading is None and (
        reader.gives_up(sentence) or re.match(r"(?i)either|(?:somewhere )?between|one of", sentence)
    ):
        return VOID
    # "The answer is 5 if the ends count; otherwise the answer is 4" commits to neither.
    if reading and (re.search(r"(?i)\bor (?:\w+ )?the $", before) or sentence.endswith("?")):
        return VOID
    return reading


def _in_box(reader: Reader, before: str, rest: str) -> Reading:
    content, closed, after = rest.partition(BOX_CLOSE)
    if not closed:
        return VOID
    if neighbour := _NEXT_BOX.search(before):
        earlier = before[: neighbour.start()].rpartition(BOX_OPEN)[2]
        if earlier != content:
            content = f"{earlier}{' or' if neighbour[1] == 'or' else ','} {content}"
    if more := _AFTER_BOX.match(after):
        content += more[0].translate(_BOXES)
    content = content.strip()
    return reader.stated(content) or reader.concluded(content) or VOID
