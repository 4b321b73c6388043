"""Releases: making them, their history, and what may leave the warehouse."""
