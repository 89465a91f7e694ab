"""Run batches of seeds and keep their results."""
