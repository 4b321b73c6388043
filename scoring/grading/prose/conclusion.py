"""Find the answer in prose that marks none."""

import re

from . import phrases
from .reader import VOID, Reader, Reading

# An answer stands at the start or near the end, so the middle of a long reply is not read.
_EDGE = 3000
_LONGEST = 600
_MOST = 40
_ENUMERATOR = re.compile(r"^ ?(?:\d{1,2}[.)]|[-•>]|#+) +(?=\S)", re.MULTILINE)
_NEW_CLAUSE = re.compile(r"(?:, (?:and|whereas|while|\w+ \w+ (?=\w))|\b(?:and (?:we|I|the|it)|so|then|but))\b ?\w")
_INTERJECTION = re.compile(r"^(?:no|sorry|oops)[,:—–] ?(?=\S+$)", re.IGNORECASE)
_PLAIN_NO = re.compile(r"no\W+(?:it|s?he|they|we|you|there) (?:\w+n't|cannot|\w+ not|never \w+)\W*$", re.IGNORECASE)
_UNSURE = re.compile(r"(?:I(?:'m| am) )?(?:not (?:so |at all )?(?:sure|certain)|unsure)(?: now| any ?more)?\W*", re.I)
_AFFIRMATION = re.compile(
    r"(?<!not )\b(?:(?:is|are|seems?|looks?) (?:\w+ly |also )?(?:correct|right|best|better"
    r"|the (?:one|only|best|correct|right))"
    r"|(?:it|that)(?:'s| is| must be| has to be| should be)(?= \(?(?-i:[A-Z])\b)|must be|(?<!is )only|fits"
    r"|I prefer|settled? on|(?<=\b[A-Z] )it is(?=\W*$))\b"
    r"|[✓✔✅]|[:(–—-] ?(?:correct|yes\W*$)",
    re.IGNORECASE,
)


def conclusion(reader: Reader, text: str, bold: str = "") -> Reading:
    """The answer that `text` arrives at. `bold` is the last thing that it stressed."""
    said = _statements(text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}")
    if not said:
        return None
    last = None if said[-1].endswith(("+", "×", " x", "/", "=", ",")) or _turns(said[-1]) else reader.bare(said[-1])
    if last is not None:
        return VOID if len(said) > 1 and _listed(reader, said[-2], last) else last
    first = None if len(said) == 1 and phrases.dangles(said[0]) else reader.opening(said[0])
    if first and len(said) > 1 and _listed(reader, said[1], first):
        first = None
    if first:
        settled = next(filter(None, (reader.concluded(s) for s in said[:0:-1] if _sums_up(s))), None)
        tail = text[text.find(said[0]) :][:_EDGE]
        return afterthought(reader, settled or first, "" if settled else tail)
    if first is not None or _breaks_off(reader, said):
        return VOID
    if _declines(reader, said):
        return VOID
    said = said[-_MOST:]
    # What follows the last second thought replaces what came before it, if it holds an answer or a retraction.
    unchanged = ("",)
    changed = afterthought(reader, unchanged, "\n".join(said)) if any(map(_turns, said)) else unchanged
    if changed != unchanged:
        return changed
    return _last_word(reader, said, bold) or reader.unsettled(text)


def afterthought(reader: Reader, reading: tuple[str, ...], tail: str) -> Reading:
    """What is left of an answer after `tail`, the text from it onwards, which may correct, retract or hedge it."""
    split = phrases.sentences if reader.verbatim(tail.partition("\n")[0]) else phrases.sentences_after
    later = split(tail[:_EDGE])[1:3]
    for sentence in later:
        if guess := phrases.SECOND_GUESS.match(sentence):
            offered = sentence[guess.end() :].strip(" ,").removeprefix("perhaps ").removeprefix("maybe ")
            other = reader.stated(offered) or reader.concluded(sentence)
            if other and not reader.agree(reading[0], other[0]) and not phrases.RECONSIDERING.match(sentence):
                return VOID
    tail = tail[-_EDGE:]
    retractions = [cue.end() for cue in phrases.RETRACTION.finditer(tail)]
    if later and not reader.is_rejection(reading[0]) and (cue := phrases.REJECTION.match(later[0])):
        retractions.append(tail.find(later[0]) + cue.end())
    turns = retractions + [cue.end() for cue in phrases.RECONSIDERING.finditer(tail)]
    if not turns:
        return reading
    rest = tail[max(turns) :].lstrip(" ,.:!—–")
    said = _statements(rest)[-_MOST:]
    # "Wait, no" takes a number back, and turns a yes into a no.
    if reader.is_rejection("no") and _PLAIN_NO.match(tail, max(turns) - 2):
        return ("no",)
    if not said:
        denied = reader.is_rejection("no") and re.search(r"(?i)\bno\W*$", tail)
        return ("no",) if denied else VOID if retractions else reading
    if not retractions and (phrases.CONFIRMATION.search(rest) or phrases.ASIDE.match(said[0])):
        ending = reader.concluded(said[-1]) if re.search(r"(?i)\b(?:so|should be)\b", said[-1]) else None
        return ending if ending and not phrases.CONFIRMATION.search(rest) else reading
    if _breaks_off(reader, said) or reader.gives_up(said[-1]) or _UNSURE.fullmatch(said[-1]):
        return VOID
    replacing = [s for s in said if retractions or phrases.REPLACEMENT.search(s) or _AFFIRMATION.search(s)]
    changed = reader.bare(_INTERJECTION.sub("", said[-1])) or _last_word(reader, replacing, "")
    if changed is None:
        changed = reader.opening(said[0])
    if changed is not None:
        return changed
    return VOID if retractions or any(reader.denies(sentence, reading[0]) for sentence in said) else reading


