"""Searches behind ask and tell. A new one is one module, and one line here."""

from neurogen_ros.search import cma, steady_state, truncation, tuned
from neurogen_ros.search.base import Search

SEARCHES: dict[str, type[Search]] = {
    "steady_state": steady_state.SteadyState,
    "truncation": truncation.Truncation,
    "cmaes": cma.Cmaes,
    "tuned": tuned.Tuned,
}
