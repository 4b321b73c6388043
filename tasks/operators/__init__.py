"""Ways to turn a seed into a candidate."""
