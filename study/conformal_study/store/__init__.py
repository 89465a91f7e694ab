"""A study's folder: its manifest and one Parquet file per batch."""
