"""Prefect's side of a run: tasks, Dask workers, deadlines, artifacts and notifications."""