def _statements(text: str) -> list[str]:
    said = [s[-_LONGEST:] for s in phrases.sentences(_ENUMERATOR.sub("", text))]
    return [s for s in said if not s.rstrip("\"')").endswith("?") and not phrases.COURTESY.match(s)]


def _turns(sentence: str) -> bool:
    return bool(phrases.RETRACTION.search(sentence) or phrases.RECONSIDERING.search(sentence))


def _sums_up(sentence: str) -> bool:
    return bool(phrases.CONCLUSION.match(sentence))


def _listed(reader: Reader, neighbour: str, reading: tuple[str, ...]) -> bool:
    """Whether the neighbouring line offers another answer in the same way, as in a recited list of options."""
    other = reader.bare(neighbour)
    if reader.lettered and re.match(r"\(?[A-Z][.):] ", neighbour):
        other = reader.stated(neighbour)
    return bool(other and reading and not _turns(neighbour) and not reader.agree(reading[0], other[0]))


def _breaks_off(reader: Reader, said: list[str]) -> bool:
    ending = said[-1]
    if phrases.dangles(ending) or (phrases.UNFINISHED.match(ending) and "=" not in ending):
        return True
    if not ending[-1].isalpha() or _AFFIRMATION.search(ending):
        return False
    # Prose that ends without a full stop was cut short if a new line or clause began after its last possible answer.
    found = reader.mentions(ending)
    if not found:
        return len(said) > 1 and not reader.concluded(ending)
    return bool(_NEW_CLAUSE.search(ending, found[-1].end))


def _declines(reader: Reader, said: list[str]) -> bool:
    for sentence in said[:-_MOST:-1]:
        if reader.gives_up(sentence):
            # "I can't tell for sure, but it is probably 12" still answers.
            _, but, guess = sentence.rpartition(" but ")
            return not (but and not reader.gives_up(guess) and re.search(r"(?i)guess|probably|think|likely|say", guess))
        if complaint := phrases.COMPLAINT.search(sentence):
            onwards = phrases.CONCLUSION.search(sentence, complaint.end())
            return not (onwards and reader.concluded(sentence[onwards.start() :])) and "=" not in sentence
        if reader.concluded(sentence) and (_sums_up(sentence) or "=" in sentence or _AFFIRMATION.search(sentence)):
            return False
    return False


def _only_denies(reader: Reader, sentence: str) -> bool:
    found = reader.mentions(sentence)
    return bool(found) and not reader.asserted(sentence, found)


def _last_word(reader: Reader, said: list[str], bold: str) -> Reading:
    aside = next((at for at, sentence in enumerate(said) if at and phrases.ASIDE.match(sentence)), len(said))
    said = said[:aside] + [sentence for sentence in said[aside:] if _sums_up(sentence)]
    readings: list[tuple[str, ...]] = []
    definitions: list[tuple[str, ...]] = []
    for at, sentence in reversed(list(enumerate(said))):
        reading = reader.concluded(sentence)
        if reading is None or (at and reader.elaborates(sentence) and reader.concluded(said[at - 1])):
            continue
        # "It is 48. It is not 36" keeps its answer; after a sum, the denial may be all that was concluded.
        if at and not reading and "=" not in said[at - 1] and _only_denies(reader, sentence):
            continue
        stressed = reader.bare(bold) if bold and bold in sentence and reading else None
        if stressed and not re.search("=|,", sentence.partition(bold)[2]) and not reader.denies(sentence, stressed[0]):
            reading = stressed
        if reading and any(reader.denies(later, reading[0]) for later in said[at + 1 :]):
            return VOID
        rejected = any(map(phrases.REJECTION.match, said[at + 1 : at + 2]))
        if reading and rejected and not reader.is_rejection(reading[0]):
            return VOID
        added = phrases.SECOND_GUESS.match(sentence) or re.search(r"\balso (?:correct|right|possible)", sentence)
        if reading and at and added and reader.concluded(said[at - 1]):
            return VOID
        if reader.last_wins or (reading and (phrases.CONCLUSION.search(sentence) or _AFFIRMATION.search(sentence))):
            return reading
        readings.append(reading)
        if reader.defines(sentence):
            definitions.append(reading)
    readings = definitions or readings
    if not readings:
        return None
    return readings[0] if all(r and reader.agree(r[0], readings[0][0]) for r in readings) else VOID
