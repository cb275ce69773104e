"""Listen to the sensors and the odometry of someone else's driver."""

import dataclasses
import math
import time
from typing import Any

from neurogen_ros.formats.profile import Profile
from neurogen_ros.formats.sensors import InfraredSensor, Lidar, LightSensor, RangeSensor
from neurogen_ros.hardware.back_end import BLIND_LIMIT
from neurogen_ros.hardware.ranges import BlindError, Sectors, infrared_counts, range_metres
from neurogen_ros.hardware.timing import Freshness
from neurogen_ros.nodes.messages import topics
from neurogen_ros.nodes.messages.sensors import SensorTopic, driver_odometry
from neurogen_ros.nodes.roles.base import NeurogenNode
from neurogen_ros.nodes.roles.causes import why_silent
from neurogen_ros.plants.kinematics import Pose, travel_of

_LEAP = 0.05  # m that a wheel may seem to roll beyond twice its top speed
_LOST = 1.0  # s after which odometry counts as gone


def _latest(topic: topics.Topic) -> topics.Topic:
    return dataclasses.replace(topic, depth=1)


def _times(message: Any, info: dict[str, int]) -> tuple[float, float]:
    """Return a message's stamp, and when it came: it may have waited while we were suspended."""
    received = info["received_timestamp"] or time.time_ns()
    waited = max(0, time.time_ns() - received) / topics.NANOSECONDS
    stamp = topics.nanoseconds_of(message.header.stamp) or received  # some drivers give none
    return stamp / topics.NANOSECONDS, time.monotonic() - waited


class SensorFeed:
    """One sensor's latest readings, in its profile's units.

    Attributes:
        rejected: How many of its messages were blind or stale.
    """

    def __init__(self, node: NeurogenNode, profile: Profile, own: SensorTopic) -> None:
        self._node, self._profile, self._own = node, profile, own
        self._sectors = Sectors(own.sensor) if isinstance(own.sensor, Lidar) else None
        self.name: str = node.subscription(_latest(own.topic), self._on_message).topic_name
        self.readings: list[float] = []
        self.news, self.rejected = Freshness(), 0
        self._fault, self._heard_at = "", -math.inf

    def trouble(self) -> str:
        """Say why there is no fresh reading."""
        if self._fault and time.monotonic() - self._heard_at < 2 * BLIND_LIMIT:
            return f"{self.name} {self._fault}"
        return f"{self.name} {why_silent(self._node, self.name, self._own.topic.type_name)}"

    def _on_message(self, message: Any, info: dict[str, int]) -> None:
        stamp, self._heard_at = _times(message, info)
        try:
            self.news.check(stamp, self._heard_at)
            self.readings = self._read(message)
        except BlindError as error:
            self._fault, self.rejected = str(error), self.rejected + 1
            return
        self.news.accept(stamp, self._heard_at)
        self._fault = ""

    def _read(self, message: Any) -> list[float]:
        sensor = self._own.sensor
        if self._sectors:
            angles = message.angle_min, message.angle_increment
            limits = message.range_min, message.range_max
            return self._sectors.read(message.ranges, *angles, limits)
        if isinstance(sensor, InfraredSensor):
            saturation = self._profile.saturation
            return [infrared_counts(sensor, saturation, message.range, message.max_range)]
        if isinstance(sensor, RangeSensor):
            return [range_metres(sensor, message.range, message.max_range)]
        assert not isinstance(sensor, Lidar)
        level = message.illuminance if isinstance(sensor, LightSensor) else message.range
        if math.isnan(level):
            raise BlindError("gives NaN")
        low, high = sorted((sensor.dark, sensor.bright))
        return [min(max(level, low), high)]


class OdometryFeed:
    """Turns a driver's poses into the travel of its wheels."""

    def __init__(self, node: NeurogenNode, profile: Profile, top_speed: float) -> None:
        self._separation, self._top_speed = profile.wheel_separation, top_speed
        self._subscription = node.subscription(_latest(driver_odometry(profile)), self._on_message)
        self._last: tuple[Pose, float] | None = None  # with its stamp
        self._travel: tuple[float, float] | None = None
        self._heard_at = -math.inf

    @property
    def is_offered(self) -> bool:
        """Whether it has a publisher."""
        return bool(self._subscription.get_publisher_count())

    @property
    def is_heard(self) -> bool:
        """Whether a pose has come of late."""
        return time.monotonic() - self._heard_at < _LOST

    def take(self) -> tuple[float, float] | None:
        """Return the metres that each wheel rolled since this was last asked, if there is news."""
        travel, self._travel = self._travel, None
        return travel

    def _on_message(self, message: Any, info: dict[str, int]) -> None:
        pose, (stamp, arrived) = Pose.of(message.pose.pose), _times(message, info)
        if not all(map(math.isfinite, pose)):
            return
        if self._last and self.is_heard:  # or else the commands have stood in for this stretch
            step = travel_of(self._last[0].inverse().then(pose), self._separation)
            # More is a driver that has reset its pose, or a simulator that has moved the robot.
            possible = 2 * self._top_speed * max(0.0, stamp - self._last[1]) + _LEAP
            if math.dist(pose[:2], self._last[0][:2]) <= possible >= max(map(abs, step)):
                left, right = self._travel or (0.0, 0.0)
                self._travel = left + step[0], right + step[1]
        self._last, self._heard_at = (pose, stamp), arrived
