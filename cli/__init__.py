"""Thin commands over the flows."""
