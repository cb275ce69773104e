"""A robot profile: the size and pace of a Khepera-like robot, and each sensor's response."""

import math
from pathlib import Path
from typing import Literal

from pydantic import Field

from neurogen_ros.formats.documents import Model, read_yaml

MAX_SENSORS = 64
FULL_SCALE = 1023  # counts
_NOISE_MARGIN = 3  # deviations

Wheels = tuple[int, int]  # left and right, in units of speed
STOPPED: Wheels = (0, 0)


class Sensor(Model):
    """One infrared sensor, which looks outwards from the rim.

    At a gap ``g`` below ``reach`` it reads ``baseline + gain * (1 / (g + offset)^2 - 1 /
    (reach + offset)^2)``: the inverse-square law, less what is too faint to register.
    """

    bearing: float = Field(ge=-180, le=180)  # degrees, anticlockwise from straight ahead
    baseline: float = Field(ge=-20, le=500)  # counts
    gain: float = Field(gt=0, le=100)  # counts m^2
    offset: float = Field(ge=0.0001, le=0.05)  # m
    reach: float = Field(ge=0.005, le=0.15)  # m

    def gap_at(self, reading: float) -> float:
        """Return the gap in metres that a reading means; infinity if it is at the baseline."""
        if reading <= self.baseline:
            return math.inf
        inverse_square = (reading - self.baseline) / self.gain + (self.reach + self.offset) ** -2
        return max(0.0, 1 / math.sqrt(inverse_square) - self.offset)


class Profile(Model):
    """What simulator and bridge both need to know about a robot."""

    model: Literal["khepera1", "khepera2"]
    diameter: float = Field(ge=0.04, le=0.2)  # m
    wheel_separation: float = Field(ge=0.04, le=0.2)  # m
    saturation: int = Field(FULL_SCALE, ge=500, le=FULL_SCALE)  # counts
    beam: float = Field(6.0, ge=0, le=60)  # degrees, the full angle at the robot's centre
    noise_dark: float = Field(ge=0, le=100)  # standard deviation in counts, with nothing in view
    noise_lit: float = Field(ge=0, le=200)  # the same, with an obstacle in view
    sensors: list[Sensor] = Field(min_length=1, max_length=MAX_SENSORS)
    speed_unit: float = Field(0.008, ge=0.0005, le=0.05)  # m/s for each unit of wheel speed
    period: float = Field(0.1, ge=0.01, le=1)  # s for each control step

    @property
    def names(self) -> tuple[str, ...]:
        """The sensors' names."""
        return tuple(f"ir{index}" for index in range(len(self.sensors)))

    @property
    def mirrored(self) -> list[int]:
        """For each sensor, the one that lies most nearly opposite, across the robot."""
        bearings = [sensor.bearing for sensor in self.sensors]
        gaps = [[abs(math.remainder(own + other, 360)) for other in bearings] for own in bearings]
        return [row.index(min(row)) for row in gaps]

    def dark_level(self, sensor: Sensor) -> float:
        """Return the reading up to which a sensor counts as seeing nothing."""
        return min(sensor.baseline + _NOISE_MARGIN * self.noise_dark, self.saturation - 1)


def read_profile(path: Path) -> Profile:
    """Read a profile file."""
    return read_yaml(path).validate(Profile)
