"""What viewers want of a robot, simulated or real. Each is published only while one listens."""

import functools
import importlib
import importlib.util
from collections.abc import Callable, Sequence
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from neurogen_ros.drawing.beams import Beams
from neurogen_ros.formats.profile import Profile
from neurogen_ros.hardware.back_end import Diagnosis
from neurogen_ros.nodes.messages import frames, topics
from neurogen_ros.nodes.messages.description import robot_description
from neurogen_ros.nodes.messages.markers import beams_marker, world_markers
from neurogen_ros.nodes.messages.sensors import sensor_message, sensor_topics
from neurogen_ros.nodes.roles.base import NeurogenNode
from neurogen_ros.plants.arena import Arena
from neurogen_ros.plants.base import Robot, Start
from neurogen_ros.plants.kinematics import Odometry, Pose

_LEVELS = {
    "ok": DiagnosticStatus.OK,
    "warn": DiagnosticStatus.WARN,
    "error": DiagnosticStatus.ERROR,
}


@functools.cache
def _ros_type(name: str) -> Any:
    package, _, kind = name.rpartition("/")
    return getattr(importlib.import_module(package.replace("/", ".")), kind)


class PoseView:
    """Pose, markers and health: what we add to the topics of someone else's driver.

    Attributes:
        odometry: The plant updates this.
    """

    def __init__(self, node: NeurogenNode, robot: Robot) -> None:
        self.robot, self._profile = robot, robot.profile
        self._name = node.get_fully_qualified_name()
        self.odometry = Odometry(self._profile.wheel_separation)
        self._pose, self._world = node.publisher(topics.POSE), node.publisher(topics.WORLD)
        self._health = node.publisher(topics.DIAGNOSTICS)
        self._beams, self._latched_profile = map(node.publisher, (topics.BEAMS, topics.PROFILE))
        self._shown_arena: Arena | None = None
        self._set_profile(robot.profile)

    def show(self, time: int, pose: Callable[[], Pose], readings: Sequence[float]) -> None:
        """Publish one moment. ``pose`` gives the pose in the map, and is called only if wanted."""
        if self._pose.get_subscription_count():
            message = topics.POSE.type()
            message.header.stamp, message.header.frame_id = topics.stamp_of(time), "map"
            frames.write_pose(message.pose, pose())
            self._pose.publish(message)
        if self._beams.get_subscription_count():
            beams = self._beams_of(dict(zip(self._profile.names, readings, strict=False)))
            self._beams.publish(beams_marker(beams, self._profile))

    def show_start(self, time: int, start: Start) -> None:
        """Take up a start's robot, and publish its world unless that is up."""
        if (profile := self.robot.profiles[self.robot.robot_of(start)]) is not self._profile:
            self._set_profile(profile)
        if (arena := self.robot.arena(start)) is not self._shown_arena:
            self._shown_arena, markers = arena, world_markers(arena, self._profile)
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

    def _set_profile(self, profile: Profile) -> None:
        self._profile, self._beams_of = profile, Beams(profile)
        self.odometry.separation = profile.wheel_separation
        self._latched_profile.publish(topics.PROFILE.type(data=profile.model_dump_json()))


class RobotView(PoseView):
    """Also all that a driver would publish: sensors, odometry, joints, frames and description."""

    def __init__(self, node: NeurogenNode, robot: Robot) -> None:
        super().__init__(node, robot)
        self._publishers = [node.publisher(own.topic) for own in sensor_topics(self._profile)]
        self._odom, self._joints = node.publisher(topics.ODOM), node.publisher(topics.JOINT_STATES)
        self._description = node.publisher(topics.DESCRIPTION)
        self._tf = None
        if importlib.util.find_spec("tf2_msgs"):  # PyPI's builds of ROS lack it
            kind = _ros_type("tf2_msgs/msg/TFMessage")
            self._tf = node.publisher(topics.Topic("tf", kind))
            self._static_tf = node.publisher(topics.Topic("tf_static", kind, latched=True, depth=1))
        self._describe()

    def show(self, time: int, pose: Callable[[], Pose], readings: Sequence[float]) -> None:
        """Add those."""
        stamp = topics.stamp_of(time)
        for own, publisher in zip(self._sensors, self._publishers, strict=True):
            if publisher.get_subscription_count():
                message = sensor_message(self._profile, own, readings)
                message.header.stamp = stamp
                publisher.publish(message)
        if self._odom.get_subscription_count():
            self._odom.publish(self._odom_message(stamp))
        if self._joints.get_subscription_count():
            self._joints.publish(self._joints_message(stamp))
        super().show(time, pose, readings)
        if self._tf and self._tf.get_subscription_count():
            moving = frames.moving_frames(pose(), self.odometry.pose)
            self._tf.publish(frames.tf_message(_ros_type, stamp, moving))

    def show_start(self, time: int, start: Start) -> None:
        """Also describe its robot, if that is another."""
        before = self._profile
        super().show_start(time, start)
        if self._profile is not before:
            self._describe()

    def _describe(self) -> None:
        self._sensors = sensor_topics(self._profile)
        self._description.publish(topics.DESCRIPTION.type(data=robot_description(self._profile)))
        if self._tf:
            fixed = frames.fixed_frames(self._profile)
            self._static_tf.publish(frames.tf_message(_ros_type, topics.stamp_of(0), fixed))

    def _odom_message(self, stamp: Any) -> Any:
        message = topics.ODOM.type(child_frame_id="base_link")
        message.header.stamp, message.header.frame_id = stamp, "odom"
        frames.write_pose(message.pose.pose, self.odometry.pose)
        left, right = self.odometry.speeds
        message.twist.twist.linear.x = (left + right) / 2
        message.twist.twist.angular.z = (right - left) / self.odometry.separation
        return message

    def _joints_message(self, stamp: Any) -> Any:
        radius = self._profile.wheel_radius
        message = topics.JOINT_STATES.type(
            name=list(frames.WHEELS),
            position=[metres / radius for metres in self.odometry.rolled],
            velocity=[speed / radius for speed in self.odometry.speeds],
        )
        message.header.stamp = stamp
        return message
