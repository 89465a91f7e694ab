"""Waiting for an event. Helper processes import this, so it imports nothing large."""

import time

PATIENCE = 600  # seconds; it only ends a test that hangs, however busy the machine is


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
