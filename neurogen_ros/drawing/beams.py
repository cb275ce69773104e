"""Where a robot's distance sensors look, and how far they see."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from neurogen_ros.formats.profile import Profile
from neurogen_ros.formats.sensors import InfraredSensor, Lidar, Ranger

_Distance = InfraredSensor | Ranger


class Beam(NamedTuple):
    """From the rim to what a sensor sees, or to its reach. In metres, ahead and to the left."""

    ends: tuple[float, float, float, float]
    sees: bool


class Beams:
    """Those of one robot.

    Attributes:
        reach: About how far from its centre they can end, in metres.
    """

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._detectors = [own for own in profile.detectors if isinstance(own.sensor, _Distance)]
        reaches = [own.reach for own in profile.sensors if isinstance(own, _Distance)]
        self.reach = profile.radius + max(reaches, default=0)

    def __call__(self, readings: Mapping[str, float]) -> list[Beam]:
        """Return a beam for each distance among some readings."""
        beams = []
        for detector in self._detectors:
            name, sensor, bearing, rim = detector
            if name not in readings:
                continue
            assert isinstance(sensor, _Distance)
            gap = detector.gap_at(readings[name])
            if isinstance(sensor, InfraredSensor):
                gap = gap if readings[name] > self._profile.dark_level(sensor) else math.inf
            x, y, near = (
                (sensor.x, sensor.y, rim)
                if isinstance(sensor, Lidar)
                else (0.0, 0.0, self._profile.radius)
            )
            far = near + min(gap, sensor.reach - rim)
            cos, sin = math.cos(math.radians(bearing)), math.sin(math.radians(bearing))
            ends = x + near * cos, y + near * sin, x + far * cos, y + far * sin
            beams.append(Beam(ends, math.isfinite(gap)))
        return beams
