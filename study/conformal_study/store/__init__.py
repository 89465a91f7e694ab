"""A study's folder: its manifest, and its per-seed results in Parquet files."""
