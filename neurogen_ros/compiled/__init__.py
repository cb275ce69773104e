"""What every kernel stands on: compiling and caching, lanes, arithmetic and worker threads."""
