"""Where rows come from, and how each seed splits them."""
