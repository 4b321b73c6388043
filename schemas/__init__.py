"""Data shapes: the config, items, model replies and table rows."""
