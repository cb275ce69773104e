"""Evolve neural controllers for robots. The Python API is ``evolve``, ``load`` and ``Champion``."""

from typing import TYPE_CHECKING, Any

from neurogen_ros.errors import NeurogenError
from neurogen_ros.version import VERSION

if TYPE_CHECKING:
    from neurogen_ros.api import Run, evolve, load
    from neurogen_ros.runs.champion import Champion

__version__ = VERSION
__all__ = ["Champion", "NeurogenError", "Run", "evolve", "load"]


def __getattr__(name: str) -> Any:
    # The API needs numba, which the command line's help and the launch files should not wait for.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from neurogen_ros import api

    return getattr(api, name)
