"""Symbolic equality, decided by the package `maths` in a child process.

SymPy can compute for ever on a short formula. Math-Verify's own time limit is a signal, which works on the main thread
only and cannot interrupt one long multiplication, so the limit here ends the child instead.
"""

import atexit
import importlib.util
import json
import os
import re
import subprocess
import sys
import threading
from functools import cache, lru_cache
from pathlib import Path

# By its path, since an export's copy of this package is not installed. The working folder must not shadow a library.
_START = "import sys; sys.path[0] = sys.argv[1]; import maths.__main__"
_MAX_LENGTH = 400
_END_OF_QUESTION = 1500
_REMEDY = "Grading a formula needs Math-Verify, which did not load. Run: pip install math-verify"
_FUNCTIONS = r"sqrt|sin|cos|tan|log|ln|exp|pi"
_WORD = re.compile(rf"(?<![\\A-Za-z{{])(?!(?:{_FUNCTIONS})(?![a-z]))[A-Za-z]{{4,}}|[^\W\dA-Za-z_α-ω]")
_MATHS = re.compile(
    r"\\[a-zA-Z{]|[\^√π∞]|sqrt|[\w)] ?[+*=<>≤≥] ?[\w(-]|\b\d*[a-z] ?[/-] ?\d|\d ?[/-] ?\d*[a-z]\b|\b[A-Za-z] - [a-z]\b"
    r"|^-?\d+(?:[a-z]|pi)$|^[(\[]-?[\d./]+, ?-?\d|\d\(|\)\("
)
# Towers of powers, long exponents and large or repeated factorials.
_ENORMOUS = re.compile(r"\^[{(]*\d+[})]*\^[{(]*\d|\^[{(]*-?\d{5}|\d{4}[})]*!|![})]*!")
_LATEX = re.compile(
    r"\$.+\$(?:,? (?:where|for) .*)?|.*\\(?:[dt]?frac|sqrt|pi|infty|begin|le|ge|leq|geq|in|cup|circ|pm|text|times|cdot"
    r"|mathrm|left|leqslant|geqslant|angle|langle|log|ln|lg|sin|cos|tan|binom|operatorname|approx)(?![a-z]).*"
)
_AMOUNT = r"(?:[-±]|\\\$ ?)?[\d./]+(?:°| ?\\%)?"
_NUMBERS = re.compile(rf"\{{?{_AMOUNT}(?:(?:[,;] ?|,? (?:or|and) |或){_AMOUNT})+\}}?|(?=.*[±°\\]){_AMOUNT}")
_RATIO = re.compile(r"\b(?:ratios?|proportion|odds)\b|[A-Za-z]\}? ?: ?[A-Z]{2}\b")
_CODE = re.compile(r"[=!]=|&&|\|\||\+\+|[-+*/]=|<<|>>|->|=>|(?<![\\\w])[A-Za-z_]\w*\[|[\"`]")
_ASKS_FOR_ALL = re.compile(
    r"\b(?:all|every|roots|zeroe?s|solutions?|solve|values|possible|factors|divisors|eigenvalues|intercepts)\b", re.I
)
_ASKS_FOR_ORDER = re.compile(
    r"(?<!in any )(?<!in either )\border(?:ed)?\b(?! (?:pair|triple|to\b|for\b))|\b(?:sort\w*|arrange\w*|rank\w*"
    r"|respectively|ascending|descending|increasing|decreasing|sequence of (?:moves|steps)|(?:est|least) to \w+st)\b",
    re.IGNORECASE,
)
_lock = threading.Lock()
_children: dict[int, "subprocess.Popen[str]"] = {}


def is_maths(text: str) -> bool:
    """Whether `text` is a formula and not words."""
    return len(text) <= _MAX_LENGTH and bool(_MATHS.search(text)) and not _WORD.search(text)


@cache
def available() -> bool:
    """Benchwright installs Math-Verify, but the harness that runs an export's copy of the grader may lack it."""
    return bool(importlib.util.find_spec("math_verify"))


def is_formula(key: str, question: str = "") -> bool:
    """Whether a key is to be compared as mathematics. 10:30 is a time unless the question asks for a ratio."""
    if len(key) > _MAX_LENGTH or _CODE.search(key):
        return False
    ratio = re.fullmatch(r"[\d./() ]+(?::[\d./() ]+)+", key) and _RATIO.search(question)
    return bool(is_maths(key) or ratio or _NUMBERS.fullmatch(key) or _LATEX.fullmatch(key.strip()))


def is_exact_value(answer: str) -> bool:
    """Whether an answer gives a number as a fraction, a root or a ratio."""
    return bool(re.search(r"\\[dt]?frac|\\sqrt|\\pi|\d ?[/:] ?\d", answer))


def equal(key: str, answer: str, tolerance: float = 0) -> bool:
    return compare(key, answer, tolerance) is True


def compare(key: str, answer: str, tolerance: float = 0, question: str = "") -> bool | None:
    """Whether two formulas have the same value. None if one is too large to compare, or is not mathematics."""
    if key.replace(" ", "") == answer.replace(" ", ""):
        return True
    if len(answer) > _MAX_LENGTH or _ENORMOUS.search(answer.replace("**", "^")):
        return None
    if re.search(r"\d ?: ?\d", answer) and not _RATIO.search(question):
        return None
    any_order = bool(_ASKS_FOR_ALL.search(question) and not _ASKS_FOR_ORDER.search(question))
    return _ask(key, answer, tolerance, any_order, question[-_END_OF_QUESTION:])


@lru_cache(maxsize=4096)
def _ask(*question: object) -> bool | None:
    with _lock:
        child = _child()
        assert child.stdin and child.stdout
        try:
            print(json.dumps(question), file=child.stdin, flush=True)
            verdict = child.stdout.readline()
        except BaseException:
            _stop()  # Its late verdict would be taken for the next question's.
            raise
        if not verdict:
            _stop()
    return json.loads(verdict or "null")


def _child() -> "subprocess.Popen[str]":
    if not available():
        raise ImportError(_REMEDY)
    # By process id, so that a fork does not share its parent's pipes.
    if os.getpid() not in _children:
        child = _children[os.getpid()] = subprocess.Popen(
            [sys.executable, "-c", _START, Path(__file__).parent],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,  # Ctrl-C must not end it, or a right answer would be graded wrong.
        )
        if not (child.stdout and child.stdout.readline()):
            _stop()
            raise ImportError(_REMEDY)
    return _children[os.getpid()]


@atexit.register
def _stop() -> None:
    if child := _children.pop(os.getpid(), None):
        child.kill()
        child.communicate()
