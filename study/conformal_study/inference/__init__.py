"""From per-seed numbers to statements: the exact law, verdicts, comparisons and planning."""
