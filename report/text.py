"""A report's short form, for a terminal. Items' and models' text is never read as markup or terminal codes."""

import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from .document import Block, Card, Folded, Note, Report, Table, Tag
from .flat import flat

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_WIDEST = 110
_UNWRAPPED = 100_000


def plain(text: object) -> str:
    return _CONTROL.sub("\ufffd", str(text).replace("\r\n", "\n"))


def _width(most: int) -> int:
    """Lines fold to fit a terminal, and never in a pipe."""
    return min(shutil.get_terminal_size().columns, most) if sys.stdout.isatty() else _UNWRAPPED


def wrapped(label: str, text: str, indent: int | None = None) -> str:
    """Every line is indented, by default past the label, so that no text can pass for a label of ours."""
    margin = " " * (len(label) if indent is None else indent)
    width = max(_width(_WIDEST), len(margin) + 20)
    first, *rest = plain(text).splitlines() or [""]
    options = {"width": width, "subsequent_indent": margin, "break_on_hyphens": False, "break_long_words": False}
    lines = [textwrap.fill(first, initial_indent=plain(label), **options) or plain(label)]
    return "\n".join(lines + [textwrap.fill(line, initial_indent=margin, **options) for line in rest])


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(Text(plain(name)), overflow="fold") for name in headers)
    drawn = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, show_header=any(headers))
    for row in rows:
        drawn.add_row(*(Text("" if cell is None else plain(cell)) for cell in row))
    console = Console(width=_width(_UNWRAPPED), highlight=False)
    with console.capture() as captured:
        console.print(drawn)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def render_text(report: Report) -> str:
    verdict = report.verdict
    figures = [[figure.label, figure.value, figure.note] for figure in verdict.figures]
    parts = [
        plain(f"{report.benchmark} · {report.subtitle}"),
        "\n".join(wrapped("", text) for text in (verdict.headline, verdict.text) if text),
        table([""] * 3, figures) if figures else "",
        *_paragraphs([*report.brief, *report.findings]),
        *_paragraphs([Folded("Read with care", report.cautions)] if report.cautions else []),
        *_paragraphs(report.steps),
    ]
    return "\n\n".join(filter(None, parts))


def _paragraphs(blocks: Iterable[Block]) -> Iterator[str]:
    """Notes that follow each other share a paragraph."""
    notes = []
    for block in flat(blocks):
        if isinstance(block, Note):
            notes.append(_note(block))
            continue
        yield "\n".join(notes)
        notes = []
        if isinstance(block, Table):
            rows = [[cell.text if isinstance(cell, Tag) else cell for cell in row] for row in block.rows]
            yield "\n".join(filter(None, [plain(block.title), table(block.headers, rows), wrapped("", block.caption)]))
        elif isinstance(block, Card):
            yield _card(block)
        else:
            yield "\n".join([plain(block.title), *(_note(n, "  ") for n in flat(block.blocks) if isinstance(n, Note))])
    yield "\n".join(notes)


def _note(note: Note, margin: str = "") -> str:
    """A command stays on one line, so that it can be copied."""
    text = wrapped(f"{margin}{note.label}: " if note.label else margin, note.text, len(margin) + 4)
    return f"{text} {plain(note.command)}" if note.command else text


def _card(card: Card) -> str:
    fields = [(quote.label, f"{quote.text}  [{quote.foot}]" if quote.foot else quote.text) for quote in card.quotes]
    fields += [(note.label, note.text) for note in card.notes]
    width = max((len(label) for label, _ in fields), default=0) + 2
    title = wrapped("", f"{card.title} · {card.tag.text}" if card.tag else card.title, 4)
    return "\n".join([title, *(wrapped(f"  {label + ':':<{width}}", text) for label, text in fields)])
