"""Evolve neural controllers for robots. The Python API is ``evolve``, ``Problem`` and ``load``."""

from typing import TYPE_CHECKING, Any

from neurogen_ros.errors import NeurogenError
from neurogen_ros.version import VERSION

if TYPE_CHECKING:
    from neurogen_ros.api import Champion, Network, Problem, Result, Run, evolve, load

__version__ = VERSION
__all__ = ["Champion", "Network", "NeurogenError", "Problem", "Result", "Run", "evolve", "load"]


def __getattr__(name: str) -> Any:
    # The launch files import this package on a Python that lacks the API's libraries.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from neurogen_ros import api

    return getattr(api, name)
