"""The worked example: a widely taught single run, step by step."""
