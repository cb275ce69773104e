"""Searches behind ask and tell. A new one is one module, and its name here and in the schema."""

from neurogen_ros.encodings.base import Encoding
from neurogen_ros.search.base import Search
from neurogen_ros.search.cma import Cmaes
from neurogen_ros.search.steady_state import SteadyState
from neurogen_ros.search.truncation import Truncation
from neurogen_ros.search.tuned import Tuned
from neurogen_ros.settings.schema import Experiment

SEARCHES: dict[str, type[Search]] = {
    "steady_state": SteadyState,
    "truncation": Truncation,
    "cmaes": Cmaes,
    "tuned": Tuned,
}


def make_search(experiment: Experiment, encoding: Encoding, attempt: int = 0) -> Search:
    """Begin an attempt with the search that an experiment names."""
    return SEARCHES[experiment.search](experiment, encoding, attempt)
