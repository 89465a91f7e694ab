"""The records that all layers share, with the rank rule, random streams and errors."""
