"""Check a command, and decide which nodes it needs."""

import importlib.util
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.shipped import share
from neurogen_ros.hardware.checks import check_back_end
from neurogen_ros.nodes.starting.discovery import discovery_environment
from neurogen_ros.nodes.starting.graph import PACKAGE, VIEWER, Graph, Process, claim_namespace
from neurogen_ros.runs.champion import DEFAULT_CHAMPION, load_champion
from neurogen_ros.runs.evaluator import Evaluator
from neurogen_ros.runs.files import claim, new_folder
from neurogen_ros.runs.folder import check_folder
from neurogen_ros.runs.problem import Problem
from neurogen_ros.runs.run import checked_evolution, folder_label
from neurogen_ros.settings.loading import load_settings
from neurogen_ros.settings.parts import make_task, plant_executable, plant_type
from neurogen_ros.settings.schema import Settings
from neurogen_ros.view.address import listening_socket

GraphCommand = Literal["evolve", "run", "score"]

LEADERS = {"evolve": "evolver", "run": "runner", "score": "scorer"}


def plan_graph(command: GraphCommand, subject: str | None, typed: Mapping[str, str]) -> Graph:
    """Check everything that can be checked before a node starts, and describe the nodes.

    Args:
        command: What the nodes are to do.
        subject: The experiment or the champion, if one was named.
        typed: The user's keys, which every node is given too.
    """
    if command == "evolve":
        settings = load_settings(subject, typed, "launch")
        keys = {"experiment": subject} if subject else {}
    else:
        settings = load_champion(subject, typed, command).settings.for_held_out_trials()
        keys = {"champion": subject or DEFAULT_CHAMPION}
        keys |= plant_type(settings).LIVE if command == "run" else {}
    keys |= {**typed, "autostart": "false"}
    _check(command, settings)
    claim_namespace(settings.namespace).close()  # so that no folder is made if it is taken
    if command == "evolve" or settings.record:
        keys["out"] = str(_reserve_folder(command, settings))
    arguments = [f"{key}:={value}" for key, value in keys.items()]

    executables = [plant_executable(settings)]
    if settings.controller:
        executables.append("controller")
    if settings.record:
        executables.append("recorder")
    if settings.view:
        executables.append(VIEWER)
    others = [Process(PACKAGE, executable, arguments) for executable in executables]
    if settings.rviz:
        others.append(_rviz(settings))
    return Graph(settings.namespace, Process(PACKAGE, LEADERS[command], arguments), others)


def _check(command: GraphCommand, settings: Settings) -> None:
    if importlib.util.find_spec("rclpy") is None:
        raise NeurogenError('this needs ROS 2: source it, or pip install ".[ros]"')
    if settings.rviz and not shutil.which("rviz2"):
        raise NeurogenError("rviz: rviz2 is not installed")
    if settings.view:
        listening_socket(settings.view_port).close()
    if command != "run":
        if not settings.controller:
            raise NeurogenError(f"controller: only run can do without one, not {command}")
        if not (settings.on_hardware or settings.enable_stamped_cmd_vel):
            raise NeurogenError("enable_stamped_cmd_vel: lockstep needs the commands' stamps")
    if settings.on_hardware:
        check_back_end(settings)
    if command == "evolve":
        checked_evolution(Problem.of(settings))
    elif command == "score":
        Evaluator(settings).check()
    else:
        make_task(settings).check()


def _reserve_folder(command: str, settings: Settings) -> Path:
    if not settings.out:
        return new_folder(folder_label(settings) if command == "evolve" else command)
    if command == "evolve":
        with claim(Path(settings.out)):
            check_folder(Path(settings.out), settings)
    return Path(settings.out)


def _rviz(settings: Settings) -> Process:
    remappings = [f"__ns:=/{settings.namespace.strip('/')}"]
    remappings += [f"/{topic}:={topic}" for topic in ("tf", "tf_static", "clock")]
    arguments = ["-d", str(share() / "config" / "khepera.rviz")]
    # Someone else's driver has frames of its own, and no map.
    arguments += [*(["-f", "odom"] if settings.plant == "ros" else []), "--ros-args"]
    arguments += ["-p", f"use_sim_time:={str(not settings.on_hardware).lower()}"]
    arguments += [word for remapping in remappings for word in ("-r", remapping)]
    environment = discovery_environment(settings.discovery, settings.plant)
    return Process("rviz2", "rviz2", arguments, environment)
