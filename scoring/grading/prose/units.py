"""Common units, so that 5 m does not pass for 5 km and 2 hours is known to restate 120 minutes."""

import re
from fractions import Fraction
from typing import NamedTuple

_SIZES = {
    "length": {
        "mm millimeter millimetre": "0.001",
        "cm centimeter centimetre": "0.01",
        "m meter metre": "1",
        "km kilometer kilometre": "1000",
        "inch inches": "0.0254",
        "ft foot feet": "0.3048",
        "yd yard": "0.9144",
        "mi mile": "1609.344",
    },
    "mass": {
        "mg milligram": "0.001",
        "g gram": "1",
        "kg kilogram kilo": "1000",
        "oz ounce": "28.349523125",
        "lb pound": "453.59237",
    },
    "time": {
        "s sec second": "1",
        "min minute": "60",
        "h hr hour": "3600",
        "day": "86400",
        "week": "604800",
    },
    "calendar": {"month": "1", "yr year": "12"},
    "volume": {"ml milliliter millilitre": "0.001", "l liter litre": "1"},
    "money": {"cent ¢": "0.01", "dollar": "1"},
    "share": {"%": "0.01"},
}


class Unit(NamedTuple):
    """`size` is counted in the base unit of `dimension`."""

    dimension: str
    size: Fraction


UNITS = {
    name: Unit(dimension, Fraction(size))
    for dimension, sizes in _SIZES.items()
    for names, size in sizes.items()
    for name in names.split()
}
_WORD = re.compile(r"[ -]?([A-Za-z¢]+)(?![\w/^]| per )")


def unit_at(text: str, start: int) -> tuple[str, int]:
    """The name of the unit written at `start` and where it ends; no name for a rate, an area or any other word."""
    if word := _WORD.match(text, start):
        name = word[1].lower()
        singular = name.removesuffix("s") if len(name) > 2 else name
        for known in (name, singular):
            if known in UNITS:
                return known, word.end()
    return "", start
