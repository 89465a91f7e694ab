"""Words, tables and figures put together, in a browser or a terminal."""
