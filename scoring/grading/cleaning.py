"""Take the decoration off a reply: Unicode variants, Markdown and the LaTeX that only styles a value."""

import re
import unicodedata

BOX_OPEN, BOX_CLOSE = "⟦", "⟧"

_CHARACTERS = str.maketrans(
    dict.fromkeys("\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\u00ad\ufe0f")
    | dict.fromkeys("−‐‑‒﹣－", "-")
    | dict.fromkeys("‘’ʼ", "'")
    | dict.fromkeys("“”„«»「」", '"')
    | {"⁄": "/", "∕": "/", "。": ". ", "，": ", ", "、": ", ", "।": ".", "٫": ".", "٬": ",", "٪": "%", "º": "°"}
    | {BOX_OPEN: "[", BOX_CLOSE: "]"}
)
_RAISED = re.compile("[⁻⁺]?[⁰¹²³⁴-⁹]+")
_VULGAR = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
_FOREIGN_DIGIT = re.compile(r"[^\D0-9]")
_WIDE_COMMA = re.compile(r"(?<=\d)，(?=\d{3}(?!\d))")
_STYLE = r"text(?:bf|it|rm|tt|sf|normal)?|math(?:rm|bf|it|sf|tt)|mbox|operatorname|boldsymbol|bm|emph|underline|num"
_BRACE = re.compile(rf"\\(?:(?P<box>boxed|fbox|framebox)|(?P<style>{_STYLE}))\s?\{{|\\[{{}}]|[{{}}]")
_LATEX = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\boxed ([^\s$]{1,40})", rf"{BOX_OPEN}\1{BOX_CLOSE}"),
        (r"\\(?:left|right|displaystyle|[bB]igg?[lr]?)(?![a-z])|\\!|(?<!\\)\\[()\[\]]", ""),
        (r"(?<!\\)\\[,;: ]|\\q?quad", " "),
        (r"\^ ?\{? ?\\circ(?: ?\})?|\\degree", "°"),
        (r"\\([%$&#_])", r"\1"),
        (r"\\(?:times|cdot)(?![a-z])", "×"),
        (r"\\approx", "≈"),
        (r"\\pm(?![a-z])", "±"),
        (r"\\[dtc]frac", r"\\frac"),
        (r"\\frac ?(\d|\{\d+\}) ?(\d)", r"\\frac{\1}{\2}"),
        (r"(?<=\d)(?=\\frac\{+\d+\}+\{\d+\})", " "),
        (r"\\frac\{+ ?(-?\d[\d.,]*) ?\}+ ?\{ ?(-?\d[\d.,]*) ?\}(?!\^)", r"\1/\2"),
    )
]
# Two stars between operands are a power; a lone star between them is a product.
_POWER = re.compile(r"(?<=[\da-z)])\*\*(?=-?\d)")
_EMPHASIS = re.compile(r"\*{2,}|`+|(?<!\w)_+|(?<!_)_+(?!\w)|(?<![\w)*])\*(?=[^\s*])|(?<=[^\s*])\*(?![\w(-])")
_STRUCK = re.compile(r"~~[^~\n]{1,200}~~|<<[^<>\n]{1,200}>>")
_HTML = re.compile(r"</?(?:b|i|u|em|strong|code|p|span|div|output|response|solution|final)>|<br ?/?>")
_MATH_DOLLARS = re.compile(r"\$\$|\$(?![\d.]| \d)|(?<=\d)\$")
_ELLIPSIS = re.compile(r"(?:\.{3,}|…)( ?(?=[A-Za-z]))?")
# Inside maths, an exclamation mark is a factorial.
_FACTORIAL = re.compile(rf"(?<!\d)(\d+)!(?=[{BOX_CLOSE}$])")
_TYPED_DASH = re.compile(r"(?<=[a-z]{2})--+|(?<= )--+(?= )")
_LOOSE_MINUS = re.compile(rf"([:={BOX_OPEN}] ?)- (?=\d)")
_REPEATING = re.compile(r"(?<![\d.])(\d{1,20})\.(\d{0,20})\\(?:overline|bar)\{(\d{1,20})\}")
_SPACES = re.compile(r"[^\S\n]{2,}|[^\S\n ]")
_DECORATED = re.compile(r"[^A-Za-z0-9 \n:.,%()'?!/=+-]|  |- \d|--")


def plain(text: str) -> str:
    """`text` without decoration. What a LaTeX box held stands between BOX_OPEN and BOX_CLOSE."""
    text = (
        _ELLIPSIS.sub(lambda dots: ", " if dots[1] is not None else " ", text) if "..." in text or "…" in text else text
    )
    if not _DECORATED.search(text):
        return text
    if not text.isascii():
        text = _unicode(text)
    text = text.replace("{,}", ",").replace("{.}", ".")
    text = _TYPED_DASH.sub("—", text)
    if "\\" in text:
        text = _REPEATING.sub(_as_fraction, _unwrap(text))
        for pattern, replacement in _LATEX:
            text = pattern.sub(replacement, text)
    text = _FACTORIAL.sub(r"\1 factorial", text)
    if text.count("**") % 2:
        text = _POWER.sub("^", text)
    for pattern in (_STRUCK, _HTML, _EMPHASIS, _MATH_DOLLARS):
        text = pattern.sub("", text)
    return _LOOSE_MINUS.sub(r"\1-", _SPACES.sub(" ", text))


def _unicode(text: str) -> str:
    # NFKC alone would read 2¹⁰ as 210 and 2½ as 21/2.
    text = _RAISED.sub(lambda raised: "^" + raised[0], _VULGAR.sub(" ", _WIDE_COMMA.sub(",", text)))
    text = re.sub(r"(^|is )− (?=\d)", r"\1-", text)
    text = unicodedata.normalize("NFKC", text.translate(_CHARACTERS)).translate(_CHARACTERS)
    text = re.sub(r"(?<![\w)%])–(?=[$€£]?\d)", "-", text)
    return _FOREIGN_DIGIT.sub(lambda digit: str(int(digit[0])), text)


def _as_fraction(decimal: re.Match[str]) -> str:
    whole, fixed, cycle = decimal.groups()
    return f"{int(whole + fixed + cycle) - int(whole + fixed)}/{'9' * len(cycle)}{'0' * len(fixed)}"


def _unwrap(text: str) -> str:
    closers: list[str] = []

    def replace(brace: re.Match[str]) -> str:
        if brace[0] == "}":
            return closers.pop() if closers else "}"
        if brace["box"] or brace["style"]:
            closers.append(BOX_CLOSE if brace["box"] else "")
            return BOX_OPEN if brace["box"] else ""
        if brace[0] == "{":
            closers.append("}")
        return brace[0]

    return _BRACE.sub(replace, text)
