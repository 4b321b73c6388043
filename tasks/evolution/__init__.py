"""The stages of evolution."""
