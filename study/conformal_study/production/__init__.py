"""One method, calibrated on all saved outputs, stored, and applied to new rows."""
