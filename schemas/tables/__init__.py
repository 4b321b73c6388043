"""One row model a table."""
