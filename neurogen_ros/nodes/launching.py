"""Start a graph's nodes under ``ros2 launch``."""

from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from neurogen_ros.errors import NeurogenError
from neurogen_ros.nodes.graph import LAUNCHED_VARIABLE, PACKAGE, Graph, Process, plan_graph
from neurogen_ros.settings.loading import refuse_foreign_keys
from neurogen_ros.settings.manual import keys_of, shipped_line

# What launch itself keeps among the arguments.
_LAUNCH_OWN = ("launch-prefix", "launch-prefix-filter", "ros_namespace", "ros_remaps")
_LAUNCH_OWN += ("global_params", "emulate_tty", "sigterm_timeout", "sigkill_timeout")  # type: ignore[assignment]


def launch_description(command: str, subject: str, **defaults: str) -> LaunchDescription:
    """Describe ``evolve`` or ``run``, whose ``subject`` is the experiment or the champion.

    Every argument defaults to nothing, which leaves it to the file. Our schema parses them,
    because launch would guess their types and overlook a misspelling.
    """
    meanings = {subject: f"A name or a file (default: maze). {shipped_line(command)[0]}"}
    for key in keys_of(command):
        usual = defaults.get(key.name, key.default)
        meanings[key.name] = key.meaning + (f" Unless a file sets it: {usual}." if usual else "")

    def start(context: LaunchContext) -> list[Node]:
        given = context.launch_configurations
        typed = {key: value for key, value in given.items() if value and key not in _LAUNCH_OWN}
        if typed.get("plant") != "hardware":
            typed = defaults | typed
        if pushed := given.get("ros_namespace"):
            typed["namespace"] = f"{pushed.rstrip('/')}/{typed.get('namespace', '')}".rstrip("/")
        refuse_foreign_keys(command, typed)
        graph = plan_graph(command, typed.pop(subject, None), typed)
        return [_node(graph, process) for process in (graph.leader, *graph.others)]

    arguments = [
        DeclareLaunchArgument(name, default_value="", description=meaning)
        for name, meaning in meanings.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def _node(graph: Graph, process: Process) -> Node:
    def on_exit(event: Any, context: LaunchContext) -> Shutdown | None:
        if context.is_shutdown or process.package != PACKAGE:
            return None
        if process is graph.leader and event.returncode == 0:
            return Shutdown(reason="finished")
        # Raising is the only way to make launch itself fail.
        raise NeurogenError(f"the node {process.executable} ended with status {event.returncode}")

    return Node(
        package=process.package,
        executable=process.executable,
        arguments=list(process.arguments),
        additional_env={**graph.environment, LAUNCHED_VARIABLE: "1", "PYTHONUNBUFFERED": "1"},
        output="screen",
        on_exit=on_exit,
    )
