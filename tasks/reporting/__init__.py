"""Gathering what a run's report says. Each topic has a module, whose `part` is empty where it does not apply."""
