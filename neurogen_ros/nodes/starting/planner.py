"""The ``neurogen_planner`` executable, which does for a launch file what needs our libraries.

``neurogen_planner COMMAND --describe`` prints the meaning of each argument, and
``neurogen_planner COMMAND key:=value ... [--ros-args ...]`` the graph of nodes, as JSON.
"""

import json
import sys
from typing import NoReturn

from neurogen_ros.errors import NeurogenError
from neurogen_ros.nodes.starting.graph import VIEWER, split_arguments
from neurogen_ros.process import run_program

_SUBJECTS = {"evolve": "experiment", "run": "champion"}
_DEFAULTS = {"evolve": {"evaluation": "service"}, "run": {}}  # in simulation


def main() -> NoReturn:
    """Answer the request in the arguments."""
    run_program(lambda: print(_answer(*sys.argv[1:] or [""])))


def _answer(command: str, *arguments: str) -> str:
    if command not in _SUBJECTS:
        raise NeurogenError("this serves the launch files; use ros2 launch, or neurogen")
    return _meanings(command) if arguments == ("--describe",) else _graph(command, arguments)


def _meanings(command: str) -> str:
    from neurogen_ros.settings.manual import possible_entries, shipped_line

    meanings = {_SUBJECTS[command]: f"A name or a file (default: maze). {shipped_line(command)[0]}"}
    for key in possible_entries("launch" if command == "evolve" else "run"):
        usual = _DEFAULTS[command].get(key.name, key.value)
        meanings[key.name] = key.meaning + (f" Unless a file sets it: {usual}." if usual else "")
    return json.dumps(meanings)


def _graph(command: str, arguments: tuple[str, ...]) -> str:
    from neurogen_ros.nodes.starting.planning import LEADERS, plan_graph
    from neurogen_ros.settings.layers import parse_pairs

    pairs, for_ros = split_arguments(arguments)
    typed = parse_pairs(pairs)
    if for_ros:
        from neurogen_ros.nodes.starting.parameters import node_parameters

        nodes = [LEADERS[command], "plant", "controller", "recorder", VIEWER]
        typed = node_parameters(nodes, typed.get("namespace"), for_ros) | typed
    if typed.get("plant", "sim") == "sim":
        typed = _DEFAULTS[command] | typed
    subject = typed.pop(_SUBJECTS[command], None)
    return plan_graph("evolve" if command == "evolve" else "run", subject, typed).to_json()
