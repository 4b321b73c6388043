"""A person's decisions on items, and the invalid rate that they measure."""
