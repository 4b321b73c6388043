"""Finding broken items, and reviewing them."""
