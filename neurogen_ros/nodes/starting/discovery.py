"""Who can reach our nodes: this host alone, or the subnet."""

import logging
import os

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.shipped import share
from neurogen_ros.nodes.starting.graph import domain_id
from neurogen_ros.settings.schema import Settings

_TRANSPORTS = "FASTDDS_BUILTIN_TRANSPORTS"
# Each of these could open a node to other hosts.
_OPENINGS = (
    *("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS2_EASY_MODE", "ROS_LOCALHOST_ONLY"),
    *("FASTDDS_ENVIRONMENT_FILE", _TRANSPORTS),
)


def discovery_environment(discovery: str, plant: str = "sim") -> dict[str, str]:
    """Return the variables that keep nodes on this host, or open them to the subnet.

    ROS's own LOCALHOST range, which ROS_LOCALHOST_ONLY also picks, seeks no other host but listens
    to all. So Fast DDS gets a profile that binds it to loopback, and ROS is told to leave that be.

    With another's driver there is no shared memory. A process that dies or is suspended while it
    holds some can stall the others for seconds, and with them the robot's stop.
    """
    if discovery == "subnet":
        transports = {_TRANSPORTS: os.environ.get(_TRANSPORTS) or "UDPv4"} if plant == "ros" else {}
        return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", **transports}
    closed = {name: "" for name in _OPENINGS if name in os.environ}
    if "fastrtps" not in _middleware():
        return closed | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    profile = share() / "config" / ("loopback_udp.xml" if plant == "ros" else "loopback.xml")
    if not profile.is_file():  # Fast DDS would go on without it
        raise NeurogenError(f"there is no {profile}; reinstall the package")
    return closed | {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(profile),
        "FASTDDS_DEFAULT_PROFILES_FILE": str(profile),  # its name from Fast DDS 3 on
    }


def announce(settings: Settings, namespace: str) -> None:
    """Say who can reach the nodes."""
    domain, reach = domain_id(), reach_of(settings.discovery, _middleware())
    logging.getLogger(__name__).info("Namespace %s, ROS domain %s, %s", namespace, domain, reach)


def reach_of(discovery: str, middleware: str) -> str:
    """Return in words what holds under a middleware, such as ``rmw_fastrtps_cpp``."""
    if "fastrtps" not in middleware and "cyclonedds" not in middleware:
        return f"open to whomever {middleware} is set up to reach: discovery has no sure effect"
    if discovery == "subnet" and os.environ.get("ROS_LOCALHOST_ONLY") != "1":
        return "open to the subnet"
    if discovery == "localhost" and "fastrtps" in middleware:
        return "open to this host alone"
    cause = "ROS_LOCALHOST_ONLY" if discovery == "subnet" else middleware
    return f"open to this host, and under {cause} to any other that names it as a static peer"


def _middleware() -> str:
    from rclpy.utilities import get_rmw_implementation_identifier  # planning checks that it exists

    return get_rmw_implementation_identifier()
