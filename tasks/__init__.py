"""The stages, one module each, and the runner that they share."""
