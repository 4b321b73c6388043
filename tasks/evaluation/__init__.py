"""The stages of `evaluate`."""
