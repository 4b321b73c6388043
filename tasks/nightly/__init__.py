"""The stages of a night, and the care of releases between nights."""
