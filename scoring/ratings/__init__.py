"""Ratings from responses and votes, and whether to believe them."""
