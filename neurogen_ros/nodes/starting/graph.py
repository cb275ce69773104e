"""The nodes of one command, and how it ends, for launch files and ``neurogen`` alike.

The launch files run on the system's Python, so this imports only the standard library.
"""

import dataclasses
import errno
import hashlib
import json
import os
import signal
import socket
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from neurogen_ros.errors import NeurogenError
from neurogen_ros.process import INTERRUPTED

PARENT_VARIABLE = "NEUROGEN_ROS_PARENT"  # set for nodes that a graph started
LAUNCHED_VARIABLE = "NEUROGEN_ROS_LAUNCHED"
PACKAGE = "neurogen_ros"
# Ours would be empty, and ROS does not start without a home folder that it can write them to.
NO_LOG_FILE = ("--ros-args", "--disable-external-lib-logs", "--")
VIEWER = "viewer"  # the one node of ours that a command can go on without


@dataclass(frozen=True, eq=False)
class Process:
    """One node to start, and what to add to its environment."""

    package: str
    executable: str
    arguments: list[str]
    environment: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Graph:
    """The nodes of one command. It ends when the leader does, and fails if another of ours does."""

    namespace: str
    leader: Process
    others: list[Process]

    @property
    def processes(self) -> list[Process]:
        """All of them, in the order of starting."""
        return [self.leader, *self.others]

    def is_ended_by(self, process: Process, status: int) -> bool:
        """Return whether a process's exit ends the graph, which then has the same status.

        Raises:
            NeurogenError: if it fails the graph, and has not said why as a leader does.
        """
        if process.package != PACKAGE or process.executable == VIEWER:
            return False
        if process is self.leader and status >= 0:
            return True
        raise NeurogenError(exit_message(process, status))

    def to_json(self) -> str:
        """Return the graph as one line."""
        return json.dumps(dataclasses.asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Return the graph that ``to_json`` wrote."""
        data = json.loads(text)
        others = [Process(**fields) for fields in data["others"]]
        return cls(data["namespace"], Process(**data["leader"]), others)


def split_arguments(arguments: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """Return our ``key:=value`` pairs, and ROS's arguments from ``--ros-args`` on."""
    split = arguments.index("--ros-args") if "--ros-args" in arguments else len(arguments)
    return arguments[:split], arguments[split:]


def in_graph() -> bool:
    """Whether a command started this node. It gives all of its nodes all of its keys."""
    return PARENT_VARIABLE in os.environ


def domain_id() -> str:
    """Return the ROS domain of this process and of the nodes that it starts."""
    return os.environ.get("ROS_DOMAIN_ID") or "0"


def exit_message(process: Process, status: int) -> str:
    """Say how a node ended. Below zero, a status is the signal that killed it."""
    how = f"was killed by {signal.Signals(-status).name}" if status < 0 else f"ended ({status})"
    return f"the node {process.executable} {how}, so the others were stopped"


def interrupted_status(executable: str, number: int = signal.SIGINT) -> int:
    """Return a node's status after a signal: the usual way to end, unless it had work to finish.

    After Ctrl-C, launch would report any other status as a crash.
    """
    is_launched_ctrl_c = number == signal.SIGINT and LAUNCHED_VARIABLE in os.environ
    return INTERRUPTED if executable in ("evolver", "scorer") and not is_launched_ctrl_c else 0


def claim_namespace(namespace: str) -> socket.socket:
    """Take a namespace on this host, at once and without a race, as discovery could not.

    The name of an abstract socket is the lock, because the kernel frees it however we die.
    """
    name = f"{domain_id()}/{namespace.strip('/')}"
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
