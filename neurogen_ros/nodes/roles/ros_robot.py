"""The back end of ``plant:=ros``: someone else's robot or simulator, through its topics."""

import logging
import math
import time
from typing import Any

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.episodes import Position
from neurogen_ros.formats.profile import STOPPED, Wheels
from neurogen_ros.hardware.back_end import BLIND_LIMIT, Diagnosis, Reading
from neurogen_ros.hardware.timing import Pace
from neurogen_ros.nodes.messages.sensors import driver_topics
from neurogen_ros.nodes.messages.topics import Topic
from neurogen_ros.nodes.roles.base import NeurogenNode
from neurogen_ros.nodes.roles.causes import why_unheard
from neurogen_ros.nodes.roles.driver_sensors import OdometryFeed, SensorFeed
from neurogen_ros.nodes.roles.guard import TYPES, Guard, send_last_stops, velocity_message
from neurogen_ros.plants.base import Robot
from neurogen_ros.plants.kinematics import twist_of

_log = logging.getLogger(__name__)

WARNING_TIME = 1.5  # s of waiting after which the cause is named
CONNECTING_TIME = 30.0  # s
_ODOMETRY_TIME = 1.0  # s that odometry which is offered may take to begin


class RosRobot:
    """Its readings come by callbacks, so ``read`` is to be called after each.

    Raises:
        NeurogenError: if the driver is not found in time, or later if the guard dies.
    """

    is_polled = False

    def __init__(self, node: NeurogenNode, robot: Robot) -> None:
        self._node, self._profile = node, robot.profile
        profile, top_speed = self._profile, robot.max_speed * robot.profile.speed_unit
        self._feeds = [SensorFeed(node, profile, own) for own in driver_topics(profile)]
        self._odometry = OdometryFeed(node, profile, profile.top_speed or top_speed)
        self._topic: str = node.resolve_topic_name(profile.cmd_vel_topic)
        self._publisher: Any = None
        self._guard: Guard | None = None
        self._pace, self._wheels, self._commanded_at = Pace(profile.period), STOPPED, -math.inf
        self._said, self._troubled_since, self._rejected = "", math.inf, 0
        try:
            self._connect()
        except BaseException:
            self.close()
            raise

    @property
    def silence(self) -> float:
        """The age of the oldest sensor's reading; no end to it if nothing takes our commands."""
        if not (self._publisher and self._publisher.get_subscription_count()):
            return math.inf
        return time.monotonic() - self._read_at

    @property
    def position(self) -> Position:
        """Where the travel of a reading comes from."""
        return "odometry" if self._odometry.is_heard else "commands"

    def read(self) -> Reading | None:
        """Return the latest values, if they are fresh and a period has passed on their clock."""
        if self.silence > BLIND_LIMIT:
            return None
        seconds = self._pace.step(min(feed.news.stamp for feed in self._feeds))
        if seconds is None:
            return None
        self._allow()
        values = tuple(value for feed in self._feeds for value in feed.readings)
        travel = self._odometry.take()
        if travel is None and not self._odometry.is_heard:
            return Reading(values, self._commanded_travel(seconds), seconds, measured=False)
        return Reading(values, travel or (0.0, 0.0), seconds, measured=travel is not None)

    def drive(self, wheels: Wheels) -> None:
        """Set the wheel speeds; or stop, if the robot has been blind too long."""
        self._wheels = STOPPED if self.silence > BLIND_LIMIT else wheels
        self._commanded_at = time.monotonic()
        self._allow()
        linear, angular = twist_of(*self._wheels, self._profile)
        kind = self._publisher.msg_type
        self._publisher.publish(velocity_message(kind, linear, angular, self._clock_offset))

    def close(self) -> None:
        """Stop the robot from here too, in case the guard cannot."""
        if self._guard:
            send_last_stops(self._publisher, self._clock_offset)
            self._guard.close()

    def diagnose(self) -> Diagnosis:
        """Say how the topics have fared since this was last asked."""
        assert self._guard
        self._guard.check()
        earlier, self._rejected = self._rejected, sum(feed.rejected for feed in self._feeds)
        values = {"position": self.position, "rejected_messages": self._rejected}
        trouble = self._trouble()
        self._warn_once(trouble)
        if trouble:
            return Diagnosis("error", trouble, values)
        if self._rejected > earlier:
            return Diagnosis("warn", "blind or stale messages", values)
        return Diagnosis("ok", "connected", values)

    @property
    def _read_at(self) -> float:
        return min(feed.news.arrived for feed in self._feeds)

    @property
    def _clock_offset(self) -> float:
        news = max((feed.news for feed in self._feeds), key=lambda own: own.arrived)
        heard = math.isfinite(news.stamp)
        return news.stamp - news.arrived if heard else time.time() - time.monotonic()

    def _allow(self) -> None:
        assert self._guard
        commanded = self._commanded_at + self._node.settings.cmd_vel_timeout
        self._guard.allow(min(commanded, self._read_at + BLIND_LIMIT), self._clock_offset)

    def _commanded_travel(self, seconds: float) -> tuple[float, float]:
        if time.monotonic() - self._commanded_at > self._node.settings.cmd_vel_timeout:
            return 0.0, 0.0
        left, right = self._wheels
        metres = min(seconds, BLIND_LIMIT) * self._profile.speed_unit
        return left * metres, right * metres

    def _connect(self) -> None:
        began = time.monotonic()
        while (trouble := self._trouble()) or not (self._guard and self._guard.ready):
            if time.monotonic() - began > CONNECTING_TIME:
                cause = trouble or "the watchdog does not reach the driver"
                raise NeurogenError(f"no robot after {CONNECTING_TIME:.0f} s: {cause}")
            self._warn_once(trouble)
            self._offer_commands()
            self._listen(0.1)
        deadline = time.monotonic() + _ODOMETRY_TIME
        odometry = self._odometry
        while odometry.is_offered and not odometry.is_heard and time.monotonic() < deadline:
            self._listen(0.02)
        kind = self._publisher.msg_type.__name__
        _log.info("Driving %s (%s), with position from %s", self._topic, kind, self.position)

    def _listen(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._node.spin(left)

    def _offer_commands(self) -> None:
        """Take the type that the driver subscribes to, which differs between ROS's releases."""
        if self._guard:
            return
        taken = {own.topic_type for own in self._node.get_subscriptions_info_by_topic(self._topic)}
        liked = list(TYPES)[:: 1 if self._node.settings.enable_stamped_cmd_vel else -1]
        if name := next((name for name in liked if name in taken), None):
            self._publisher = self._node.publisher(Topic(self._topic, TYPES[name], depth=1))
            self._guard = Guard(self._node.get_namespace(), self._topic, name)

    def _trouble(self) -> str:
        """Name the first topic that is awaited, and the likely cause."""
        stale = [feed for feed in self._feeds if time.monotonic() - feed.news.arrived > BLIND_LIMIT]
        if stale:
            return stale[0].trouble()
        if self._publisher and self._publisher.get_subscription_count():
            return ""
        qos = Topic(self._topic, None).qos
        return f"{self._topic} {why_unheard(self._node, self._topic, TYPES, qos)}"

    def _warn_once(self, trouble: str) -> None:
        """Log a trouble that has lasted, once."""
        now = time.monotonic()
        self._troubled_since = min(self._troubled_since, now) if trouble else math.inf
        if not trouble:
            self._said = ""
        elif now - self._troubled_since >= WARNING_TIME and trouble != self._said:
            self._said = trouble
            _log.warning("Waiting for the robot: %s", trouble)
