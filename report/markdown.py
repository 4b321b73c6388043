"""A report's short form as Markdown. It is for other people's pages, so it quotes no item."""

import re
from collections.abc import Iterable, Iterator

from .document import Block, Folded, Note, Report, Table, Tag
from .flat import flat
from .text import plain


def escaped(text: str | Tag) -> str:
    """Names are users' text, and must not become links, images or markup."""
    words = " ".join(plain(text.text if isinstance(text, Tag) else text).split())
    return re.sub(r"([\\`*_\[\]<>|&~!:@#$]|(?<=www)\.|^[-+]|(?<=^\d)\.)", r"\\\1", words)


def render_markdown(report: Report, more_steps: Iterable[str] = ()) -> str:
    """What went wrong and what to do come first. `more_steps` are Markdown already."""
    verdict, steps = report.verdict, [*_blocks(report.steps), *more_steps]
    figures = [[figure.label, figure.value, figure.note] for figure in verdict.figures]
    parts = [
        f"## {escaped(verdict.headline)}",
        escaped(verdict.text),
        *_blocks(report.cautions),
        *(["### What next", *steps] if steps else []),
        *_blocks([Table("In figures", ["figure", "value", "note"], figures)] if figures else []),
        *_blocks([*report.findings, *report.brief]),
        *map(escaped, report.footer),
    ]
    return "\n\n".join(filter(None, parts))


def _blocks(blocks: Iterable[Block]) -> Iterator[str]:
    for block in flat(blocks):
        if isinstance(block, Note):
            yield f"**{escaped(block.label)}.** {escaped(block.text)}" if block.label else escaped(block.text)
            yield "\n".join(f"    {line}" for line in plain(block.command).splitlines())
        elif isinstance(block, Table):
            head, *body = (f"| {' | '.join(map(escaped, row))} |" for row in (block.headers, *block.rows))
            yield f"### {escaped(block.title)}" if block.title else ""
            yield "\n".join([head, "| --- " * len(block.headers) + "|", *body])
            yield escaped(block.caption)
        elif isinstance(block, Folded):
            yield f"### {escaped(block.title)}"
            yield from _blocks(block.blocks)
