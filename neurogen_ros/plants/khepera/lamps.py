"""The light that falls on each light sensor, from the lamps that no wall hides."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.arithmetic import angle_of, clip, cross, dot, maximum
from neurogen_ros.compiled.cache import inlined
from neurogen_ros.compiled.lanes import (
    Lanes,
    Rows,
    fma,
    from_bits,
    gather,
    lane_bits,
    rows,
    splat,
    sqrt,
    to_words,
    where,
)
from neurogen_ros.plants.arena import Arena
from neurogen_ros.plants.base import Floats

DIRECTIONS = 4096  # from a lamp; a shadow's edge is right to half of one, or 0.04°

_NUMBERS = ("arena", "x", "y", "brightness", "falloff")
_LAMP = np.dtype([*((name, "f4") for name in _NUMBERS), ("switch", "u4")])


class Lighting(NamedTuple):
    """The lamps of some arenas. Read-only, so workers share it."""

    lamps: NDArray[Any]  # of _LAMP; a switch is a row of the state
    depths: NDArray[np.uint32]  # [lamp, direction]: the bits of the metres to the first wall


def make_lighting(arenas: Sequence[Arena], switches: Mapping[str, int]) -> Lighting:
    """Work out the shadows of every lamp."""
    lamps, depths = [], []
    for number, arena in enumerate(arenas):
        for name, lamp in arena.world.named_lamps.items():
            place = lamp.centre - arena.origin
            lamps.append((number, *place, lamp.brightness, lamp.radius**-2, switches[name]))
            depths.append(_depths(arena.faces - np.tile(lamp.centre, 2)))
    bits = np.array(depths, np.float32).reshape(-1, DIRECTIONS).view(np.uint32)
    return Lighting(np.array(lamps, _LAMP), bits)


def _depths(faces: Floats) -> Floats:
    """Return the distance from (0, 0) to the first face that is turned to it, in each direction."""
    (ax, ay, bx, by), step = faces.T, math.tau / DIRECTIONS
    area = ax * by - ay * bx
    first, end = np.ceil((np.arctan2([ay, by], [ax, bx]) + math.pi) / step - 0.5).astype(int)
    counts = np.where(area > 1e-9, (end - first) % DIRECTIONS, 0)
    face = np.repeat(np.arange(len(faces)), counts)
    directions = (np.arange(len(face)) + (first - np.cumsum(counts) + counts)[face]) % DIRECTIONS
    angles = (directions + 0.5) * step - math.pi
    slant = np.cos(angles) * (by - ay)[face] - np.sin(angles) * (bx - ax)[face]
    depths = np.full(DIRECTIONS, np.inf)
    np.minimum.at(depths, directions, area[face] / slant)
    return depths


@inlined
def shine(
    lighting: Lighting | None, axes: Rows, arena: Lanes, state: Rows, pose: Any, out: Rows
) -> None:
    """Write the light on sensors with some [sensor, (x, y)] axes, as if at the robot's centre."""
    if lighting is not None:
        x, y, cos, sin = pose
        for index in range(len(axes)):
            rows(out)[index] = splat(0.0)
        for number, lamp in enumerate(lighting.lamps):
            if not lane_bits(arena == lamp.arena):
                continue
            east, north = x - lamp.x, y - lamp.y
            distance = maximum(sqrt(dot(east, north, east, north)), 1e-6)
            east, north = east / distance, north / distance
            direction = fma(angle_of(east, north), DIRECTIONS / math.tau, DIRECTIONS / 2)
            depth = gather(lighting.depths[number], to_words(clip(direction, 0.0, DIRECTIONS - 1)))
            power = maximum(rows(state)[lamp.switch], 0.0) * lamp.brightness
            light = power / fma(distance * distance, lamp.falloff, 1.0)
            light = where((arena == lamp.arena) & (distance <= from_bits(depth)), light, 0.0)
            ahead, left = -dot(cos, sin, east, north), -cross(cos, sin, east, north)
            for index in range(len(axes)):
                facing = dot(rows(axes)[index, 0], rows(axes)[index, 1], ahead, left)
                rows(out)[index] = fma(maximum(facing, 0.0), light, rows(out)[index])
