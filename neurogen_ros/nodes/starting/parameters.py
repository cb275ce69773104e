"""Read the parameters among a node's ROS arguments, before that node exists.

It takes a node to read them, and they may set ``discovery``, which Fast DDS fixes for a whole
process at its first node. So they are read in another process.
"""

import json
import os
import subprocess
import sys
from typing import Any

import rclpy
from rclpy.node import Node

from neurogen_ros.errors import NeurogenError
from neurogen_ros.nodes.starting.discovery import discovery_environment
from neurogen_ros.process import run_program

_ROS_OWN = ("use_sim_time", "start_type_description_service")


def parameter_overrides(ros_arguments: list[str]) -> dict[str, Any]:
    """Return the parameters for the node that ``ros_arguments[0]`` names."""
    if not {"-p", "--param", "--params-file"} & set(ros_arguments):
        return {}
    command = [sys.executable, "-P", "-m", __name__, *ros_arguments]
    environment = os.environ | discovery_environment("localhost")
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise NeurogenError(f"bad ROS arguments: {done.stderr.strip().splitlines()[-1]}")
    return json.loads(done.stdout.splitlines()[-1])


def _print_overrides() -> None:
    context = rclpy.Context()
    context.init(sys.argv[1:], initialize_logging=False)
    node = Node(
        sys.argv[1],
        context=context,
        enable_rosout=False,
        automatically_declare_parameters_from_overrides=True,
    )
    values = {key: parameter.value for key, parameter in node.get_parameters_by_prefix("").items()}
    node.destroy_node()
    context.shutdown()
    # As text, so that 1 serves for 1.0 and the schema alone decides the type.
    typed = {
        key: value if isinstance(value, list) else str(value)
        for key, value in values.items()
        if key not in _ROS_OWN
    }
    print(json.dumps(typed))


if __name__ == "__main__":
    run_program(_print_overrides)
