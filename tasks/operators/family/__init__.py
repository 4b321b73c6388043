"""A family: a program that draws questions at any level and computes their keys."""

from ....schemas.registry import register
from ..base import Dialled


@register
class Family(Dialled):
    name = "family"
    needs_generator = True


FAMILY = Family.name
