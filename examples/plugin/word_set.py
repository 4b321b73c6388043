"""A plug-in kind: the answer is a set of words, in any order. Copy this file beside your config, and add
`plugins: [word_set]` and `read: {kind: word_set}`."""

import re

from benchwright import Grade, Item, Kind, register


@register
class WordSet(Kind):
    name = "word_set"
    answer_form = key_form = "all the words, with commas between them"
    closed = True

    def parse_key(self, text: str, choices: list[str] | None = None) -> str:
        words = set(re.findall(r"\w+", text.casefold())) - {"and"}
        if not words:
            raise ValueError(f"the key {text!r} has no words")
        return ", ".join(sorted(words))

    def match(self, item: Item, text: str) -> Grade:
        lines = re.findall(r"Answer:(.*\w.*)", text)
        try:
            answer = self.parse_key(lines[-1] if lines else "")
        except ValueError:
            return Grade(False, status="no_answer")
        return Grade(answer == self.parse_key(item.answer), answer)
