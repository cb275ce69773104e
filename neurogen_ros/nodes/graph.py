"""Which nodes a command needs. Launch files and ``neurogen`` start them from this description."""

import errno
import hashlib
import importlib.util
import logging
import os
import shutil
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from neurogen_ros.errors import NeurogenError
from neurogen_ros.settings.loading import load_settings
from neurogen_ros.settings.schema import Settings
from neurogen_ros.settings.shipped import share

PARENT_VARIABLE = "NEUROGEN_ROS_PARENT"  # set for nodes that a graph started
LAUNCHED_VARIABLE = "NEUROGEN_ROS_LAUNCHED"
PACKAGE = "neurogen_ros"
_LEADERS = {"evolve": "evolver", "run": "runner", "score": "scorer"}


@dataclass(frozen=True)
class Process:
    """One node to start."""

    package: str
    executable: str
    arguments: tuple[str, ...]


@dataclass(frozen=True)
class Graph:
    """The nodes of one command. It ends when the leader does, and fails if another of ours does.

    Attributes:
        claim: Holds the namespace for as long as this object lives.
    """

    leader: Process
    others: list[Process]
    environment: dict[str, str]
    claim: socket.socket
    settings: Settings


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
        from neurogen_ros.runs.champion import DEFAULT_CHAMPION, load_champion

        if command == "run":
            typed = {"khepera.stop_on_contact": "false", **typed}
        settings = load_champion(subject, typed).settings
        source = {"champion": subject or DEFAULT_CHAMPION}
    _check(command, settings)
    claim = claim_namespace(settings.namespace)
    if command == "evolve" or settings.record:
        typed["out"] = str(_reserve_folder(command, settings))
    arguments = tuple(f"{key}:={value}" for key, value in {**source, **typed}.items())

    plant = "khepera_sim" if settings.on_khepera else "cartpole_sim"
    executables = ["khepera_bridge" if settings.plant == "hardware" else plant]
    executables += ["controller"] * settings.controller + ["recorder"] * settings.record
    others = [Process(PACKAGE, executable, arguments) for executable in executables]
    others += [_rviz(settings)] * settings.rviz
    environment = {PARENT_VARIABLE: str(os.getpid()), **discovery_environment(settings)}
    return Graph(
        Process(PACKAGE, _LEADERS[command], arguments), others, environment, claim, settings
    )


def announce(settings: Settings) -> None:
    """Say who can hear the nodes."""
    domain = os.environ.get("ROS_DOMAIN_ID") or "0"
    logging.getLogger(__name__).info(
        "Namespace %s, discovery %s, ROS domain %s", settings.namespace, settings.discovery, domain
    )


def discovery_environment(settings: Settings) -> dict[str, str]:
    """Return the variables that keep nodes on this host, or open them to the subnet."""
    peers = (
        ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER") if settings.discovery == "localhost" else ()
    )
    closed = {name: "" for name in peers if name in os.environ}
    return {"ROS_AUTOMATIC_DISCOVERY_RANGE": settings.discovery.upper(), **closed}


def claim_namespace(namespace: str) -> socket.socket:
    """Take a namespace on this host, at once and without a race, as discovery could not.

    The name of an abstract socket is the lock, because the kernel frees it however we die.
    """
    name = f"{os.environ.get('ROS_DOMAIN_ID') or 0}/{namespace.strip('/')}"
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0{PACKAGE}/{hashlib.sha256(name.encode()).hexdigest()}")
    except OSError as error:
        claim.close()
        if error.errno == errno.EADDRINUSE:
            raise namespace_taken(namespace) from None
        raise
    return claim


def namespace_taken(namespace: str) -> NeurogenError:
    """Return the refusal of a second plant."""
    return NeurogenError(
        f"namespace: a plant is already running in {namespace}; "
        "pick another, as with namespace:=robot2"
    )


def _check(command: str, settings: Settings) -> None:
    from neurogen_ros.runs.run import checked_task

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
    checked_task(settings)


def _reserve_folder(command: str, settings: Settings) -> Path:
    from neurogen_ros.runs.files import claim, new_folder
    from neurogen_ros.runs.folder import check_folder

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
    return Process("rviz2", "rviz2", tuple(arguments))
