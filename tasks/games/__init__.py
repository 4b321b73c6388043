"""The stages of the games."""
