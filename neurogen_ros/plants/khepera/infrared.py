"""The infrared sensors: each responds to the nearest obstacle within its beam.

A beam is a wedge from the robot's centre, through the sensor on the rim. The nearest point of a
wall in a wedge is either the wall's own nearest point or where an edge of the wedge meets it, so
the result is exact: nothing is seen through a wall, and no thin post slips between rays.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.arithmetic import clip, cross, dot, maximum, minimum, noise_pair
from neurogen_ros.compiled.cache import inlined
from neurogen_ros.compiled.lanes import Lanes, Rows, fma, rint, rows, splat, sqrt, where
from neurogen_ros.formats.profile import Profile, Sensor
from neurogen_ros.plants.khepera.walls import DX, DY, X0, Y0, nearest_point

FULLY_LIT = 100.0  # counts above the baseline from which the noise is noise_lit
_LEAST_DRAWS = 8  # noise counters set aside for each step

# A view of a wall: its ends a and b, and its nearest point p.
VIEW_FIELDS = 8
AX, AY, BX, BY, PX, PY, NEAREST, WITHIN_BEAM = range(VIEW_FIELDS)

_NUMBERS = (
    *("axis_x", "axis_y", "left_x", "left_y", "right_x", "right_y"),
    *("baseline", "gain", "faintest", "setback", "dark_level"),
)
_SENSOR = np.dtype([*((name, "f4") for name in _NUMBERS), ("opposite", "u4")])


class Infrared(NamedTuple):
    """A profile's sensors in the form that kernels use."""

    sensors: NDArray[Any]  # of _SENSOR
    cos_half_beam: float
    noise_dark: float
    noise_growth: float  # for each count above the baseline
    saturation: float
    pairs: int  # of sensors; each takes one noise counter a step, and the wheels the next
    draws: int  # noise counters for each step


def make_infrared(profile: Profile, noise: float) -> Infrared:
    """Prepare a profile's sensors, with their noise scaled by a factor."""
    half_beam, pairs = math.radians(profile.beam) / 2, -(-len(profile.sensors) // 2)

    def prepared(sensor: Sensor, opposite: int) -> tuple[float, ...]:
        angles = math.radians(sensor.bearing) + np.array([0, half_beam, -half_beam])
        directions = np.column_stack([np.cos(angles), np.sin(angles)]).ravel()
        faintest = sensor.gain / (sensor.reach + sensor.offset) ** 2
        setback = profile.diameter / 2 - sensor.offset
        response = sensor.baseline, sensor.gain, faintest, setback, profile.dark_level(sensor)
        return (*directions, *response, opposite)

    return Infrared(
        np.array(list(map(prepared, profile.sensors, profile.mirrored)), _SENSOR),
        math.cos(half_beam),
        noise * profile.noise_dark,
        noise * (profile.noise_lit - profile.noise_dark) / FULLY_LIT,
        float(profile.saturation),
        pairs,
        max(_LEAST_DRAWS, pairs + 1),
    )


@inlined
def view(infrared: Infrared, slots: Rows, used: int, pose: tuple[Lanes, ...], views: Rows) -> None:
    """Write how the wall in each slot lies in the robot's frame, which all sensors then share."""
    x, y, cos, sin = pose
    for slot in range(used):
        wall, seen = rows(slots[slot]), rows(views[slot])
        x0, y0 = wall[X0] - x, wall[Y0] - y
        ax, ay = dot(cos, sin, x0, y0), cross(cos, sin, x0, y0)
        dx, dy = dot(cos, sin, wall[DX], wall[DY]), cross(cos, sin, wall[DX], wall[DY])
        px, py = nearest_point(ax, ay, dx, dy)
        distance = sqrt(dot(px, py, px, py))
        seen[PX], seen[PY] = px, py
        seen[NEAREST], seen[WITHIN_BEAM] = 1.0 / distance, distance * infrared.cos_half_beam
        # Dividing by this area makes the two cross products of an edge add up to its nearness.
        area = cross(ax, ay, dx, dy)
        scale = where(area > 1e-8, 1.0 / area, 0.0)
        seen[AX], seen[AY] = ax * scale, ay * scale
        seen[BX], seen[BY] = (ax + dx) * scale, (ay + dy) * scale


@inlined
def read(infrared: Infrared, views: Rows, keys: Lanes, step: int, readings: Rows) -> None:
    """Write each sensor's noisy 10-bit reading."""
    last = np.uint64(len(infrared.sensors) - 1)
    for pair in range(np.uint64(infrared.pairs)):
        one = np.uint64(2) * np.uint64(pair)  # unsigned indices spare a check for negative ones
        other = min(one + np.uint64(1), last)  # an odd one out is read twice
        first, second = infrared.sensors[one], infrared.sensors[other]
        first_nearness = second_nearness = splat(0.0)
        for slot in range(len(views)):
            first_nearness = maximum(_nearness(first, views, slot), first_nearness)
            second_nearness = maximum(_nearness(second, views, slot), second_nearness)
        first_noise, second_noise = noise_pair(keys, step * infrared.draws + np.int64(pair))  # type: ignore[arg-type]
        rows(readings)[one] = _reading(infrared, first, first_nearness, first_noise)
        rows(readings)[other] = _reading(infrared, second, second_nearness, second_noise)


@inlined
def _nearness(sensor: Any, views: Rows, slot: int) -> Lanes:
    """Return 1 / (distance from the robot's centre) of a wall within the beam, or 0."""
    seen = rows(views[slot])
    to_the_left = cross(sensor.axis_x, sensor.axis_y, seen[PX], seen[PY]) > 0.0
    edge_x = where(to_the_left, sensor.left_x, sensor.right_x)
    edge_y = where(to_the_left, sensor.left_y, sensor.right_y)
    past_a = cross(seen[AX], seen[AY], edge_x, edge_y)
    short_of_b = cross(edge_x, edge_y, seen[BX], seen[BY])
    on_edge = where(minimum(past_a, short_of_b) >= 0.0, past_a + short_of_b, 0.0)
    inside = dot(sensor.axis_x, sensor.axis_y, seen[PX], seen[PY]) >= seen[WITHIN_BEAM]
    return where(inside, seen[NEAREST], on_edge)


@inlined
def _reading(infrared: Infrared, sensor: Any, nearness: Lanes, noise: Lanes) -> Lanes:
    inverse = nearness / fma(nearness, -sensor.setback, 1.0)  # 1 / (gap + offset)
    light = maximum(fma(inverse * inverse, sensor.gain, -sensor.faintest), 0.0)
    deviation = fma(minimum(light, FULLY_LIT), infrared.noise_growth, infrared.noise_dark)
    return rint(clip(fma(noise, deviation, light + sensor.baseline), 0.0, infrared.saturation))
