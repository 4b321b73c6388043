"""Each function here takes a `Visit` and gives a page."""
