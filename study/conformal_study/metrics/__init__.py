"""The quantities of sets and intervals. Each is measured by a function of a `Measurement`."""
