"""The one grader. It needs only the standard library, so that exports can carry a copy."""

from .reasoning import Split, split_reasoning

__all__ = ["Split", "split_reasoning"]
