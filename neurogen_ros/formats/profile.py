"""A robot profile: the size and pace of a round robot on two wheels, and its sensors."""

import math
from collections.abc import Iterable, Set
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import Field, model_validator

from neurogen_ros.formats.documents import read_yaml
from neurogen_ros.formats.sensors import (
    KINDS,
    MAX_READINGS,
    FloorSensor,
    InfraredSensor,
    Lidar,
    Ranger,
    Sensor,
    Sparse,
    TopicName,
)

FULL_SCALE = 1023  # counts, of a Khepera's sensors
MAX_UNITS = 10_000  # of wheel speed
_USUAL_SPEED = 12  # units, for a profile that gives no top speed
_NOISE_MARGIN = 3  # deviations
_INFRARED_KEYS = {"saturation", "beam", "noise_dark", "noise_lit", "near_gaps"}

Wheels = tuple[int, int]  # left and right, in units of speed
STOPPED: Wheels = (0, 0)


class Detector(NamedTuple):
    """What gives one reading: a sensor, or a sector of a lidar.

    Attributes:
        rim: The distance from a lidar to the robot's rim, along this sector's middle.
    """

    name: str
    sensor: Sensor
    bearing: float
    rim: float = 0.0

    def gap_at(self, reading: float) -> float:
        """Return the metres from the rim that a reading means; infinity if it sees nothing."""
        if isinstance(self.sensor, InfraredSensor):
            return self.sensor.gap_at(reading)
        seen = isinstance(self.sensor, Ranger) and self.sensor.sees(reading)
        return max(0.0, reading - self.rim) if seen else math.inf


class Profile(Sparse):
    """What simulator and bridge both need to know about a robot."""

    model: str = Field(min_length=1, max_length=100)
    diameter: float = Field(ge=0.01, le=2)  # m
    wheel_separation: float = Field(ge=0.01, le=2)  # m
    wheel_radius: float = Field(0.0076, ge=0.001, le=1)  # m; a Khepera's
    speed_unit: float = Field(0.008, ge=0.00001, le=0.2)  # m/s for each unit of wheel speed
    top_speed: float | None = Field(None, gt=0, le=10)  # m/s of a wheel
    acceleration: float | None = Field(None, ge=0.001, le=1000)  # m/s^2 of a wheel; None: at once
    period: float = Field(0.1, ge=0.01, le=1)  # s for each control step
    saturation: int = Field(FULL_SCALE, ge=500, le=65535)  # counts
    beam: float = Field(6.0, ge=0, le=60)  # degrees, the full angle at the robot's centre
    noise_dark: float = Field(0.0, ge=0, le=100)  # standard deviation in counts, seeing nothing
    noise_lit: float = Field(0.0, ge=0, le=200)  # the same, with an obstacle in view
    near_gaps: tuple[float, float] = (0.01, 0.04)  # m at which a network gets 1, and 0
    sensors: list[Sensor] = Field(min_length=1, max_length=MAX_READINGS)
    cmd_vel_topic: TopicName = "cmd_vel"
    odom_topic: TopicName = "odom"

    def of_kind[SensorT](self, kind: type[SensorT]) -> list[SensorT]:
        """Return the sensors of one kind."""
        return [sensor for sensor in self.sensors if isinstance(sensor, kind)]

    @property
    def radius(self) -> float:
        """In metres."""
        return self.diameter / 2

    @property
    def top_units(self) -> int | None:
        """The top speed in whole units, if it has one."""
        return math.floor(self.top_speed / self.speed_unit + 1e-6) if self.top_speed else None

    @property
    def lidar(self) -> Lidar | None:
        """Its lidar, if it has one."""
        return next(iter(self.of_kind(Lidar)), None)

    @property
    def detectors(self) -> list[Detector]:
        """One for each reading, in the order of an observation: by kind, and then as listed."""
        detectors = []
        for kind in KINDS:
            prefix = "ir" if kind == "infrared" else kind
            own = [sensor for sensor in self.sensors if sensor.kind == kind]
            places = [(sensor, *place) for sensor in own for place in self._places(sensor)]
            detectors += [Detector(f"{prefix}{n}", *place) for n, place in enumerate(places)]
        return detectors

    @property
    def names(self) -> tuple[str, ...]:
        """The readings' names."""
        return tuple(detector.name for detector in self.detectors)

    @property
    def named_sensors(self) -> dict[str, Sensor]:
        """The sensors in that order, each under the name of its frame."""
        return {
            "lidar" if isinstance(own.sensor, Lidar) else own.name: own.sensor
            for own in self.detectors
        }

    @property
    def mirrored(self) -> list[int]:
        """For each reading, the one of its kind that is most nearly its mirror image."""
        detectors = self.detectors

        def mismatch(own: Detector, other: Detector) -> tuple[bool, float, bool]:
            angle = abs(math.remainder(own.bearing + other.bearing, 360))
            return own.sensor.kind != other.sensor.kind, angle, own is not other

        table = [[mismatch(own, other) for other in detectors] for own in detectors]
        return [row.index(min(row)) for row in table]

    def dark_level(self, sensor: InfraredSensor) -> float:
        """Return the reading up to which an infrared sensor counts as seeing nothing."""
        return min(sensor.baseline + _NOISE_MARGIN * self.noise_dark, self.saturation - 1)

    def _idle_keys(self) -> Set[str]:
        return set() if self.of_kind(InfraredSensor) else _INFRARED_KEYS

    def _places(self, sensor: Sensor) -> list[tuple[float, float]]:
        """Return the bearing and the rim of each of a sensor's readings."""
        if not isinstance(sensor, Lidar):
            return [(sensor.bearing, 0.0)]
        places = []
        for angle in sensor.angles:
            bearing = math.remainder(sensor.bearing + angle, 360)
            cos, sin = math.cos(math.radians(bearing)), math.sin(math.radians(bearing))
            along, across = sensor.x * cos + sensor.y * sin, sensor.y * cos - sensor.x * sin
            places.append((bearing, math.sqrt(max(0, self.radius**2 - across**2)) - along))
        return places

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if problem := self._problem():
            raise ValueError(problem)
        return self

    def _problem(self) -> str | None:
        if len(self.of_kind(Lidar)) > 1:
            return "sensors: a robot has at most one lidar"
        if len(self.detectors) > MAX_READINGS:
            return f"sensors: past the limit of {MAX_READINGS} readings, with a lidar's sectors"
        for sensor in self.sensors:
            placed = isinstance(sensor, Lidar | FloorSensor) and math.hypot(sensor.x, sensor.y)
            if placed > self.radius:
                return f"sensors: the {sensor.kind} sensor's x and y lie outside the body"
        if self.lidar and self.lidar.reach <= self.diameter:
            return "sensors: the lidar's reach must exceed the robot's diameter"
        if self.top_units is not None and not 1 <= self.top_units <= MAX_UNITS:
            return f"top_speed: should be from 1 to {MAX_UNITS:,} times speed_unit"
        if not 0 <= self.near_gaps[0] < self.near_gaps[1]:
            return "near_gaps: should be two gaps in metres, the smaller first"
        if given := sorted(self._idle_keys() & self.model_fields_set):
            return f"{given[0]}: has no effect: the robot has no infrared sensor"
        return None


def common_speed(profiles: Iterable[Profile]) -> int:
    """Return the top speed, in units, at which some robots are driven unless told otherwise."""
    return min(profile.top_units or _USUAL_SPEED for profile in profiles)


def read_profile(path: Path) -> Profile:
    """Read a profile file."""
    return read_yaml(path).validate(Profile)
