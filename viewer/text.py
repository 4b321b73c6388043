"""Drawing an item's or a model's text, with its mathematics, code and tables.

Most of Markdown is off, because it would change what the text says: `2*3*4` would lose its stars, and a list its
numbers. Nothing in the text can become a tag, a link or an image.
"""

import html
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound
from rapidfuzz.distance import Indel

LONGEST = 30_000
"""A longer text is shown as it is written."""
_OPEN, _CLOSE = "\x01", "\x02"
_LEAST_SHARED = 0.4

_MATHS = re.compile(
    r"\$\$(?P<block>[^$]{1,4000})\$\$|\\\[(?P<bracket>.{1,4000}?)\\\]|\\\((?P<round>.{1,2000}?)\\\)"
    r"|(?P<environment>\\begin\{(?P<name>(?:align|equation|gather|eqnarray)\*?)\}.{1,4000}?\\end\{(?P=name)\})"
    r"|(?<![\w\\])\$(?P<dollar>(?:\\.|[^$\\]){1,1000})\$(?!\.?\d|<<)",
    re.DOTALL,
)
_WORDS_IN_MATHS = re.compile(r"\\(?:text\w*|mbox|mathrm)\s*\{[^{}]*\}")
_PROSE = re.compile(r"(?<![\\\w])[A-Za-z]{3,} [A-Za-z]{2,}\b|^[\d,.]+ [A-Za-z]{2,}\b|^\d.*[-=+*/(]$")
_BOLD = re.compile(r"(?<![\w)\]*])\*\*(?![\s*])([^*\n]{1,300})(?<!\s)\*\*(?![\w(\[*])")
_PIECE = re.compile(r"\w+(?:[.,]\d+)*|\s+|.", re.DOTALL)
# A mark holds text and whole formulas only, so that it never crosses another tag.
_MARKED = re.compile(
    f'{_OPEN}((?:[^<{_OPEN}{_CLOSE}]|(?><span class="formula".*?</math></span>))*+){_CLOSE}', re.DOTALL
)
_STRUCTURE = re.compile(r"\s*(?:```|~~~|[|:\s]*-[-|:\s]*$)")
_MATH_TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "mroot", "mstyle", "menclose"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr", "mtd"),
}
_MATH_ATTRIBUTES = {"display", "displaystyle", "stretchy", "fence", "form", "accent", "linethickness", "mathvariant"}
_MATH_ATTRIBUTES |= {"notation", "columnalign", "movablelimits"}


def drawn(text: str | None) -> Markup:
    return _drawn(_without_marks(text or ""))


def preview(text: str) -> Markup:
    """The start of a text, on one line."""
    line = _MARKDOWN.renderInline(" ".join(_without_marks(text[:400]).split()))
    return Markup(line.replace(' display="block"', ""))


def code(source: str, language: str = "", marked: Sequence[int] = ()) -> Markup:
    """`marked` are the numbers of the lines to mark."""
    try:
        lexer = get_lexer_by_name(language if len(source) <= LONGEST else "text", stripnl=False)
    except ClassNotFound:
        lexer = get_lexer_by_name("text", stripnl=False)
    lines = highlight(source, lexer, HtmlFormatter(nowrap=True, classprefix="t-")).removesuffix("\n").split("\n")
    body = "\n".join(f"<mark>{line}</mark>" if at in marked else line for at, line in enumerate(lines))
    return Markup(f'<pre tabindex="0">{body}</pre>')


def differences(old: str, new: str) -> tuple[Markup, Markup] | None:
    """Both texts drawn, each with a mark on what the other lacks. None if they share too little for marks to help."""
    if max(len(old), len(new)) > LONGEST:
        return None
    sides = [_pieces(_without_marks(text)) for text in (old, new)]
    places = [[at for at, piece in enumerate(side) if not piece.isspace()] for side in sides]
    first, second = ([side[at] for at in own] for side, own in zip(sides, places, strict=True))
    shared = [block for block in Indel.opcodes(first, second) if block.tag == "equal"]
    if sum(block.src_end - block.src_start for block in shared) < _LEAST_SHARED * min(len(first), len(second)):
        return None
    kept_old = {places[0][at] for block in shared for at in range(block.src_start, block.src_end)}
    kept_new = {places[1][at] for block in shared for at in range(block.dest_start, block.dest_end)}
    return _drawn(_marked(sides[0], kept_old)), _drawn(_marked(sides[1], kept_new))


def _without_marks(text: str) -> str:
    return text.replace(_OPEN, "\ufffd").replace(_CLOSE, "\ufffd").replace("\r\n", "\n")


