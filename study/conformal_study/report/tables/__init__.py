"""Findings as tables: for a paper, for a spreadsheet, and for a screen."""
