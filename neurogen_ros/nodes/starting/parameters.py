"""Read the parameters among some ROS arguments, before the nodes that they are for exist.

It takes a node to read them, and they may set ``discovery``, which Fast DDS fixes for a whole
process at its first node. So they are read in another process.
"""

import json
import logging
import os
import subprocess
import sys
from collections.abc import Sequence

import rclpy
from rclpy.node import Node

from neurogen_ros.errors import NeurogenError, resembles
from neurogen_ros.nodes.starting.discovery import discovery_environment
from neurogen_ros.nodes.starting.graph import NO_LOG_FILE
from neurogen_ros.process import run_program
from neurogen_ros.settings.parts import all_keys

_ROS_OWN = ("use_sim_time", "start_type_description_service")
_OTHER_NODE = "any_other_node"


def node_parameters(
    nodes: Sequence[str], namespace: str | None, ros_arguments: Sequence[str]
) -> dict[str, str]:
    """Return the parameters of some nodes, which must agree, as typed keys.

    One that is set for every node, and is not spelt like any of ours, is left to the others.
    """
    if not {"-p", "--param", "--params-file"} & set(ros_arguments):
        return {}
    names = ",".join([*nodes, _OTHER_NODE])
    command = [sys.executable, "-P", "-m", __name__, names, namespace or "/", *ros_arguments]
    environment = os.environ | discovery_environment("localhost")
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().splitlines()[-1].removeprefix("error: ")
        raise NeurogenError(f"bad ROS arguments: {cause}")
    *ours, shared = json.loads(done.stdout.splitlines()[-1])
    keys = [*all_keys(), "experiment", "champion", "start.x", "start.y", "start.heading"]
    if foreign := [key for key in shared if not resembles(key, keys)]:
        logging.getLogger(__name__).info("Left to other nodes: %s", ", ".join(foreign))
    typed: dict[str, str] = {}
    for node, values in zip(nodes, ours, strict=True):
        for key, value in values.items():
            if key not in foreign and typed.setdefault(key, value) != value:
                problem = f"the {node} has {value}, but another node {typed[key]}"
                raise NeurogenError(f"{key}: {problem}; the nodes of one launch share it")
    return typed


def _print_parameters() -> None:
    names, namespace, *arguments = sys.argv[1:]
    context = rclpy.Context()
    try:
        context.init(["parameters", *NO_LOG_FILE, *arguments], initialize_logging=False)
        print(json.dumps([_parameters_of(name, namespace, context) for name in names.split(",")]))
    except Exception as error:  # rclpy has many, with no base of their own
        raise NeurogenError(" ".join(str(error).split())) from None
    context.shutdown()


def _parameters_of(name: str, namespace: str, context: rclpy.Context) -> dict[str, str]:
    node = Node(
        name,
        namespace=namespace,
        context=context,
        enable_rosout=False,
        start_parameter_services=False,
        automatically_declare_parameters_from_overrides=True,
    )
    values = {key: parameter.value for key, parameter in node.get_parameters_by_prefix("").items()}
    node.destroy_node()
    # As text, so that 1 serves for 1.0 and the schema alone decides the type.
    return {
        key: str(value) if isinstance(value, int | float | str) else json.dumps(list(value))
        for key, value in values.items()
        if key not in _ROS_OWN
    }


if __name__ == "__main__":
    run_program(_print_parameters)