def _pieces(text: str) -> list[str]:
    """Words, signs and spaces. A formula is one piece, since a mark cannot go inside it."""
    pieces, at = [], 0
    while found := _maths_at(text, at) or _PIECE.match(text, at):
        pieces.append(found[0])
        at = found.end()
    return pieces


def _marked(pieces: list[str], kept: set[int]) -> str:
    text = "".join(
        piece if at in kept or piece.isspace() or piece in "`*|" else f"{_OPEN}{piece}{_CLOSE}"
        for at, piece in enumerate(pieces)
    )
    lines = re.sub(f"{_CLOSE}( *){_OPEN}", r"\1", text).split("\n")
    bare = (line.replace(_OPEN, "").replace(_CLOSE, "") for line in lines)
    return "\n".join(plain if _STRUCTURE.match(plain) else line for line, plain in zip(lines, bare, strict=True))


def _drawn(text: str) -> Markup:
    page = f"<p>{escape(text)}</p>" if len(text) > LONGEST else _MARKDOWN.render(text)
    return Markup(_MARKED.sub(r"<mark>\1</mark>", page).replace(_OPEN, "").replace(_CLOSE, ""))


def _maths_at(text: str, at: int) -> re.Match[str] | None:
    """Two sums of money in one line are no formula."""
    found = _MATHS.match(text, at)
    if not found or not (inside := found["dollar"]):
        return found
    loose = (inside != inside.strip() or "\n" in inside) and not re.search(r"\\[a-zA-Z]{2}|\^", inside)
    return None if loose or _PROSE.search(_WORDS_IN_MATHS.sub("", inside)) else found


def _read_maths(state: StateInline, silent: bool) -> bool:
    if not (found := _maths_at(state.src, state.pos)):
        return False
    if not silent:
        state.push("maths", "", 0).content = found[0]
    state.pos = found.end()
    return True


def _read_bold(state: StateInline, silent: bool) -> bool:
    if not (found := _BOLD.match(state.src, state.pos)):
        return False
    if not silent:
        state.push("bold", "", 0).content = found[1]
    state.pos = found.end()
    return True


def _keep_indents(state: StateCore) -> None:
    """Code often comes without a fence, and its first line's indent matters."""
    lines = state.src.split("\n")
    for opening, token in zip(state.tokens, state.tokens[1:], strict=False):
        if opening.type == "paragraph_open" and opening.map:
            token.content = "\n".join(lines[opening.map[0] : opening.map[1]])


@lru_cache(4096)
def _formula(source: str) -> str:
    found = _MATHS.match(source)
    latex = found and next(filter(None, found.groups()))
    # The converter would drop what follows a bare %.
    if not found or not latex or re.search(f"(?<!\\\\)%|[{_OPEN}{_CLOSE}]", latex):
        return str(escape(source))
    try:
        tree = convert_to_element(latex, display="inline" if found["dollar"] or found["round"] else "block")
        return f'<span class="formula" title="{escape(source)}">{_mathml(tree)}</span>'
    except Exception:  # The converter has an exception class for each kind of bad LaTeX, with no common base.
        return str(escape(source))


def _mathml(node: Element) -> str:
    """The converter passes text, links and styles through, so only what is listed is written."""
    tag = node.tag if node.tag in _MATH_TAGS else "mrow"
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in node.items() if name in _MATH_ATTRIBUTES)
    attributes += ' width="0.25em"' * (tag == "mspace")
    return f"<{tag}{attributes}>{escape(html.unescape(node.text or ''))}{''.join(map(_mathml, node))}</{tag}>"


def _fence(token: Token) -> str:
    lines = token.content.removesuffix("\n").split("\n")
    marked = [at for at, line in enumerate(lines) if _OPEN in line]
    return code("\n".join(lines).replace(_OPEN, "").replace(_CLOSE, ""), token.info.strip().partition(" ")[0], marked)


def _markdown() -> MarkdownIt:
    parser = MarkdownIt("zero").enable(["table", "fence", "backticks"])
    parser.inline.ruler.before("backticks", "maths", _read_maths)
    parser.inline.ruler.push("bold", _read_bold)
    parser.core.ruler.after("block", "indents", _keep_indents)
    rules = {
        "maths": lambda token: _formula(token.content),
        "bold": lambda token: f"<b>{parser.renderInline(token.content)}</b>",
        "fence": _fence,
        "table_open": lambda _: '<div class="scroll" tabindex="0"><table>',
        "table_close": lambda _: "</table></div>",
    }
    for name, rule in rules.items():

        def render(_: Any, tokens: Sequence[Token], at: int, *__: Any, rule: Any = rule) -> str:
            return str(rule(tokens[at]))

        parser.add_render_rule(name, render)
    return parser


_MARKDOWN = _markdown()
