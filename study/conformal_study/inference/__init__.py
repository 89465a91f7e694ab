"""From per-seed numbers to findings. Everything that a report says is decided here."""
