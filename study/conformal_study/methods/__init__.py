"""Scores and calibrators, and the sets and intervals that they make."""
