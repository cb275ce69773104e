"""Task files: a user's plain Python, loaded, compiled, and run within the episode loop."""
