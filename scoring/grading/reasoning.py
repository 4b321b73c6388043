"""Part a reply's reasoning from the text that is graded."""

import re
from dataclasses import dataclass

_NAMES = r"think|thinking|thought|thoughts|reasoning|scratchpad|inner_monologue|seed:think"
_OPEN = (
    rf"<(?:{_NAMES})>|\[think\]|◁think▷|<\|(?:begin_of_thought|start_thinking)\|>"
    r"|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>|<\|channel>thought"
)
_CLOSE = (
    rf"</(?:{_NAMES})>|\[/think\]|◁/think▷|<\|(?:end_of_thought|end_thinking)\|>|<channel\|>"
    r"|(?:<\|end\|>)?(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>"
    r"|\[begin final response\]"
)
_TAG = re.compile(rf"(?=[<\[◁])(?:(?P<open>{_OPEN})|{_CLOSE})", re.IGNORECASE)
_WRAPPER = re.compile(
    r"<\|(?:(?:begin|end)_of_(?:solution|box|text)|(?:start|end)_response|return|end|im_end|eot_id)\|>"
    r"|<\|endoftext\|>|<end_of_turn>|</s>$|\[end final response\]",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Split:
    """A reply in two parts. `unclosed` means that it ended inside a reasoning block."""

    text: str
    reasoning: str
    unclosed: bool


def split_reasoning(text: str) -> Split:
    """Move every reasoning block out of `text`.

    A closing tag alone ends a block too: many chat templates put the opening tag in the prompt.
    """
    if "<" not in text and "[" not in text and "◁" not in text:
        return Split(text.strip(), "", False)
    said: list[str] = []
    thought: list[str] = []
    inside = False
    start = 0
    for tag in _TAG.finditer(text):
        if text[tag.start() - 1 : tag.start()] == "`" == text[tag.end() : tag.end() + 1]:
            continue  # A tag in code quotes is being talked about.
        piece = text[start : tag.start()]
        start = tag.end()
        if inside:
            thought.append(piece)
        elif tag["open"]:
            said.append(piece)
        elif piece.strip() or not thought:
            thought += [*said, piece]
            said.clear()
        inside = bool(tag["open"])
    (thought if inside else said).append(text[start:])
    return Split(_WRAPPER.sub("", _join(said)).strip(), _join(thought), inside)


def _join(pieces: list[str]) -> str:
    return "\n".join(filter(None, map(str.strip, pieces)))
