"""Evolving and scoring: evaluation, the run folder, champions and studies."""
