"""Scores, the rank rule, sets and intervals."""
