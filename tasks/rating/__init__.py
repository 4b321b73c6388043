"""Ratings of a run: from its responses, its votes or its game."""
