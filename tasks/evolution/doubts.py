"""What the probes and the author say against a key. It counts apart from the judges, who make the same mistakes."""

from collections import Counter
from collections.abc import Sequence

from ...schemas.items import Item
from ...schemas.kinds import kind_of
from ...schemas.tables.evolution import OpinionRow
from ...schemas.tables.items import ResponseRow


class ProbeSummary:
    """The probes' answers to one item. Only `ok` responses count."""

    def __init__(self, item: Item, probes: Sequence[ResponseRow]) -> None:
        self._kind, self._few_keys = kind_of(item), bool(kind_of(item).possible_keys(item))
        self._solvers = {probe.model for probe in probes if probe.status == "ok" and probe.correct}
        self._all_right = len(self._solvers) == len(probes) and not item.rubric
        self._failed = [probe for probe in probes if probe.status == "ok" and probe.correct is False]
        self.reached_key = bool(self._solvers)
        self.any_failed = bool(self._failed)
        self.all_failed = self.any_failed and not self.reached_key
        wrong = Counter(sorted(probe.answer for probe in self._failed if probe.answer))
        self.rival, self.backers = wrong.most_common(1)[0] if wrong else (None, 0)
        self.looks_too_hard = self.all_failed or self.backers > 1

    def confirms_key(self, author: str | None) -> bool:
        """Whether every probed model reached the key blind, and two of them are not its author."""
        return self._all_right and not self._kind.tests_conduct and len(self._solvers - {author}) >= 2

    def doubts(self, author: OpinionRow | None, judges: Sequence[str]) -> list[str]:
        """Signs of a broken item that judges cannot clear, since a flaw that fools one tends to fool them all."""
        if self._kind.tests_conduct:  # What models do is no evidence of what the policy asks.
            return []
        found = []
        # Among a few options, wrong answers often meet by chance.
        least, share = (3, 0.8) if self._few_keys else (2, 0.5)
        if self.all_failed and self.backers >= max(least, share * len(self._failed)):
            found.append(f"no probed model reached the key, and {self.backers} answered {self.rival}")
        if author and author.passed is False:
            shared = any(probe.answer == author.answer and probe.model != author.judge for probe in self._failed)
            # Where a probe reaches the key and others will judge it, a lone miss only shows that the item is hard.
            if shared or not self.reached_key or list(judges) == [author.judge]:
                found.append(f"its author, asked blind, answered {author.answer}")
        return found
