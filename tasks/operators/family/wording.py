"""Which branches of a family's wording each draw shows, and a few draws that show them all."""

import ast
import hashlib
from collections import defaultdict
from collections.abc import Sequence

from .draws import Draw
from .driver import leaves

_FEW_VALUES = 8
_FEWEST_EXAMPLES, _MOST_EXAMPLES, _MOST_CHARACTERS = 3, 20, 60_000


def branches_of(program: str, draws: Sequence[Draw]) -> list[set[str]]:
    """For each draw, digests of what a blind solver must have seen to know its wording.

    These are the instructions that worded it, the program's phrases that are in it, the values of parameters that have
    only a few, and the numbers that are not in it as they are.
    """
    constants = (node.value for node in ast.walk(ast.parse(program)) if isinstance(node, ast.Constant))
    phrases = {text.strip() for text in constants if isinstance(text, str) and any(map(str.isalpha, text))}
    named = [
        [(".".join(k for k in path if isinstance(k, str) and k.isidentifier()), v) for path, v in leaves(draw.params)]
        for draw in draws
    ]
    words = defaultdict(set)
    for name, value in (pair for pairs in named for pair in pairs if not _is_number(pair[1])):
        words[name].add(value)
    names = set().union(*words.values())
    found = []
    for draw, pairs in zip(draws, named, strict=True):
        plain = draw.question.replace(",", "")
        marks = [*draw.steps, *(f"says {phrase}" for phrase in phrases - names if phrase in draw.question)]
        marks += [
            f"{name} is {value}" for name, value in pairs if value in words[name] and len(words[name]) <= _FEW_VALUES
        ]
        marks += [f"{name} is reworded" for name, value in pairs if _is_number(value) and str(abs(value)) not in plain]
        found.append({hashlib.blake2b(mark.encode(), digest_size=5).hexdigest() for mark in marks})
    return found


def choose_examples(draws: Sequence[Draw], branches: Sequence[set[str]], first: Sequence[int]) -> list[int]:
    """The places of the draws in `first`, and then of those that add the most branches, until all are shown."""
    chosen, size = list(first), [len(draw.question) + len(draw.shown_params) for draw in draws]
    while len(chosen) < min(_MOST_EXAMPLES, len(draws)) and sum(size[at] for at in chosen) < _MOST_CHARACTERS:
        shown = set().union(*(branches[at] for at in chosen))
        best = max(
            (at for at in range(len(draws)) if at not in chosen), key=lambda at: (len(branches[at] - shown), -size[at])
        )
        if branches[best] <= shown and len(chosen) >= _FEWEST_EXAMPLES:
            break
        chosen.append(best)
    return chosen


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
