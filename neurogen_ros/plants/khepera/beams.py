"""Find the nearest obstacle within the beam of each infrared or range sensor.

A beam is a wedge from the robot's centre, through the sensor on the rim. The nearest point of a
wall in a wedge is either the wall's own nearest point or where an edge of the wedge meets it, so
the result is exact: nothing is seen through a wall, and no thin post slips between rays.
"""

import numpy as np

from neurogen_ros.compiled.arithmetic import cross, dot, maximum, minimum
from neurogen_ros.compiled.cache import inlined
from neurogen_ros.compiled.lanes import Lanes, Rows, rows, splat, sqrt, where
from neurogen_ros.plants.base import Floats
from neurogen_ros.plants.khepera.walls import DX, DY, X0, Y0, nearest_point

LEFT_X, LEFT_Y, RIGHT_X, RIGHT_Y = range(4)  # the directions of a beam's edges


def beam_table(bearings: Floats, widths: Floats) -> Floats:
    """Return [trial, sensor, field] for [trial, sensor] bearings and [sensor] widths in degrees."""
    angles = np.radians(bearings)[..., None] + np.radians(widths)[:, None] * [0.5, -0.5]
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1).reshape(*bearings.shape, 4)


@inlined
def look(beams: Rows, are_wide: bool, slots: Rows, pose: tuple[Lanes, ...], nearness: Rows) -> None:
    """Write, for each beam, 1 / (distance from the robot's centre) of what it meets, or 0.

    Unless some beams ``are_wide``, each has one edge and no inside.
    """
    x, y, cos, sin = pose
    indices = range(np.uint64(len(beams)))  # unsigned: no check for negative ones
    for index in indices:
        rows(nearness)[index] = splat(0.0)
    for slot in range(len(slots)):
        # In the robot's frame the wall runs from a to b, and its nearest point is p.
        wall = rows(slots[slot])
        x0, y0 = wall[X0] - x, wall[Y0] - y
        ax, ay = dot(cos, sin, x0, y0), cross(cos, sin, x0, y0)
        dx, dy = dot(cos, sin, wall[DX], wall[DY]), cross(cos, sin, wall[DX], wall[DY])
        # Dividing by this area makes the two cross products of an edge add up to its nearness.
        area = cross(ax, ay, dx, dy)
        scale = where(area > 1e-8, 1.0 / area, 0.0)
        ends = ax * scale, ay * scale, (ax + dx) * scale, (ay + dy) * scale
        if are_wide:
            px, py = nearest_point(ax, ay, dx, dy)
            nearest = 1.0 / sqrt(dot(px, py, px, py))
            for index in indices:
                seen = _in_beam(beams[index], ends, px, py, nearest)
                rows(nearness)[index] = maximum(seen, rows(nearness)[index])
        else:
            for index in indices:
                seen = _on_edge(rows(beams)[index, LEFT_X], rows(beams)[index, LEFT_Y], ends)
                rows(nearness)[index] = maximum(seen, rows(nearness)[index])


@inlined
def _in_beam(beam: Rows, ends: tuple[Lanes, ...], px: Lanes, py: Lanes, nearest: Lanes) -> Lanes:
    """Return a wall's nearness within a beam, given that of its nearest point p."""
    edges = rows(beam)
    left_x, left_y, right_x, right_y = edges[LEFT_X], edges[LEFT_Y], edges[RIGHT_X], edges[RIGHT_Y]
    # In a beam of up to 90°, the other edge then cannot meet the wall any nearer.
    right_of_left = cross(left_x, left_y, px, py) < 0.0
    inside = right_of_left & (cross(right_x, right_y, px, py) > 0.0)
    edge_x, edge_y = where(right_of_left, right_x, left_x), where(right_of_left, right_y, left_y)
    return where(inside, nearest, _on_edge(edge_x, edge_y, ends))


@inlined
def _on_edge(x: Lanes, y: Lanes, ends: tuple[Lanes, ...]) -> Lanes:
    """Return a wall's nearness in one direction."""
    ax, ay, bx, by = ends
    past_a, short_of_b = cross(ax, ay, x, y), cross(x, y, bx, by)
    return where(minimum(past_a, short_of_b) >= 0.0, past_a + short_of_b, 0.0)
