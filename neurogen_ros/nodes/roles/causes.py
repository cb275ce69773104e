"""Say why a driver's topic is silent, from what discovery shows."""

from collections.abc import Collection, Sequence
from typing import Any

from rclpy.qos import QoSCompatibility, QoSProfile, qos_check_compatible

from neurogen_ros.nodes.messages.topics import RELAYED_COMMANDS
from neurogen_ros.nodes.roles.base import NeurogenNode
from neurogen_ros.nodes.starting.graph import domain_id

_MOST_NAMED = 3


def why_silent(node: NeurogenNode, topic: str, type_name: str) -> str:
    """Return the likely cause, in words that follow the name of a sensor's topic."""
    publishers = node.get_publishers_info_by_topic(topic)
    if not publishers:
        return f"has no publisher: {_why_absent(node, [type_name])}"
    if right := [info for info in publishers if info.topic_type == type_name]:
        return (
            f"is offered by {right[0].node_name}, but nothing arrives, though our QoS takes any; "
            "is the sensor off, a simulator paused, or a firewall or a container in the way?"
        )
    return _wrong_type(publishers[0], [type_name])


def why_unheard(node: NeurogenNode, topic: str, types: Collection[str], qos: QoSProfile) -> str:
    """Do the same for the topic of commands."""
    subscribers = node.get_subscriptions_info_by_topic(topic)
    if not subscribers:
        return f"has no subscriber: {_why_absent(node, types)}"
    right = [info for info in subscribers if info.topic_type in types]
    if not right:
        return _wrong_type(subscribers[0], types)
    verdict, reason = qos_check_compatible(qos, right[0].qos_profile)
    if verdict == QoSCompatibility.ERROR:
        return f"has a QoS at {right[0].node_name} that we cannot meet: {reason.rstrip(';')}"
    return f"is not yet connected to {right[0].node_name}"


def _wrong_type(info: Any, types: Collection[str]) -> str:
    return f"has the type {info.topic_type} at {info.node_name}, not {' or '.join(types)}"


def _why_absent(node: NeurogenNode, types: Collection[str]) -> str:
    if others := _topics_of_others(node, types):
        named = ", ".join(others[:_MOST_NAMED])
        return f"is it {named}? Give namespace:=, or name the topic in the robot's profile"
    domain = f"is the driver running, in ROS_DOMAIN_ID {domain_id()}?"
    if node.settings.discovery == "localhost":
        return f"{domain} If it is on another host, add discovery:=subnet"
    return f"{domain} Its discovery range must be SUBNET too"


def _topics_of_others(node: NeurogenNode, types: Collection[str]) -> Sequence[str]:
    """Return the topics of some types that this node does not use."""
    own = {link.topic_name for link in (*node.subscriptions, *node.publishers)}
    own.add(node.resolve_topic_name(RELAYED_COMMANDS))
    topics = node.get_topic_names_and_types()
    return sorted(name for name, kinds in topics if name not in own and set(kinds) & set(types))
