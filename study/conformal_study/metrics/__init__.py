"""The numbers that each seed yields. A metric is a function of a `Measurement`."""
