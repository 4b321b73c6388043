"""Ways to turn a seed into a candidate. Importing this registers the built-in ones."""

from .base import OPERATORS, Dialled, Operator, OperatorTools, operators_of
from .computed import Computed
from .family import FAMILY
from .joins import Join
from .reviewer_edit import REVIEWER_EDIT
from .solution_first import SolutionFirst
from .written import Written

__all__ = [
    "FAMILY",
    "OPERATORS",
    "REVIEWER_EDIT",
    "Computed",
    "Dialled",
    "Join",
    "Operator",
    "OperatorTools",
    "SolutionFirst",
    "Written",
    "operators_of",
]
