"""Symbolic equality, decided by Math-Verify in a child process.

SymPy can compute for ever on a short formula. Math-Verify's own time limit is a signal, which works on the main thread
only and cannot interrupt one long multiplication, so the limit here ends the child instead.
"""

import atexit
import faulthandler
import importlib.util
import json
import os
import re
import subprocess
import sys
import threading
from functools import cache, lru_cache

_MAX_LENGTH = 400
_SECONDS = 10
_REMEDY = "Grading a formula needs Math-Verify, which did not load. Run: pip install math-verify"
_FUNCTIONS = r"sqrt|sin|cos|tan|log|ln|exp|pi"
_WORD = re.compile(rf"(?<![\\A-Za-z{{])(?!(?:{_FUNCTIONS})(?![a-z]))[A-Za-z]{{4,}}|[^\W\dA-Za-z_α-ω]")
_MATHS = re.compile(
    r"\\[a-zA-Z{]|[\^√π∞]|sqrt|[\w)] ?[+*=<>≤≥] ?[\w(-]|\b\d*[a-z] ?[/-] ?\d|\d ?[/-] ?\d*[a-z]\b|\b[a-z] - [a-z]\b"
    r"|^-?\d+(?:[a-z]|pi)$|^[(\[]-?[\d./]+, ?-?\d|\d\(|\)\("
)
# Towers of powers, long exponents and large or repeated factorials.
_ENORMOUS = re.compile(r"\^[{(]*\d+[})]*\^[{(]*\d|\^[{(]*-?\d{5}|\d{4}[})]*!|![})]*!")
_SPELLINGS = [
    (r"\*\*", "^"),
    (r"×", r"\\cdot "),
    (r"π", r"\\pi "),
    (r"∞", r"\\infty "),
    (r"≤|<=", r"\\le "),
    (r"≥|>=", r"\\ge "),
    (r"(?:√|(?<!\\)sqrt) ?(?:\(([^()]*)\)|(\d+|[a-z]))", r"\\sqrt{\1\2}"),
    (rf"(?<![\\A-Za-z])({_FUNCTIONS})(?![a-z])", r"\\\1"),
    (r"\^(?:\(([^()]*)\)|(-?\d+))", r"^{\1\2}"),
]
_lock = threading.Lock()
_children: dict[int, "subprocess.Popen[str]"] = {}


def is_maths(text: str) -> bool:
    """Whether `text` is a formula and not words."""
    return len(text) <= _MAX_LENGTH and bool(_MATHS.search(text)) and not _WORD.search(text)


@cache
def available() -> bool:
    """Benchwright installs Math-Verify, but the harness that runs an export's copy of the grader may lack it."""
    if not (found := bool(importlib.util.find_spec("math_verify"))):
        print(f"A reply that gives a number as a formula counts as wrong. {_REMEDY}", file=sys.stderr)
    return found


@lru_cache(maxsize=4096)
def equal(key: str, answer: str, tolerance: float = 0) -> bool:
    """Whether two formulas have the same value. One that is too large to compare is not equal."""
    key, answer = _latex(key), _latex(answer)
    if key.replace(" ", "") == answer.replace(" ", ""):
        return True
    if len(answer) > _MAX_LENGTH or _WORD.search(answer) or _ENORMOUS.search(answer):
        return False
    with _lock:
        child = _child()
        assert child.stdin and child.stdout
        try:
            print(json.dumps([key, answer, tolerance]), file=child.stdin, flush=True)
            verdict = child.stdout.readline()
        except BaseException:
            _stop()  # Its late verdict would be taken for the next question's.
            raise
        if not verdict:
            _stop()
    return verdict == "True\n"


def _latex(text: str) -> str:
    for pattern, spelling in _SPELLINGS:
        text = re.sub(pattern, spelling, text)
    return text


def _child() -> "subprocess.Popen[str]":
    # By process id, so that a fork does not share its parent's pipes.
    if os.getpid() not in _children:
        child = _children[os.getpid()] = subprocess.Popen(
            [sys.executable, __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,  # Ctrl-C must not end it, or a right answer would be graded wrong.
        )
        if not (child.stdout and child.stdout.readline()):
            _stop()
            raise RuntimeError(_REMEDY)
    return _children[os.getpid()]


@atexit.register
def _stop() -> None:
    if child := _children.pop(os.getpid(), None):
        child.kill()
        child.communicate()


def _serve() -> None:
    from math_verify import LatexExtractionConfig, parse, verify

    def compare(key: str, answer: str, tolerance: float) -> bool:
        # LaTeX only: the reader of plain expressions hands its text to eval.
        wanted, given = (
            parse(f"\\boxed{{{text}}}", [LatexExtractionConfig()], "no_fallback", "first_match", 0)
            for text in (key, answer)
        )
        if tolerance and wanted and given and all(getattr(x[0], "is_number", False) for x in (wanted, given)):
            return bool(abs((wanted[0] - given[0]).evalf()) <= tolerance)
        return verify(wanted, given, float_rounding=12, timeout_seconds=None)

    print(compare("x+1", "1+x", 0), flush=True)  # Loads the parser before any clock runs.
    for line in sys.stdin:
        faulthandler.dump_traceback_later(_SECONDS, exit=True)
        print(compare(*json.loads(line)), flush=True)
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    _serve()
