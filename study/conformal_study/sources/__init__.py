"""Where rows come from: generators, bundled data sets and files."""
