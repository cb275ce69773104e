"""Evolve neural controllers for robots."""
