"""One method, calibrated on all saved outputs, stored, applied to new rows, and watched."""
