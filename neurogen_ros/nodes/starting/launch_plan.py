"""All of a launch that needs no ``launch`` package.

``ros2`` runs launch files on the system's Python, which lacks our libraries. So this imports only
the standard library, and asks the ``neurogen_planner`` executable, which has the nodes' Python.
"""

import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from neurogen_ros.dependencies import not_installed
from neurogen_ros.errors import NeurogenError
from neurogen_ros.nodes.starting.graph import (
    LAUNCHED_VARIABLE,
    PACKAGE,
    PARENT_VARIABLE,
    Graph,
    Process,
    claim_namespace,
    exit_message,
)
from neurogen_ros.process import HOLD_INTERRUPTS, INTERRUPTED

# What launch itself keeps among the arguments.
_LAUNCH_OWN = (
    *("launch-prefix", "launch-prefix-filter", "ros_namespace", "ros_remaps", "global_params"),
    *("emulate_tty", "sigterm_timeout", "sigkill_timeout"),
)


class LaunchPlan:
    """The nodes of one launch, which holds their namespace for as long as this lives.

    Args:
        prefix: Where the package is installed.
        command: ``evolve`` or ``run``.
        configurations: Launch's, in which an argument that was not given is empty.

    Raises:
        NeurogenError: for a bad argument or a missing library.
        KeyboardInterrupt: if Ctrl-C came meanwhile.
    """

    def __init__(self, prefix: str, command: str, configurations: Mapping[str, str]) -> None:
        typed = {
            key: text for key, text in configurations.items() if text and key not in _LAUNCH_OWN
        }
        if pushed := configurations.get("ros_namespace"):
            typed["namespace"] = f"{pushed.rstrip('/')}/{typed.get('namespace', '')}".rstrip("/")
        pairs = (f"{key}:={text}" for key, text in typed.items())
        self.graph = Graph.from_json(_ask_planner(prefix, command, *pairs))
        self._claim = claim_namespace(self.graph.namespace)

    def environment(self, process: Process) -> dict[str, str]:
        """Return the variables to add for a node."""
        shared = {PARENT_VARIABLE: str(os.getpid()), LAUNCHED_VARIABLE: "1"}
        return shared | {"PYTHONUNBUFFERED": "1"} | process.environment

    def finished_by(self, process: Process, status: int) -> bool:
        """Return whether a node's exit finishes the launch. Only raising can make launch fail."""
        ended = self.graph.is_ended_by(process, status)
        if ended and status:
            raise NeurogenError(exit_message(process, status))
        return ended


def launch_arguments(prefix: str, command: str) -> dict[str, str]:
    """Return the meaning of each argument. This raises what ``LaunchPlan`` does."""
    meanings: dict[str, str] = json.loads(_ask_planner(prefix, command, "--describe"))
    return meanings


def _ask_planner(prefix: str, *arguments: str) -> str:
    planner = Path(prefix, "lib", PACKAGE, "neurogen_planner")
    done = subprocess.run([*HOLD_INTERRUPTS, planner, *arguments], capture_output=True, text=True)
    if done.returncode == 0:
        return done.stdout
    if done.returncode == INTERRUPTED or done.returncode < 0:
        raise KeyboardInterrupt
    if done.returncode == 127:  # it is missing, or the Python that it was built for is
        raise not_installed(f"{planner} cannot start")
    raise NeurogenError(done.stderr.rpartition("error: ")[2].strip())
