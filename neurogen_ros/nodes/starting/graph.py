"""The nodes of one command, as launch files and ``neurogen`` start them.

The launch files run on the system's Python, so this imports only the standard library.
"""

import dataclasses
import errno
import hashlib
import json
import os
import socket
from dataclasses import dataclass, field
from typing import Self

from neurogen_ros.errors import NeurogenError

PARENT_VARIABLE = "NEUROGEN_ROS_PARENT"  # set for nodes that a graph started
LAUNCHED_VARIABLE = "NEUROGEN_ROS_LAUNCHED"
PACKAGE = "neurogen_ros"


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

    def to_json(self) -> str:
        """Return the graph as one line."""
        return json.dumps(dataclasses.asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Return the graph that ``to_json`` wrote."""
        data = json.loads(text)
        others = [Process(**fields) for fields in data["others"]]
        return cls(data["namespace"], Process(**data["leader"]), others)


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
