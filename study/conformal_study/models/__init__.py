"""Named models, and the predictions that they offer."""
