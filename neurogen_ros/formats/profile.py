"""A robot profile: the size of one Khepera and the response of each of its sensors."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from neurogen_ros.formats.documents import Model, read_yaml

SENSORS = 8
INFRARED = tuple(f"ir{index}" for index in range(SENSORS))  # clockwise from the left side
MIRRORED = (5, 4, 3, 2, 1, 0, 7, 6)  # the sensor opposite each, across the robot
FULL_SCALE = 1023
SPEED_UNIT = 0.008  # m/s for each unit of wheel speed
PULSE = 0.00008  # m for each count of a wheel's encoder
PERIOD = 0.1  # s for each control step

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


class Profile(Model):
    """What simulator and bridge both need to know about a robot."""

    model: Literal["khepera1", "khepera2"]
    diameter: float = Field(ge=0.04, le=0.2)  # m
    wheel_separation: float = Field(ge=0.04, le=0.2)  # m
    saturation: int = Field(FULL_SCALE, ge=500, le=FULL_SCALE)  # counts
    beam: float = Field(6.0, ge=0, le=60)  # degrees, the full angle at the robot's centre
    noise_dark: float = Field(ge=0, le=100)  # standard deviation in counts, with nothing in view
    noise_lit: float = Field(ge=0, le=200)  # the same, with an obstacle in view
    sensors: list[Sensor] = Field(min_length=SENSORS, max_length=SENSORS)


def read_profile(path: Path) -> Profile:
    """Read a profile file."""
    return read_yaml(path).validate(Profile)
