"""Evolving and scoring: the problem, the run folder, champions and studies."""
