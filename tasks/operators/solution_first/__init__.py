"""Operators for items that are graded by running them. The solution is written first, and the question last."""

from . import function, query
from .base import Dispute, SolutionFirst

__all__ = ["Dispute", "SolutionFirst", "function", "query"]
