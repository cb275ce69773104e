"""The schema of everything that users type or save, and its loading. Imports no numba."""
