"""Readers for the logs of other evaluation harnesses."""
