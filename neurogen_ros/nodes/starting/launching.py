"""Turn a launch plan into actions of ``ros2 launch``."""

import shlex
from typing import Any

from ament_index_python.packages import get_package_prefix
from launch.actions import DeclareLaunchArgument, EmitEvent, GroupAction, LogInfo, OpaqueFunction
from launch.events import matches_action
from launch.events.process import ShutdownProcess
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from neurogen_ros.errors import NeurogenError
from neurogen_ros.nodes.starting.graph import PACKAGE, Process
from neurogen_ros.nodes.starting.including import own_configurations
from neurogen_ros.nodes.starting.launch_plan import LaunchPlan, launch_arguments
from neurogen_ros.process import HOLD_INTERRUPTS


def launch_description(command: str) -> LaunchDescription:
    """Describe ``evolve`` or ``run``.

    Every argument defaults to nothing, which leaves it to the file. Our schema parses them,
    because launch would guess their types and overlook a misspelling.
    """
    prefix = get_package_prefix(PACKAGE)

    def start(context: LaunchContext) -> list[Any]:
        given = own_configurations(context, meanings)
        try:
            plan = LaunchPlan(prefix, command, given)
        except KeyboardInterrupt:  # launch has heard it too
            return []
        nodes = _nodes(plan, wrapped=bool(given.get("launch-prefix")))
        table = context.launch_configurations
        if others := [name for name in meanings if table.get(name) and name not in given]:
            words = f"Not passed to this include of {PACKAGE}, so not used: {', '.join(others)}"
            return [LogInfo(msg=words), *nodes]
        return nodes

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
    # In a group, our empty defaults do not take the place of an including file's.
    return LaunchDescription([GroupAction(arguments), OpaqueFunction(function=start)])


def _nodes(plan: LaunchPlan, *, wrapped: bool) -> list[Node]:
    """Return nodes that end together. Any others in the launch go on."""

    def on_exit(process: Process, status: int, context: LaunchContext) -> list[EmitEvent]:
        try:
            if context.is_shutdown or not plan.finished_by(process, status):
                return []
        except NeurogenError as error:
            # This makes the launch fail once it ends. Raising would end it now.
            context.asyncio_loop.call_exception_handler({"message": f"error: {error}"})
        return [EmitEvent(event=ShutdownProcess(process_matcher=matches_action(n))) for n in nodes]

    def node(process: Process) -> Node:
        is_ours = process.package == PACKAGE
        return Node(
            package=process.package,
            executable=process.executable,
            namespace="/" + plan.graph.namespace.lstrip("/"),
            exec_name=process.executable,  # in the log, which would show the prefix's
            arguments=process.arguments,
            ros_arguments=plan.ros_arguments if is_ours else None,
            additional_env=plan.environment(process),
            prefix=shlex.join(HOLD_INTERRUPTS) if is_ours and not wrapped else None,
            output="screen",
            on_exit=lambda event, context: on_exit(process, event.returncode, context),
        )

    nodes = list(map(node, plan.graph.processes))
    return nodes
