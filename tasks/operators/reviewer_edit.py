"""The name under which a reviewer's edit of an item becomes a candidate."""

from ...schemas.items import Item
from ...schemas.registry import register
from .base import Operator

REVIEWER_EDIT = "reviewer_edit"


@register
class ReviewerEdit(Operator):
    """It makes nothing itself, so it need not be listed in the config."""

    name, places_key, key_note = REVIEWER_EDIT, True, "A reviewer edited it."

    def applies_to(self, seed: Item) -> bool:
        return False
