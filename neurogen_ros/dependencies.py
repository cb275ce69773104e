"""Say what to run when a library is missing. Imports only the standard library."""

import importlib.util
import os
import sys

from neurogen_ros.errors import NeurogenError

# Some are first imported late in a run, which should not get that far without them.
MODULES = (
    *("numba", "llvmlite", "numpy", "scipy", "shapely", "cmaes", "pydantic", "yaml", "tqdm"),
    *("platformdirs", "jinja2", "vl_convert", "PIL", "mcap", "rosbags", "serial", "zstandard"),
    "aiohttp",
)


def require_libraries() -> None:
    """Raise a NeurogenError if this Python lacks a library that we need."""
    if missing := [name for name in MODULES if importlib.util.find_spec(name) is None]:
        raise not_installed(f"{sys.executable} lacks {', '.join(missing)}")


def not_installed(problem: str) -> NeurogenError:
    """Return an error that ends with the command which mends it."""
    if "ROS_DISTRO" in os.environ:
        remedy = "in your workspace, run: make -C src/neurogen_ros setup && colcon build"
    else:
        remedy = f'in the repository, run: {sys.executable} -m pip install ".[ros]"'
    return NeurogenError(f"{problem}; {remedy}")
