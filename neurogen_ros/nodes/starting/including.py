"""Which of launch's configurations are meant for one of our files.

Launch keeps them all in one table: ours, an including file's own, and those left by the files that
it included before. Only the actions that are being visited can tell them apart, and only the call
stack has those.
"""

import inspect
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    ResetLaunchConfigurations,
)
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions

from launch import LaunchContext
from neurogen_ros.errors import resembles
from neurogen_ros.nodes.starting.launch_plan import LAUNCH_OWN

_SHARED = (*LAUNCH_OWN, "use_sim_time", "log_level")  # by custom, a whole launch has one of each


def own_configurations(context: LaunchContext, ours: Collection[str]) -> dict[str, Any]:
    """Return the arguments of our include, and those from further out that no file there declares.

    Args:
        context: In which our file is being visited.
        ours: The names of its arguments.
    """

    def text(value: Any) -> str:
        return perform_substitutions(context, normalize_to_list_of_substitutions(value))

    table, enclosing = context.launch_configurations, _enclosing_actions()
    includes = [own for own in enclosing if isinstance(own, IncludeLaunchDescription)]
    given: dict[str, Any] = {}
    for include in includes[:-1]:
        passed = ((text(name), value) for name, value in include.launch_arguments)
        given |= {name: text(value) for name, value in passed if resembles(name, ours)}
        for name in _declared_in(include.get_sub_entities()):
            given.pop(name, None)
    if not includes or any(map(_hides_the_rest, enclosing)):
        given = {name: value for name, value in table.items() if name in ours}
    names = [text(name) for include in includes[-1:] for name, _ in include.launch_arguments]
    given |= {name: table[name] for name in (*names, *_SHARED) if name in table}
    return {"ros_namespace": _pushed_namespace(context)} | given


def _enclosing_actions() -> list[Any]:
    """Return the includes and groups that are being visited, from the outermost."""
    frames = reversed([info.frame for info in inspect.stack(context=0)])
    values = (value for frame in frames for value in frame.f_locals.values())
    kinds = IncludeLaunchDescription, GroupAction
    return list(dict.fromkeys(value for value in values if isinstance(value, kinds)))


def _declared_in(entities: Iterable[Any]) -> Iterator[str]:
    for entity in entities:
        if isinstance(entity, DeclareLaunchArgument):
            yield entity.name
        elif not isinstance(entity, IncludeLaunchDescription):
            yield from _declared_in(entity.describe_sub_entities())


def _hides_the_rest(action: Any) -> bool:
    """Return whether it is a group with ``forwarding=False``, which passes on what it names."""
    return any(isinstance(own, ResetLaunchConfigurations) for own in action.get_sub_entities())


def _pushed_namespace(context: LaunchContext) -> str:
    """Such a group hides the namespace too, though nobody means it to."""
    hidden = vars(context).get("_LaunchContext__launch_configurations_stack", [])
    tables = [context.launch_configurations, *reversed(hidden)]
    return next((own["ros_namespace"] for own in tables if "ros_namespace" in own), "")
