"""Commands as messages, in SI units, and back. A whole wheel speed survives the trip exactly."""

import math
from collections.abc import Sequence
from typing import Any

from neurogen_ros.nodes.messages.topics import command_topic, nanoseconds_of
from neurogen_ros.plants.cartpole import MAX_FORCE
from neurogen_ros.plants.khepera.kinematics import twist_of, wheels_of
from neurogen_ros.settings.schema import Settings


class Commands:
    """Writes and reads the command topic of one plant."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._robot = settings, settings.robot
        self._message = command_topic(settings).type()
        self.stamped = hasattr(self._message, "header")
        if self.stamped:
            self._message.header.frame_id = "base_link" if self._robot else "cart"

    def write(self, command: Sequence[float], stamp: Any) -> Any:
        """Return a message, which the next call reuses."""
        message = self._message
        if self.stamped:
            message.header.stamp = stamp
        if self._robot:
            twist = message.twist if self.stamped else message
            left, right = command
            twist.linear.x, twist.angular.z = twist_of(left, right, self._robot.wheel_separation)
        else:
            message.wrench.force.x = command[0]
        return message

    def read(self, message: Any) -> tuple[tuple[float, ...], int | None]:
        """Return the command, within the plant's limits and zero for NaN, and its stamp if any."""
        stamp = nanoseconds_of(message.header.stamp) if self.stamped else None
        if self._robot:
            twist = message.twist if self.stamped else message
            limits = self._robot.wheel_separation, self._settings.khepera.max_speed
            return wheels_of(twist.linear.x, twist.angular.z, *limits), stamp
        force = message.wrench.force.x
        return (max(-MAX_FORCE, min(MAX_FORCE, force)) if math.isfinite(force) else 0.0,), stamp
