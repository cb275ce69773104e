"""What RViz shows of a world and of the robot's body."""

import numpy as np
import shapely
from geometry_msgs.msg import Point, Vector3
from numpy.typing import NDArray
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from neurogen_ros.formats.profile import Profile
from neurogen_ros.nodes.messages.description import body_height
from neurogen_ros.plants.arena import Arena

_LAMP_COLOUR = ColorRGBA(r=1.0, g=0.8, b=0.1, a=1.0)


def world_markers(arena: Arena, profile: Profile) -> list[Marker]:
    """Return the walls, a body that follows ``base_link``, and the lamps and patches.

    Those that a world lacks are deleted, so that none is left over from the world before.
    """
    markers = [_walls(arena, profile), *_body(profile), _lamps(arena, profile), _patches(arena)]
    for marker in markers[-2:]:
        marker.action = Marker.ADD if marker.points else Marker.DELETE
    return markers


def _grey(shade: float) -> ColorRGBA:
    return ColorRGBA(r=shade, g=shade, b=shade, a=1.0)


def _marker(name: str, frame: str, kind: int, size: Vector3, colour: ColorRGBA) -> Marker:
    marker = Marker(ns=name, type=kind, scale=size, color=colour, frame_locked=True)
    marker.header.frame_id = frame
    return marker


def _points(places: NDArray[np.float64]) -> list[Point]:
    return [Point(x=x, y=y) for x, y in places.reshape(-1, 2).tolist()]


def _walls(arena: Arena, profile: Profile) -> Marker:
    width = Vector3(x=profile.diameter / 14)
    marker = _marker("walls", "map", Marker.LINE_LIST, width, _grey(0.9))
    pieces = [np.stack([line[:-1], line[1:]], axis=1) for line in arena.outlines]
    marker.points = _points(np.concatenate(pieces))
    return marker


def _body(profile: Profile) -> list[Marker]:
    across, height = profile.diameter, body_height(profile)
    size = Vector3(x=across, y=across, z=height)
    body = _marker("body", "base_link", Marker.CYLINDER, size, _grey(0.6))
    size = Vector3(x=across / 2, y=across / 9, z=across / 9)
    nose = _marker("nose", "base_link", Marker.ARROW, size, _grey(0.1))
    body.pose.position.z, nose.pose.position.z = height / 2, height
    return [body, nose]


def _lamps(arena: Arena, profile: Profile) -> Marker:
    size = Vector3(x=profile.radius, y=profile.radius, z=profile.radius)
    marker = _marker("lamps", "map", Marker.SPHERE_LIST, size, _LAMP_COLOUR)
    marker.points = _points(np.array([lamp.centre for lamp in arena.world.lamps]))
    return marker


def _patches(arena: Arena) -> Marker:
    marker = _marker(
        "patches", "map", Marker.TRIANGLE_LIST, Vector3(x=1.0, y=1.0, z=1.0), _grey(1.0)
    )
    for shape, shade in arena.patches:
        triangles = shapely.orient_polygons(shapely.constrained_delaunay_triangles(shape))
        corners = _points(shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3])
        marker.points += corners
        marker.colors += [_grey(shade)] * len(corners)
    return marker
