"""What is drawn, from ROS messages. These may be rclpy's, or those that rosbags reads."""

from typing import Any

import numpy as np
from pydantic import ValidationError

from neurogen_ros.drawing.episode import FloorPlan
from neurogen_ros.formats.profile import Profile
from neurogen_ros.network.batch import working_part
from neurogen_ros.network.network import Network
from neurogen_ros.plants.base import LAMP, Floats
from neurogen_ros.plants.kinematics import Pose


def pose_values(message: Any) -> dict[str, float]:
    """Read a ``PoseStamped`` or an ``Odometry``."""
    return Pose.of(getattr(message.pose, "pose", message.pose))._asdict()


def named_values(message: Any) -> dict[str, float]:
    """Read a ``JointState``."""
    return dict(zip(message.name, message.position.tolist(), strict=False))


def lamp_values(message: Any) -> dict[str, float]:
    """Read one on the topic ``lamps``."""
    return {LAMP + name: level for name, level in named_values(message).items()}


def floor_plan(message: Any) -> FloorPlan:
    """Read the markers of the topic ``world``."""
    markers = {marker.ns: marker for marker in message.markers}

    def points(name: str, each: int) -> Floats:
        found = markers[name].points if name in markers else []
        whole = found[: len(found) // each * each]
        return np.reshape([(point.x, point.y) for point in whole], (-1, each, 2))

    shades = [colour.r for colour in markers["patches"].colors[::3]] if "patches" in markers else []
    return FloorPlan(
        points("walls", 2).reshape(-1, 4),
        list(points("solids", 3)),
        list(zip(points("patches", 3), shades, strict=False)),
        points("lamps", 1).reshape(-1, 2),
    )


def profile_of(message: Any) -> Profile | None:
    """Read the topic ``profile``; None for someone else's text on a topic of that name."""
    try:
        return Profile.model_validate_json(message.data)
    except ValidationError:
        return None


def network_of(message: Any) -> Network | None:
    """Do the same for the topic ``network``."""
    try:
        return working_part(Network.model_validate_json(message.data))
    except ValidationError:
        return None
