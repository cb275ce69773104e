"""Check a command, and decide which nodes it needs."""

import importlib.util
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.shipped import share
from neurogen_ros.nodes.starting.discovery import discovery_environment
from neurogen_ros.nodes.starting.graph import PACKAGE, Graph, Process, claim_namespace
from neurogen_ros.runs.champion import DEFAULT_CHAMPION, load_champion
from neurogen_ros.runs.files import claim, new_folder
from neurogen_ros.runs.folder import check_folder
from neurogen_ros.runs.run import check_search, checked_task
from neurogen_ros.settings.loading import load_settings
from neurogen_ros.settings.schema import Settings

_LEADERS = {"evolve": "evolver", "run": "runner", "score": "scorer"}


def plan_graph(command: str, subject: str | None, typed: Mapping[str, str]) -> Graph:
    """Check everything that can be checked before a node starts, and describe the nodes.

    Args:
        command: ``evolve``, ``run`` or ``score``.
        subject: The experiment or the champion, if one was named.
        typed: The user's keys, which every node is given too.
    """
    typed = {**typed, "autostart": "false"}
    if command == "evolve":
        settings = load_settings(subject, typed)
        source = {"experiment": subject} if subject else {}
    else:
        if command == "run":
            typed = {"khepera.stop_on_contact": "false", **typed}
        settings = load_champion(subject, typed).settings.for_held_out_trials()
        source = {"champion": subject or DEFAULT_CHAMPION}
    _check(command, settings)
    claim_namespace(settings.namespace).close()  # so that no folder is made if it is taken
    if command == "evolve" or settings.record:
        typed["out"] = str(_reserve_folder(command, settings))
    arguments = [f"{key}:={value}" for key, value in {**source, **typed}.items()]

    plant = "khepera_sim" if settings.on_khepera else "cartpole_sim"
    executables = ["khepera_bridge" if settings.plant == "hardware" else plant]
    executables += ["controller"] * settings.controller + ["recorder"] * settings.record
    others = [Process(PACKAGE, executable, arguments) for executable in executables]
    if settings.rviz:
        others.append(_rviz(settings))
    return Graph(settings.namespace, Process(PACKAGE, _LEADERS[command], arguments), others)


def _check(command: str, settings: Settings) -> None:
    if importlib.util.find_spec("rclpy") is None:
        raise NeurogenError('this needs ROS 2: source it, or pip install ".[ros]"')
    if settings.rviz and not shutil.which("rviz2"):
        raise NeurogenError("rviz: rviz2 is not installed")
    if command != "run":
        if not settings.controller:
            raise NeurogenError(f"controller: only run can do without one, not {command}")
        if settings.plant == "sim" and not settings.enable_stamped_cmd_vel:
            raise NeurogenError("enable_stamped_cmd_vel: lockstep needs the commands' stamps")
    if settings.port and "://" not in settings.port and not os.path.exists(settings.port):
        raise NeurogenError(f"port: there is no {settings.port}")
    task = checked_task(settings)
    if command == "evolve":
        check_search(task, settings)


def _reserve_folder(command: str, settings: Settings) -> Path:
    if not settings.out:
        return new_folder(settings.task if command == "evolve" else command)
    if command == "evolve":
        with claim(Path(settings.out)):
            check_folder(Path(settings.out), settings)
    return Path(settings.out)


def _rviz(settings: Settings) -> Process:
    remappings = [f"__ns:=/{settings.namespace.strip('/')}"]
    remappings += [f"/{topic}:={topic}" for topic in ("tf", "tf_static", "clock")]
    arguments = ["-d", str(share() / "config" / "khepera.rviz"), "--ros-args"]
    arguments += ["-p", f"use_sim_time:={str(settings.plant == 'sim').lower()}"]
    arguments += [word for remapping in remappings for word in ("-r", remapping)]
    return Process("rviz2", "rviz2", arguments, discovery_environment(settings.discovery))
