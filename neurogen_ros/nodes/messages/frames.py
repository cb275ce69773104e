"""The frames of REP 105: ``map`` to ``odom`` to ``base_link``, and the parts on that.

Messages are built through a function from a type's name to its class, because the recorder must
write ``tf2_msgs`` where ROS lacks it. rclpy's and rosbags' classes take the same keywords.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from neurogen_ros.formats.profile import Profile
from neurogen_ros.formats.sensors import FloorSensor, Lidar
from neurogen_ros.plants.kinematics import Pose

Types = Callable[[str], Any]

WHEELS = ("left_wheel", "right_wheel")  # links, and their joints


class Transform(NamedTuple):
    """Where a child frame is in its parent."""

    parent: str
    child: str
    pose: Pose
    height: float = 0.0


def moving_frames(in_map: Pose, in_odom: Pose) -> list[Transform]:
    """Return the robot's two transforms. Teleports and drift go into the first."""
    return [
        Transform("map", "odom", in_map.then(in_odom.inverse())),
        Transform("odom", "base_link", in_odom),
    ]


def fixed_frames(profile: Profile) -> list[Transform]:
    """Return each sensor's place, with x along its beam, and those of the wheels."""
    fixed = []
    for name, sensor in profile.named_sensors.items():
        heading = 0.0 if isinstance(sensor, FloorSensor) else math.radians(sensor.bearing)
        on_the_rim = Pose(heading=heading).then(Pose(profile.radius))
        placed = isinstance(sensor, Lidar | FloorSensor) and Pose(sensor.x, sensor.y, heading)
        fixed.append(Transform("base_link", name, placed or on_the_rim))
    for name, side in zip(WHEELS, (1, -1), strict=True):
        place = Pose(y=side * profile.wheel_separation / 2)
        fixed.append(Transform("base_link", name, place, profile.wheel_radius))
    return fixed


def tf_message(types: Types, stamp: Any, frames: list[Transform]) -> Any:
    """Return a ``tf2_msgs/TFMessage``."""
    transforms = [
        types("geometry_msgs/msg/TransformStamped")(
            header=types("std_msgs/msg/Header")(stamp=stamp, frame_id=parent),
            child_frame_id=child,
            transform=types("geometry_msgs/msg/Transform")(
                translation=types("geometry_msgs/msg/Vector3")(x=x, y=y, z=height),
                rotation=types("geometry_msgs/msg/Quaternion")(
                    x=0.0, y=0.0, z=math.sin(heading / 2), w=math.cos(heading / 2)
                ),
            ),
        )
        for parent, child, (x, y, heading), height in frames
    ]
    return types("tf2_msgs/msg/TFMessage")(transforms=transforms)


def write_pose(message: Any, pose: Pose) -> None:
    """Fill a ``geometry_msgs/Pose``."""
    message.position.x, message.position.y = pose.x, pose.y
    message.orientation.z = math.sin(pose.heading / 2)
    message.orientation.w = math.cos(pose.heading / 2)
