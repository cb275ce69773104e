"""The files that users write, below any experiment: YAML and JSON, worlds, maps and profiles."""
