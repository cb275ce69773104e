"""Turn a launch plan into actions of ``ros2 launch``."""

import shlex
from typing import Any

from ament_index_python.packages import get_package_prefix
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from neurogen_ros.errors import NeurogenError
from neurogen_ros.nodes.starting.graph import PACKAGE, Process
from neurogen_ros.nodes.starting.launch_plan import LaunchPlan, launch_arguments
from neurogen_ros.process import HOLD_INTERRUPTS


def launch_description(command: str) -> LaunchDescription:
    """Describe ``evolve`` or ``run``.

    Every argument defaults to nothing, which leaves it to the file. Our schema parses them,
    because launch would guess their types and overlook a misspelling.
    """
    prefix = get_package_prefix(PACKAGE)

    def start(context: LaunchContext) -> list[Node]:
        try:
            plan = LaunchPlan(prefix, command, context.launch_configurations)
        except KeyboardInterrupt:  # launch has heard it too
            return []
        wrapped = bool(context.launch_configurations.get("launch-prefix"))
        return [_node(plan, process, wrapped=wrapped) for process in plan.graph.processes]

    try:
        meanings = launch_arguments(prefix, command)
    except KeyboardInterrupt:
        return LaunchDescription()
    except NeurogenError as error:
        # Raised from here, it would be buried in launch's tries at other formats. It comes again.
        meanings = {"error": str(error)}
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=meaning)
        for name, meaning in meanings.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def _node(plan: LaunchPlan, process: Process, *, wrapped: bool) -> Node:
    def on_exit(event: Any, context: LaunchContext) -> Shutdown | None:
        finished = not context.is_shutdown and plan.finished_by(process, event.returncode)
        return Shutdown(reason="finished") if finished else None

    return Node(
        package=process.package,
        executable=process.executable,
        exec_name=process.executable,  # in the log, which would show the prefix's
        arguments=process.arguments,
        additional_env=plan.environment(process),
        prefix=None if wrapped or process.package != PACKAGE else shlex.join(HOLD_INTERRUPTS),
        output="screen",
        on_exit=on_exit,
    )
