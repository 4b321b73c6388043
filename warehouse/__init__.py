"""The Parquet store, the call journal, the SQL views and the quality gates."""
