"""What a host works out from wheels alone: velocity commands and odometry, in SI units."""

import math
from typing import Any, NamedTuple

from neurogen_ros.formats.profile import STOPPED, Profile, Wheels


class Pose(NamedTuple):
    """A position in metres and a heading in radians."""

    x: float = 0.0
    y: float = 0.0
    heading: float = 0.0

    @classmethod
    def of(cls, message: Any) -> "Pose":
        """Read a ``geometry_msgs/Pose`` that lies in the plane."""
        heading = 2 * math.atan2(message.orientation.z, message.orientation.w)
        return cls(message.position.x, message.position.y, math.remainder(heading, math.tau))

    def then(self, other: "Pose") -> "Pose":
        """Return ``other``, which is given in this pose's frame, in this pose's parent's."""
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        return Pose(
            self.x + cos * other.x - sin * other.y,
            self.y + sin * other.x + cos * other.y,
            math.remainder(self.heading + other.heading, math.tau),
        )

    def inverse(self) -> "Pose":
        """Return the parent's frame, as seen from this pose."""
        return Pose(heading=-self.heading).then(Pose(-self.x, -self.y))


def twist_of(left: float, right: float, profile: Profile) -> tuple[float, float]:
    """Return (m/s, rad/s) for wheel speeds in units."""
    unit = profile.speed_unit
    return (left + right) / 2 * unit, (right - left) / profile.wheel_separation * unit


def wheels_of(linear: float, angular: float, profile: Profile, limit: int) -> Wheels:
    """Return whole wheel speeds: slowed along the same curve if too fast, and zero for NaN."""
    turning = angular * profile.wheel_separation / 2
    left, right = (linear - turning) / profile.speed_unit, (linear + turning) / profile.speed_unit
    if not (math.isfinite(left) and math.isfinite(right)):
        return STOPPED
    scale = limit / max(abs(left), abs(right), limit)
    return round(left * scale), round(right * scale)


def travel_of(step: Pose, separation: float) -> tuple[float, float]:
    """Return the metres that each wheel rolled to make a step, taken to be along one arc."""
    half_turn = step.heading / 2
    chord = step.x * math.cos(half_turn) + step.y * math.sin(half_turn)
    arc = chord * (half_turn / math.sin(half_turn) if half_turn else 1)
    return arc - half_turn * separation, arc + half_turn * separation


class Odometry:
    """Dead reckoning.

    Attributes:
        pose: In the ``odom`` frame, which never jumps.
        rolled: Metres by each wheel, in all.
        speeds: Metres a second by each wheel, in the latest update.
    """

    def __init__(self, separation: float) -> None:
        self.separation, self.pose = separation, Pose()
        self.rolled, self.speeds = (0.0, 0.0), (0.0, 0.0)

    def update(self, left: float, right: float, seconds: float) -> None:
        """Add the metres that each wheel rolled, taken to be along one arc."""
        half_turn = (right - left) / self.separation / 2
        chord = (left + right) / 2 * (math.sin(half_turn) / half_turn if half_turn else 1)
        arc = Pose(chord * math.cos(half_turn), chord * math.sin(half_turn), 2 * half_turn)
        self.pose = self.pose.then(arc)
        self.rolled = self.rolled[0] + left, self.rolled[1] + right
        self.speeds = left / seconds, right / seconds
