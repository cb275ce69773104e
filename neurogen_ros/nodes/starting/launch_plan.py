"""All of a launch that needs no ``launch`` package.

``ros2`` runs launch files on the system's Python, which lacks our libraries. So this imports only
the standard library, and asks the ``neurogen_planner`` executable, which has the nodes' Python.
"""

import functools
import json
import os
import posixpath
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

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
LAUNCH_OWN = (
    *("launch-prefix", "launch-prefix-filter", "ros_namespace", "ros_remaps", "global_params"),
    *("emulate_tty", "sigterm_timeout", "sigkill_timeout"),
)
# These are no settings of ours, but most launch files have them.
USUAL_ARGUMENTS = {
    "use_sim_time": "Sets that parameter of every node. A robot's bridge then stamps by /clock.",
    "log_level": "Of every node. One of: debug, info, warn, error, fatal.",
    "params_file": "A file of node parameters, which count as arguments.",
}
_LOG_LEVELS = ("debug", "info", "warn", "warning", "error", "fatal")
_TRUTHS = {"true": "true", "1": "true", "false": "false", "0": "false"}


class LaunchPlan:
    """The nodes of one launch, which holds their namespace until the last has ended.

    Args:
        prefix: Where the package is installed.
        command: ``evolve`` or ``run``.
        configurations: The arguments, of which an empty one was not given, and launch's own.

    Attributes:
        ros_arguments: For each of our nodes.

    Raises:
        NeurogenError: for a bad argument or a missing library.
        KeyboardInterrupt: if Ctrl-C came meanwhile.
    """

    def __init__(self, prefix: str, command: str, configurations: Mapping[str, Any]) -> None:
        typed = {
            key: text for key, text in configurations.items() if text and key not in LAUNCH_OWN
        }
        usual = {key: typed.pop(key) for key in USUAL_ARGUMENTS if key in typed}
        self.ros_arguments = _ros_arguments(usual)
        if pushed := configurations.get("ros_namespace"):
            typed["namespace"] = (
                posixpath.join(pushed, typed.get("namespace", "")).rstrip("/") or "/"
            )
        parameters = _parameter_arguments(configurations.get("global_params", []), usual)
        pairs = (f"{key}:={text}" for key, text in typed.items())
        self.graph = Graph.from_json(_ask_planner(prefix, command, *pairs, *parameters))
        self._claim, self._running = claim_namespace(self.graph.namespace), self.graph.processes
        self._is_over = False

    def environment(self, process: Process) -> dict[str, str]:
        """Return the variables to add for a node."""
        shared = {PARENT_VARIABLE: str(os.getpid()), LAUNCHED_VARIABLE: "1"}
        return shared | {"PYTHONUNBUFFERED": "1"} | process.environment

    def finished_by(self, process: Process, status: int) -> bool:
        """Return whether a node's exit is the first that ends the others.

        Raises:
            NeurogenError: in place of that, if it is a failure.
        """
        self._running.remove(process)
        if not self._running:
            self._claim.close()
        if self._is_over:
            return False
        self._is_over = True  # and so it stays if this raises
        self._is_over = self.graph.is_ended_by(process, status)
        if self._is_over and status:
            raise NeurogenError(exit_message(process, status))
        return self._is_over


@functools.cache  # launch reads an included file several times
def launch_arguments(prefix: str, command: str) -> dict[str, str]:
    """Return the meaning of each argument. This raises what ``LaunchPlan`` does."""
    meanings: dict[str, str] = json.loads(_ask_planner(prefix, command, "--describe"))
    return meanings | USUAL_ARGUMENTS


def _ros_arguments(usual: Mapping[str, str]) -> list[str]:
    arguments = []
    if file := usual.get("params_file"):
        if not os.path.isfile(file):
            raise NeurogenError(f"params_file: there is no file {file}")
        arguments += ["--params-file", file]
    if truth := usual.get("use_sim_time", "").lower():
        if truth not in _TRUTHS:
            raise NeurogenError("use_sim_time: should be true or false")
        arguments += ["-p", f"use_sim_time:={_TRUTHS[truth]}"]
    if level := usual.get("log_level", "").lower():
        if level not in _LOG_LEVELS:
            raise NeurogenError(f"log_level: should be one of {', '.join(_LOG_LEVELS)}")
        arguments += ["--log-level", level.removesuffix("ing")]
    return arguments


def _parameter_arguments(shared: Sequence[Any], usual: Mapping[str, str]) -> list[str]:
    """Return what gives the planner the parameters that launch gives the nodes, if any may be ours.

    ``shared`` has a file for each ``SetParametersFromFile``, and a pair for each ``SetParameter``.
    """
    arguments = []
    for own in [*shared, *filter(None, [usual.get("params_file")])]:
        if not isinstance(own, tuple):
            arguments += ["--params-file", str(own)]
        elif own[0] not in USUAL_ARGUMENTS:
            arguments += ["-p", "{}:={}".format(*own)]
    return ["--ros-args", *arguments] if arguments else []


def _ask_planner(prefix: str, *arguments: str) -> str:
    planner = Path(prefix, "lib", PACKAGE, "neurogen_planner")
    done = subprocess.run([*HOLD_INTERRUPTS, planner, *arguments], capture_output=True, text=True)
    if done.returncode == 0:
        return done.stdout
    if done.returncode == INTERRUPTED or done.returncode < 0:
        raise KeyboardInterrupt
    if done.returncode == 127:  # it is missing, or the Python that it was built for is
        raise not_installed(f"{planner} cannot start")
    raise NeurogenError(f"\n{done.stderr}".rpartition("\nerror: ")[2].strip())
