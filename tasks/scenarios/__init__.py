"""The stages of `scenarios`: systems that call tools."""
