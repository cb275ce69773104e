"""The entry point of every node. The executable's name picks the node."""

import functools
import importlib
import os
import sys
from pathlib import Path
from typing import NoReturn

from neurogen_ros.nodes.starting.graph import PARENT_VARIABLE, interrupted_status
from neurogen_ros.process import end_with, run_program

# executable: (module, class).
NODES = {
    "evolver": ("leaders", "Evolver"),
    "scorer": ("leaders", "Scorer"),
    "runner": ("leaders", "Runner"),
    "khepera_sim": ("simulator", "SimulatorNode"),
    "cartpole_sim": ("simulator", "SimulatorNode"),
    "plant_sim": ("simulator", "SimulatorNode"),
    "khepera_bridge": ("bridge", "Bridge"),
    "controller": ("controller", "ControllerNode"),
    "recorder": ("recorder", "Recorder"),
    "viewer": ("viewer", "Viewer"),
}


def main(arguments: list[str] | None = None) -> NoReturn:
    """Run the node that ``arguments[0]`` names, with ``key:=value`` pairs and ROS arguments."""
    path, *rest = arguments or sys.argv
    executable = Path(path).name
    module, name = NODES[executable]

    def run() -> int:
        if parent := os.environ.get(PARENT_VARIABLE):
            end_with(int(parent))
        os.environ.setdefault("RCUTILS_CONSOLE_OUTPUT_FORMAT", "{message}")
        node = getattr(importlib.import_module(f"neurogen_ros.nodes.roles.{module}"), name)
        return node.main(executable, rest)

    run_program(run, functools.partial(interrupted_status, executable))


if __name__ == "__main__":
    main(sys.argv[1:])
