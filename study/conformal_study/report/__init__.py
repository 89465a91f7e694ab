"""The answer in words, tables and figures, made from stored results alone."""
