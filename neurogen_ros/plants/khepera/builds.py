"""A robot as the numbers that kernels use. Each trial has its own, so that robots can differ."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.lanes import WIDTH, Rows
from neurogen_ros.formats.profile import Profile
from neurogen_ros.formats.sensors import (
    MAX_READINGS,
    FloorSensor,
    InfraredSensor,
    LightSensor,
    Photometer,
    Ranger,
    RangeSensor,
)
from neurogen_ros.plants.base import Floats
from neurogen_ros.plants.khepera.beams import beam_table
from neurogen_ros.plants.khepera.lidar import mount_table
from neurogen_ros.plants.khepera.options import KheperaOptions
from neurogen_ros.plants.khepera.responses import FULLY_LIT
from neurogen_ros.plants.khepera.variation import Variation

# STRIDE is the metres that a wheel travels in a step for each unit of speed, and SLIP the deviation
# of that; each is there for both wheels. SURGE is the most that a speed changes in a step.
STRIDE, SLIP = 0, 2
HALF_TURN, SURGE, DELAYED, CONTACT_SQUARED, CLOSE_SQUARED = range(4, 9)
LARGEST_BUILD = 16 + 12 * MAX_READINGS  # numbers; a range sensor has the most


class Build[TableT](NamedTuple):
    """Tables, of each trial or of each lane."""

    drive: TableT  # [STRIDE to CLOSE_SQUARED]
    beams: TableT  # [infrared or range sensor, field]
    counts: TableT  # [field]: what the infrared sensors share
    infrared: TableT  # [sensor, field]
    ranges: TableT  # [range sensor or sector, field]
    mount: TableT  # [field] of the lidar
    light_axes: TableT  # [sensor, (x, y)]
    floor_places: TableT  # [sensor, (x, y)]
    photometers: TableT  # [light or floor sensor, field]
    scales: TableT  # [reading, field]


class Builder:
    """Makes one profile's builds.

    Attributes:
        beam_widths: Of its infrared and range sensors, in degrees.
        nominal: The flat build that is exactly as the profile says.
    """

    def __init__(
        self, profile: Profile, options: KheperaOptions, clearance: float, scales: NDArray[Any]
    ) -> None:
        self._profile, self._options = profile, options
        self._clearance, self._scales = clearance, scales
        self._sensors = [detector.sensor for detector in profile.detectors]
        self._of = functools.cache(self._find)
        wedges = self._sensors[self._of(InfraredSensor, RangeSensor)]
        self.beam_widths = [getattr(sensor, "beam", profile.beam) for sensor in wedges]
        tables = self._tables(Variation.none(len(self._sensors)))
        self._shapes = [table.shape[1:] for table in tables]
        self.nominal = _flat(tables)[0]

    def varied(self, variation: Variation) -> Floats:
        """Return a flat build for each trial."""
        return _flat(self._tables(variation))

    def views(self, flat: Rows) -> Build[Rows]:
        """Return the tables within the flat builds of a block."""
        pieces = np.split(flat, np.cumsum([math.prod(shape) for shape in self._shapes[:-1]]))
        return Build(*(own.reshape(*s, WIDTH) for own, s in zip(pieces, self._shapes, strict=True)))

    def _tables(self, variation: Variation) -> Build[Floats]:
        profile, trials = self._profile, len(variation.delayed)
        infrared, wedges = self._of(InfraredSensor), self._of(InfraredSensor, RangeSensor)
        lights, floors = self._of(LightSensor), self._of(FloorSensor)
        bearings = self._values(slice(None), "bearing") + variation.bearing
        growth = (profile.noise_lit - profile.noise_dark) / FULLY_LIT
        noise = self._options.sensor_noise
        counts = noise * profile.noise_dark, noise * growth, profile.saturation
        lidar, light_angles = profile.lidar, np.radians(bearings[:, lights])
        places = _columns(self._values(floors, "x"), self._values(floors, "y"))
        return Build(
            drive=self._drive(variation),
            beams=beam_table(bearings[:, wedges], np.array(self.beam_widths)),
            counts=np.full((trials, 3), counts),
            infrared=self._infrared(infrared, variation),
            ranges=self._ranges(self._of(Ranger), variation),
            mount=mount_table(lidar, bearings[:, wedges.stop]) if lidar else np.empty((trials, 0)),
            light_axes=_columns(np.cos(light_angles), np.sin(light_angles)),
            floor_places=np.broadcast_to(places, (trials, *places.shape)),
            photometers=self._photometers(self._of(Photometer), variation),
            scales=np.broadcast_to(self._scales, (trials, *self._scales.shape)),
        )

    def _drive(self, variation: Variation) -> Floats:
        profile, options = self._profile, self._options
        strides = profile.speed_unit * profile.period * variation.motors
        rest = _columns(
            0.5 / (profile.wheel_separation * variation.wheel_base),
            (profile.acceleration or math.inf) * profile.period / profile.speed_unit,
            variation.delayed,
            self._clearance**2,
            (self._clearance + options.margin) ** 2,
        )
        return np.hstack([strides, options.motor_noise * strides, rest])

    def _infrared(self, own: slice, variation: Variation) -> Floats:
        baseline, gain, offset, reach = (
            self._values(own, name) for name in ("baseline", "gain", "offset", "reach")
        )
        resting = np.maximum(baseline + variation.resting[:, own], np.minimum(baseline, 0))
        gain = gain * variation.gain[:, own]
        return _columns(resting, gain, gain / (reach + offset) ** 2, self._profile.radius - offset)

    def _ranges(self, own: slice, variation: Variation) -> Floats:
        noise, nearest, reach = (self._values(own, name) for name in ("noise", "nearest", "reach"))
        on_rim = np.array([isinstance(sensor, RangeSensor) for sensor in self._sensors[own]], bool)
        slope = variation.distance[:, own]
        slope = np.where(on_rim, slope, slope[:, -1:])  # a lidar's sectors err alike
        offset = -self._profile.radius * on_rim * slope
        return _columns(noise * self._options.sensor_noise, nearest, reach, slope, offset)

    def _photometers(self, own: slice, variation: Variation) -> Floats:
        noise, dark, bright = (self._values(own, name) for name in ("noise", "dark", "bright"))
        limits, span = (np.minimum(dark, bright), np.maximum(dark, bright)), bright - dark
        response = span * variation.gain[:, own], dark + span * variation.resting[:, own] / 1000
        return _columns(noise * self._options.sensor_noise, *limits, *response)

    def _find(self, *kinds: type) -> slice:
        """Return where the readings of some kinds lie, which is side by side."""
        places = [n for n, sensor in enumerate(self._sensors) if isinstance(sensor, kinds)]
        return slice(places[0], places[-1] + 1) if places else slice(0, 0)

    def _values(self, own: slice, name: str) -> Floats:
        return np.array([getattr(sensor, name) for sensor in self._sensors[own]], np.float64)


def _columns(*values: Any) -> Floats:
    """Stack values that broadcast to one shape along a new last axis."""
    table = np.empty((*np.broadcast(*values).shape, len(values)))
    for column, value in enumerate(values):
        table[..., column] = value
    return table


def _flat(tables: Build[Floats]) -> Floats:
    return np.hstack([table.reshape(len(table), math.prod(table.shape[1:])) for table in tables])
