"""The first tier: the answer that a reply marks, just as it is written."""

import json
import re

from .values import NO_LITERAL, parse_literal

_TAIL = 6000
_CONFIDENCE = re.compile(r"\n[\s*_]*confidence\b[^\n]{0,40}\Z", re.IGNORECASE)
_LABEL = re.compile(r"^[ \t#>*_]*(?:final )?answer(?:\*\*|__)?[ \t]*[:：](?:\*\*(?=\s)|__(?=\s))?", re.I | re.M)
_PHRASE = re.compile(r"\b(?:answer|output|result) is:?(?=\s)|\banswer:", re.IGNORECASE)
_TAGGED = re.compile(r"(?:<answer>|\[answer\])((?:(?!<answer>|\[answer\]).)*?)(?:</answer>|\[/answer\])", re.I | re.S)
_FIELD = re.compile(r'"(?:final_?)?answer"\s*:\s*("(?:[^"\\\n]|\\.)*"|-?[\d.]+)\s*\}\s*(?:```)?\Z', re.IGNORECASE)
_FENCED = re.compile(r"^[ \t]*```[ \t]*([\w+#-]*)[^\n`]*\n(.*?)(?:```[ \t]*$|\Z)", re.DOTALL | re.MULTILINE)
# A base model goes on to invent further questions, and to answer them.
_GOES_ON = re.compile(r"\n[ #]*(?:Q|Question|Problem|Exercise|Human|User) ?\d*[:.]|\n\[Question\]|<\|im_start\|>")
_DOUBT = re.compile(r"\b(?:not|or|if|wrong)\b|n't|\\neq?\b|≠|\\boxed", re.IGNORECASE)
_SECOND_THOUGHT = re.compile(
    r"\b(?:wait|actually|sorry|oops|mistake|wrong|incorrect|correction|instead|should be|alternatively|maybe)\b"
    r"|^\W*or\b",
    re.IGNORECASE,
)
_FINISHED = re.compile(r"(?:[^.\s][.!。]|```)[*_)]*\Z")
_WRAPPERS = (("**", "**"), ("`", "`"), ("$$", "$$"), ("$", "$"), ("\\(", "\\)"), ("\\[", "\\]"))
_WRAPPERS += (("\\boxed{", "}"), ("\\text{", "}"), ("\\texttt{", "}"))
_OPENINGS = tuple(opening for opening, _ in _WRAPPERS)


def final_answer(text: str) -> str | None:
    """The answer with which a reply ends: after `Answer:`, or in a box, an `<answer>` tag or a JSON field.

    None if there is none, or if anything follows it that could take it back.
    """
    if _GOES_ON.search(text):
        return None
    text = _CONFIDENCE.sub("", text[-_TAIL:].rstrip()).rstrip()
    if field := _FIELD.search(text):
        return unwrapped(_json_text(field[1])) or None
    if (tags := list(_TAGGED.finditer(text))) and tags[-1].end() == len(text):
        return unwrapped(tags[-1][1]) or None
    if labels := list(_LABEL.finditer(text)):
        label = labels[-1]
        # In "**Answer: 5**" the stars close after the value.
        value = text[label.end() :].strip().removesuffix("**" if label[0].count("**") == 1 else "")
        if "\n" not in (value := unwrapped(value)) and "\\boxed" not in value:
            return value or None
    start, end, content = _last_box(text)
    line = text[:start].rstrip("$\\[( \n").rpartition("\n")[2]
    alone = not text[end:].strip("$\\]). \n*") and not _DOUBT.search(line[-80:])
    return unwrapped(content) if content and alone else None


def likely_answers(text: str) -> tuple[list[str], bool]:
    """For a key that must be written exactly: the last marked answer, wherever it is, and whether it stands.

    It stands unless what follows has second thoughts or breaks off. With no mark, it is the reply or its last code.
    """
    if (final := final_answer(text)) is not None:
        return [final], True
    if (goes_on := _GOES_ON.search(text)) and goes_on.start():
        text = text[: goes_on.start()]
    text = _CONFIDENCE.sub("", text[-_TAIL:].rstrip()).rstrip()
    start, end, content = _last_box(text)
    marks = [(start, [content], text[end:].lstrip("$\\]). "))] if content else []
    marks += [(tag.start(), [tag[1]], text[tag.end() :]) for tag in _TAGGED.finditer(text)]
    for label in (*_LABEL.finditer(text), *_PHRASE.finditer(text)):
        rest = text[label.end() :].strip()
        if parse_literal(rest) is not NO_LITERAL:
            marks.append((label.start(), [rest], ""))
        elif block := _FENCED.match(rest):
            marks.append((label.start(), [block[2]], rest[block.end() :]))
        else:
            line, _, after = rest.partition("\n")
            marks.append((label.start(), [line], after))
    if not marks:
        return [unwrapped(text), *(code.strip() for _, code in code_blocks(text)[-1:] if text.endswith("```"))], True
    _, answers, after = max(marks, key=lambda mark: mark[0])
    stands = not after.strip() or (bool(_FINISHED.search(after)) and not _SECOND_THOUGHT.search(after))
    return list(map(unwrapped, answers)), stands


def code_blocks(text: str) -> list[tuple[str, str]]:
    """The language and the code of each fenced block."""
    return [(block[1].lower(), block[2]) for block in _FENCED.finditer(text)]


def unwrapped(value: str) -> str:
    """Without the Markdown or LaTeX that encloses all of it."""
    value = value.strip()
    if not value.startswith(_OPENINGS):
        return value
    if value.startswith("```") and value.endswith("```") and len(blocks := code_blocks(value)) == 1:
        return blocks[0][1].strip()
    for opening, closing in _WRAPPERS * 2:
        bare = value.removesuffix(".")
        inner = bare[len(opening) : -len(closing)]
        if bare.startswith(opening) and bare.endswith(closing) and inner.strip():
            whole = _closing_brace(bare, len(opening)) == len(bare) - 1 if closing == "}" else closing not in inner
            value = inner.strip() if whole else value
    return value


def _last_box(text: str) -> tuple[int, int, str]:
    start = text.rfind("\\boxed{")
    inner = start + len("\\boxed{")
    end = _closing_brace(text, inner) if start >= 0 else None
    return (start, end + 1, text[inner:end].strip()) if end else (0, 0, "")


def _closing_brace(text: str, start: int) -> int | None:
    depth = 1
    for brace in re.finditer(r"\\.|[{}]", text[start:]):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return start + brace.start()
    return None


def _json_text(value: str) -> str:
    """Models write LaTeX into JSON with single backslashes, so that `\\frac` would start with a form feed."""
    value = re.sub(r'\\(\\|"|u[0-9a-fA-F]{4}|n(?![a-z]))|\\', lambda found: found[0] if found[1] else r"\\", value)
    return json.loads(value, strict=False) if value.startswith('"') else value
