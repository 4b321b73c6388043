"""Scoring for the games in which models set each other's questions."""
