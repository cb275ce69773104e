"""What RViz shows of a world and of the robot's body."""

from collections.abc import Sequence

import numpy as np
import shapely
from geometry_msgs.msg import Point, Vector3
from numpy.typing import NDArray
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from neurogen_ros.drawing.beams import Beam
from neurogen_ros.formats.profile import Profile
from neurogen_ros.formats.world import MAX_PATCH_POINTS
from neurogen_ros.nodes.messages.description import body_height
from neurogen_ros.plants.arena import Arena

_LAMP_COLOUR = ColorRGBA(r=1.0, g=0.8, b=0.1, a=1.0)
_BEAM_COLOUR = ColorRGBA(r=1.0, g=0.35, b=0.15, a=1.0)


def world_markers(arena: Arena, profile: Profile) -> list[Marker]:
    """Return the walls, a body that follows ``base_link``, and the lamps, patches and solids.

    Those that a world lacks are deleted, so that none is left over from the world before.
    """
    optional = [_lamps(arena, profile), _triangles("patches", arena.patches), _solids(arena)]
    for marker in optional:
        marker.action = Marker.ADD if marker.points else Marker.DELETE
    return [_walls(arena, profile), *_body(profile), *optional]


def beams_marker(beams: Sequence[Beam], profile: Profile) -> Marker:
    """Return a line to each thing that a sensor sees. RViz draws no Range that is too near."""
    width = Vector3(x=profile.diameter / 20)
    marker = _marker("beams", "base_link", Marker.LINE_LIST, width, _BEAM_COLOUR)
    ends = np.reshape([beam.ends for beam in beams if beam.sees], (-1, 2, 2))
    ends[:, 0] *= 0.6  # from within the body, so that a gap of nothing shows too
    marker.points, marker.pose.position.z = _points(ends), body_height(profile)
    marker.action = Marker.ADD if marker.points else Marker.DELETE
    return marker


def _grey(shade: float) -> ColorRGBA:
    return ColorRGBA(r=shade, g=shade, b=shade, a=1.0)


def _marker(name: str, frame: str, kind: int, size: Vector3, colour: ColorRGBA) -> Marker:
    # RViz builds a marker that is locked to its frame anew for every picture.
    marker = Marker(ns=name, type=kind, scale=size, color=colour, frame_locked=frame != "map")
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


def _solids(arena: Arena) -> Marker:
    """Fill them, unless that would be slow. Their outlines are among the walls."""
    is_small = shapely.get_num_coordinates(arena.solids).sum() <= MAX_PATCH_POINTS
    return _triangles("solids", [(solid, 0.5) for solid in arena.solids] if is_small else [])


def _triangles(name: str, shapes: Sequence[tuple[shapely.Polygon, float]]) -> Marker:
    marker = _marker(name, "map", Marker.TRIANGLE_LIST, Vector3(x=1.0, y=1.0, z=1.0), _grey(1.0))
    for shape, shade in shapes:
        triangles = shapely.orient_polygons(shapely.constrained_delaunay_triangles(shape))
        corners = _points(shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3])
        marker.points += corners
        marker.colors += [_grey(shade)] * len(corners)
    return marker
