"""One spelling for the many in which models write mathematics."""

import re
from string import ascii_lowercase

_TEXT = r"\\(?:text|mathrm|mbox) ?\{ *(?!(?:[^msghlNJWVAKL]|or|and)\b)[A-Za-z][A-Za-z/. ]*\}(?:\^\{?\d\}?)?"
_FUNCTIONS = r"arcsin|arccos|arctan|sqrt|sin|cos|tan|cot|log|ln|exp|pi"
_SPELLINGS = [
    # LaTeX that was escaped once too seldom or once too often on its way through JSON.
    (r"\f(?=rac)", r"\\f"),
    (r"\t(?=ext|imes|heta|an\b)", r"\\t"),
    (r"\\\\(?=[dt]?frac|sqrt|pi|left|right|infty|cdot|times|big|text|[lg]e|cup|sin|cos|tan|log|ln|[{}])", r"\\"),
    (r"<sup>(.*?)</sup>", r"^{\1}"),
    (r"<sub>(.*?)</sub>", r"_{\1}"),
    (r"(?<=\d) (\d+)/(\d+)", r"\\frac{\1}{\2}"),
    (r"\\frac +\{", r"\\frac{"),
    (r"\\(?:left|right|displaystyle|[bB]igg?[lr]?)(?![a-z])|\\?\$|(?<!\\)\\[()\[\]]", ""),
    (r"(?<=\d)(?:\{,\}|,\\!) ?(?=\d{3})", ""),
    (r"(?<!\\)\\[,;:! ]|\\q?quad|~", " "),
    (r"\\[dtc](frac|binom)", r"\\\1"),
    (rf"(?<=[\d}})i]) *({_TEXT}(?: */? *{_TEXT})*)(?= *(?:\.?$|[,;)]))", r"«\1»"),  # A unit.
    (r"\\(?:text|textbf|math(?:rm|bf)|operatorname|mbox|boldsymbol|vec|overrightarrow) ?\{([^{}]*)\}", r" \1 "),
    (r"^ *\([A-E]\) +(?=-?\d|\\frac|\\sqrt)", ""),  # The option's letter in a contest's key.
    (r"或者?", " or "),
    (r"[和且]", " and "),
    (r"\\langle", "("),
    (r"\\rangle", ")"),
    (r"\\varnothing|∅", r"\\emptyset"),
    (r"\\equiv(?!.*mod)", "="),
    (r"(?<![A-Za-z])\\?(arc)?tg(?![a-z])", r"\1tan"),
    (r"(?<![A-Za-z])\\?(?:ctg|cotg)(?![a-z])", "cot"),
    (r"(?<![A-Za-z])\\?lg(?![a-z])", r"\\log_{10}"),
    (r"_\{\(?(\w)\)?\}", r"_\1"),
    (r"(?<![A-Za-z])C_(?:(\w)|\{([^{}]+)\}) ?\^(?:(\w)|\{([^{}]+)\})", r"\\binom{\1\2}{\3\4}"),
    (r"(?<![\w^{])(\d+) ?\((?= ?\\frac)", r"\1\\cdot("),
    (r"\*\*", "^"),
    (r"[×·]", r"\\cdot "),
    (r"π", r"\\pi "),
    (r"∞|(?<![\\a-z])inf(?:inity)?\b", r"\\infty "),
    (r"∪|(?<=[)\]]) ?U ?(?=[(\[])", r"\\cup "),
    (r"∈", r"\\in "),
    (r"±", r"\\pm "),
    (r"−", "-"),
    (r"ℝ", r"\\mathbb{R}"),
    (r"<=|⩽|\\le(?:q|qslant)?(?![a-z])", "≤"),
    (r">=|⩾|\\ge(?:q|qslant)?(?![a-z])", "≥"),
    (r"\\neq?(?![a-z])", "≠"),
    (r"\\lt(?![a-z])", "<"),
    (r"\\gt(?![a-z])", ">"),
    (r"\\approx", "≈"),
    (r"\^ ?(?:\{ ?\\circ ?\}|\\circ)|\\degree| degrees?\b", "°"),
    (r"(\d+) ?° ?(\d+) ?(?:'|′|\^\{?\\prime\}?)", r"(\1+\2/60)°"),
    (r"\\?%", "%"),
    (r"(?:√|(?<!\\)sqrt) ?(?:\(([^()]*)\)|(\d+|[a-z]))", r"\\sqrt{\1\2}"),
    (r"√", r"\\sqrt"),
    (rf"(?<![\\A-Za-z])({_FUNCTIONS})(?![a-z])", r"\\\1"),
    (r"\^(?:\(([^()]*)\)|(-?\d+))", r"^{\1\2}"),
    (r"\s+", " "),
]
_SYSTEM = re.compile(r"\\begin\{cases\}([^&]*)\\end\{cases\}")
_COLUMN = re.compile(r"\\begin\{[pb]matrix\}([^&]*)\\end\{[pb]matrix\}")
_LETTER = re.compile(r"\\[a-zA-Z]+|[A-Za-z]{4,}|([A-Za-z])")


def tidy(text: str) -> str:
    text = re.sub("[\uff01-\uff5e]", lambda wide: chr(ord(wide[0]) - 0xFEE0), text)
    for pattern, spelling in _SPELLINGS:
        text = re.sub(pattern, spelling, text)
    text = _COLUMN.sub(lambda column: "({})".format(column[1].strip().removesuffix("\\\\").replace("\\\\", ",")), text)
    text = _SYSTEM.sub(lambda system: system[1].strip().removesuffix("\\\\").replace("\\\\", ","), text)
    text = re.sub(r"^[A-Z] ?(?=\([^()]*,[^()]*\)$)", "", text.strip(" ."))  # The name of a point.
    return text.replace(",", "") if re.fullmatch(r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?", text) else text


def letters_in(text: str) -> set[str]:
    return set(_LETTER.findall(re.sub(r"«.*?»", "", text))) - {""}


def renamed(text: str, old: str, new: str) -> str:
    return re.sub(
        r"\\(?:begin|end|mathbb)\{\w+\}|\\[a-zA-Z]+|[A-Za-z]{4,}|.", lambda t: new if t[0] == old else t[0], text
    )


def distinct_capitals(key: str, answer: str) -> tuple[str, str]:
    """Give each capital whose small letter is also in use a letter of its own."""
    used = set(re.sub(r"\\[a-zA-Z]+|«.*?»", "", key + answer))
    spare = [letter for letter in ascii_lowercase if not used & {letter, letter.upper()} and letter not in "deio"]
    for capital, letter in zip(sorted(c for c in used if c.isupper() and c.lower() in used), spare, strict=False):
        key, answer = renamed(key, capital, letter), renamed(answer, capital, letter)
    return key, answer
