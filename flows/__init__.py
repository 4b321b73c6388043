"""The Prefect flows, one a file. `schemas.flows` declares what each is."""
