"""Ranking items by how likely they are to be broken."""
