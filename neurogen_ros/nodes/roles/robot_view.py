"""What viewers want of a robot, simulated or real. Each is published only while one listens."""

import functools
import importlib
import importlib.util
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from neurogen_ros.formats.profile import Profile
from neurogen_ros.hardware.back_end import Diagnosis
from neurogen_ros.nodes.messages import frames, topics
from neurogen_ros.nodes.roles.base import NeurogenNode
from neurogen_ros.plants.arena import Arena
from neurogen_ros.plants.base import Robot, Start
from neurogen_ros.plants.kinematics import Odometry, Pose

WHEEL_RADIUS = 0.0076  # m: 600 pulses of 0.08 mm to a turn
_HEIGHT = 0.03  # m
_LEVELS = {
    "ok": DiagnosticStatus.OK,
    "warn": DiagnosticStatus.WARN,
    "error": DiagnosticStatus.ERROR,
}


@functools.cache
def _ros_type(name: str) -> Any:
    package, _, kind = name.rpartition("/")
    return getattr(importlib.import_module(package.replace("/", ".")), kind)


class RobotView:
    """Ranges, odometry, pose, wheel joints, transforms, markers and health.

    Attributes:
        odometry: The plant updates this; the view publishes it.
    """

    def __init__(self, node: NeurogenNode, robot: Robot) -> None:
        self.robot, self._profile = robot, robot.profile
        self._name = node.get_fully_qualified_name()
        self.odometry = Odometry(self._profile.wheel_separation)
        self._ranges = [node.publisher(topics.range_topic(name)) for name in self._profile.names]
        self._range_messages = [_range_message(self._profile, n) for n in range(len(self._ranges))]
        self._odom, self._pose = node.publisher(topics.ODOM), node.publisher(topics.POSE)
        self._joints, self._world = (
            node.publisher(topics.JOINT_STATES),
            node.publisher(topics.WORLD),
        )
        self._health = node.publisher(topics.DIAGNOSTICS)
        self._shown_arena: Arena | None = None
        self._tf = None
        if importlib.util.find_spec("tf2_msgs"):  # PyPI's builds of ROS lack it
            kind = _ros_type("tf2_msgs/msg/TFMessage")
            self._tf = node.publisher(topics.Topic("tf", kind))
            self._static_tf = node.publisher(topics.Topic("tf_static", kind, latched=True))
            sensors = frames.sensor_frames(self._profile)
            self._static_tf.publish(frames.tf_message(_ros_type, topics.stamp_of(0), sensors))

    def show(self, time: int, pose: Callable[[], Pose], readings: Sequence[float]) -> None:
        """Publish one moment. ``pose`` gives the pose in the map, and is called only if wanted."""
        stamp = topics.stamp_of(time)
        for index, publisher in enumerate(self._ranges):
            if publisher.get_subscription_count():
                message = self._range_messages[index]
                message.header.stamp, message.range = stamp, self._range(index, readings[index])
                publisher.publish(message)
        if self._odom.get_subscription_count():
            self._odom.publish(self._odom_message(stamp))
        if self._joints.get_subscription_count():
            joints = topics.JOINT_STATES.type(
                name=["left_wheel", "right_wheel"],
                position=[metres / WHEEL_RADIUS for metres in self.odometry.rolled],
                velocity=[speed / WHEEL_RADIUS for speed in self.odometry.speeds],
            )
            joints.header.stamp = stamp
            self._joints.publish(joints)
        if self._pose.get_subscription_count():
            message = topics.POSE.type()
            message.header.stamp, message.header.frame_id = stamp, "map"
            frames.write_pose(message.pose, pose())
            self._pose.publish(message)
        if self._tf and self._tf.get_subscription_count():
            moving = frames.moving_frames(pose(), self.odometry.pose)
            self._tf.publish(frames.tf_message(_ros_type, stamp, moving))

    def show_world(self, time: int, start: Start) -> None:
        """Publish a start's walls, and a body that follows ``base_link``, unless they are up."""
        if (arena := self.robot.arena(start)) is not self._shown_arena:
            self._shown_arena = arena
            markers = [_walls(arena), *_body(self._profile.diameter)]
            markers[0].header.stamp = topics.stamp_of(time)
            self._world.publish(topics.WORLD.type(markers=markers))

    def show_health(self, time: int, diagnosis: Diagnosis) -> None:
        """Publish the state of the link."""
        level, message, values = diagnosis
        status = DiagnosticStatus(
            level=_LEVELS[level],
            name=f"{self._name}: link",
            message=message,
            hardware_id=self._profile.model,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        report = topics.DIAGNOSTICS.type(status=[status])
        report.header.stamp = topics.stamp_of(time)
        self._health.publish(report)

    def _range(self, index: int, reading: float) -> float:
        """Follow REP 117: minus infinity is too near to tell, and infinity is nothing seen."""
        sensor = self._profile.sensors[index]
        if reading >= self._profile.saturation:
            return -math.inf
        return sensor.gap_at(reading) if reading > self._profile.dark_level(sensor) else math.inf

    def _odom_message(self, stamp: Any) -> Any:
        message = topics.ODOM.type(child_frame_id="base_link")
        message.header.stamp, message.header.frame_id = stamp, "odom"
        frames.write_pose(message.pose.pose, self.odometry.pose)
        left, right = self.odometry.speeds
        message.twist.twist.linear.x = (left + right) / 2
        message.twist.twist.angular.z = (right - left) / self.odometry.separation
        return message


def _range_message(profile: Profile, index: int) -> Any:
    sensor, name = profile.sensors[index], profile.names[index]
    kind = topics.range_topic(name).type
    # The beam's angle is measured at the robot's centre; this one, at the sensor.
    half_width = (profile.diameter / 2 + sensor.reach) * math.tan(math.radians(profile.beam / 2))
    message = kind(
        radiation_type=kind.INFRARED,
        field_of_view=2 * math.atan(half_width / sensor.reach),
        min_range=sensor.gap_at(profile.saturation),
        max_range=sensor.reach,
    )
    message.header.frame_id = name
    return message


def _marker(name: str, frame: str, kind: int, size: Vector3, grey: float) -> Marker:
    marker = Marker(ns=name, type=kind, scale=size, frame_locked=True)
    marker.header.frame_id, marker.color = frame, ColorRGBA(r=grey, g=grey, b=grey, a=1.0)
    return marker


def _walls(arena: Arena) -> Marker:
    marker = _marker("walls", "map", Marker.LINE_LIST, Vector3(x=0.004), 0.9)
    ends = np.concatenate([np.stack([line[:-1], line[1:]], axis=1) for line in arena.outlines])
    marker.points = [Point(x=x, y=y) for x, y in ends.reshape(-1, 2).tolist()]
    return marker


def _body(diameter: float) -> list[Marker]:
    body = _marker(
        "body", "base_link", Marker.CYLINDER, Vector3(x=diameter, y=diameter, z=_HEIGHT), 0.6
    )
    nose = _marker(
        "nose", "base_link", Marker.ARROW, Vector3(x=diameter / 2, y=0.006, z=0.006), 0.1
    )
    body.pose.position.z, nose.pose.position.z = _HEIGHT / 2, _HEIGHT
    return [body, nose]
