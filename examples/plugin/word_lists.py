"""A plug-in operator and a plug-in check, for `word_set` questions that end in a list of words."""

from benchwright import Candidate, Check, Item, Operator, OperatorTools, register

NOT_ANIMALS = ["anvil", "basket", "candle", "ladder", "pebble", "ribbon", "saddle", "teapot", "velvet", "window"]


@register
class LongerList(Operator):
    name = "longer_list"
    key = "same"

    def applies_to(self, seed: Item) -> bool:
        return seed.kind == "word_set"

    async def apply(self, seed: Item, tools: OperatorTools) -> Item | None:
        question, _, listed = seed.question.rpartition(": ")
        words = [*listed.split(", "), *tools.rng.sample(NOT_ANIMALS, 6)]
        tools.rng.shuffle(words)
        return seed.model_copy(update={"question": f"{question}: {', '.join(words)}"})


@register
class NoRepeatedWord(Check):
    name = "repeated_word"

    def objection(self, candidate: Candidate) -> str | None:
        words = candidate.item.question.rpartition(": ")[2].split(", ")
        return "A word is in the list twice." if len(set(words)) < len(words) else None
