"""Findings as sentences, which the terminal, the page and the notebook share."""
