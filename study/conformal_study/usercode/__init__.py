"""Users' functions and estimators: finding them, sending them to workers, noticing changes."""
