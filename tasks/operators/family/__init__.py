"""A family: a program that draws questions at any level and computes their keys."""

FAMILY = "family"
