"""Commands as messages, in SI units, and back. A whole wheel speed survives the trip exactly."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from geometry_msgs.msg import Twist, TwistStamped, WrenchStamped
from sensor_msgs.msg import JointState

from neurogen_ros.network.ports import FORCE, WHEEL
from neurogen_ros.nodes.messages.topics import RELAYED_COMMANDS, Topic, nanoseconds_of
from neurogen_ros.plants.base import Plant
from neurogen_ros.plants.kinematics import twist_of, wheels_of
from neurogen_ros.settings.schema import Settings


class Commands(ABC):
    """Writes and reads the command topic of one plant.

    Attributes:
        FRAME: That of its commands and its observations.
        robot: The place in the experiment's list of the robot that is being driven.
    """

    FRAME: ClassVar = "base_link"

    def __init__(self, plant: Plant, topic: Topic) -> None:
        self.topic, self._motors, self._message = topic, plant.ports.motors, topic.type()
        self.stamped, self.robot = hasattr(self._message, "header"), 0
        if self.stamped:
            self._message.header.frame_id = self.FRAME

    def write(self, command: Sequence[float], stamp: Any) -> Any:
        """Return a message, which the next call reuses."""
        if self.stamped:
            self._message.header.stamp = stamp
        self._fill(self._message, command)
        return self._message

    def read(self, message: Any) -> tuple[tuple[float, ...], int | None]:
        """Return the command, within the motors' limits and zero for NaN, and its stamp if any."""
        command = tuple(
            max(motor.low, min(motor.high, value)) if math.isfinite(value) else 0.0
            for motor, value in zip(self._motors, self._values(message), strict=True)
        )
        return command, nanoseconds_of(message.header.stamp) if self.stamped else None

    @abstractmethod
    def _fill(self, message: Any, command: Sequence[float]) -> None: ...

    @abstractmethod
    def _values(self, message: Any) -> Sequence[float]: ...


class _Velocities(Commands):
    def __init__(self, plant: Plant, settings: Settings) -> None:
        kind = TwistStamped if settings.enable_stamped_cmd_vel else Twist
        name = RELAYED_COMMANDS if settings.plant == "ros" else "cmd_vel"
        super().__init__(plant, Topic(name, kind))
        assert plant.robot
        self._profiles, self._limit = plant.robot.profiles, plant.robot.max_speed

    def _fill(self, message: Any, command: Sequence[float]) -> None:
        twist, (left, right) = message.twist if self.stamped else message, command
        twist.linear.x, twist.angular.z = twist_of(left, right, self._profiles[self.robot])

    def _values(self, message: Any) -> Sequence[float]:
        twist = message.twist if self.stamped else message
        return wheels_of(twist.linear.x, twist.angular.z, self._profiles[self.robot], self._limit)


class _Force(Commands):
    FRAME = "cart"

    def __init__(self, plant: Plant, _: Settings) -> None:
        super().__init__(plant, Topic("force", WrenchStamped))

    def _fill(self, message: Any, command: Sequence[float]) -> None:
        [message.wrench.force.x] = command

    def _values(self, message: Any) -> Sequence[float]:
        return [message.wrench.force.x]


class _Efforts(Commands):
    def __init__(self, plant: Plant, _: Settings) -> None:
        super().__init__(plant, Topic("command", JointState))
        self._message.name = list(plant.ports.signed)

    def _fill(self, message: Any, command: Sequence[float]) -> None:
        message.effort = list(command)

    def _values(self, message: Any) -> Sequence[float]:
        efforts = dict(zip(message.name, message.effort, strict=False))
        return [efforts.get(motor.name, 0.0) for motor in self._motors]


def commands_for(plant: Plant, settings: Settings) -> Commands:
    """Return the codec that a plant's kinds of motor call for."""
    kinds = tuple(motor.kind for motor in plant.ports.motors)
    if kinds == (WHEEL, WHEEL):
        return _Velocities(plant, settings)
    return _Force(plant, settings) if kinds == (FORCE,) else _Efforts(plant, settings)
