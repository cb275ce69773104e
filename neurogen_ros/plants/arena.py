"""The part of a world that a robot of some size can reach."""

import logging
import math
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray

from neurogen_ros.errors import NeurogenError, Remark
from neurogen_ros.formats.world import NOTABLE, Disc, Patch, World

MAX_SIDE = 200.0  # m
MAX_CELLS = 1_000_000
START_CLEARANCE = 0.01  # m between a drawn start and the nearest obstacle
DISC_TOLERANCE = 0.0005  # m by which a disc's polygon may fall short of it
_ARC_PIECES = 4  # for each right angle of a grown corner
_NO_LENGTH = 1e-9  # m
_DOT = 1e-4  # m: the length given to a wall that has none


class Arena:
    """Where the centre of a round robot can go, and the walls that keep it there.

    Attributes:
        reachable: The space that holds the world's ``start``, or else its ``inside``, or else the
            largest that is enclosed.
        outlines: [point, (x, y)] along each wall and round each solid.
        faces: [face, (x0, y0, x1, y1)] of every obstacle, each with its free side on the left.
        segments: Those faces that are not shut off from the robot by their own wall.
        approaches: [segment, (x, y)]: the way of the face that ends where each begins.
        patches: The shape and the shade of each patch on the floor.
        bounds: (west, south, east, north) of the walls around ``reachable``.

    Raises:
        NeurogenError: if the world is open, too large or too tight, or its start is blocked.
    """

    def __init__(self, world: World, radius: float) -> None:
        self.world, self.radius, self._choice = world, radius, world.choice
        self.solids = [_valid_polygon(points) for points in world.polygons]
        self.solids += [_polygon_of(disc) for disc in world.discs]
        walls = [_with_some_length(np.array(wall)) for wall in world.walls]
        self._obstacles = [*map(shapely.LineString, walls), *self.solids]
        if not self._obstacles:
            raise self._fault("is open: it has no walls")
        self.reachable = self._choose_space()
        shapely.prepare(self.reachable)
        self.bounds = np.add(self.reachable.bounds, [-radius, -radius, radius, radius]).round(6)
        rings = shapely.get_rings(shapely.orient_polygons(self.solids, exterior_cw=True))
        self.outlines = walls + [shapely.get_coordinates(ring) for ring in rings]
        lines = list(map(_faces_along, self.outlines + [wall[::-1] for wall in walls]))
        self.faces = np.concatenate(lines)[:, :4]
        inside = self.reachable.point_on_surface()
        open_to_it = [line for line in lines if not _faces_away(line, inside)]
        self.segments, self.approaches = np.hsplit(np.concatenate(open_to_it), [4])
        self.patches = [(_shape_of(patch), patch.shade) for patch in world.patches]

    @cached_property
    def origin(self) -> NDArray[np.float64]:
        """The middle of the bounds. Kernels measure from here, to keep their 32 bits precise."""
        middle: NDArray[np.float64] = (self.bounds[:2] + self.bounds[2:]) / 2
        return middle

    def remarks(self) -> list[Remark]:
        """Say how large it is, and which space it is if another could have been meant."""
        name, (width, height) = self.world.name, self.bounds[2:] - self.bounds[:2]
        size = f"{width:.3g} m x {height:.3g} m, with {self.reachable.area:.4g} m² in reach"
        remarks = [Remark(f"Arena of {name}: {size}", logging.INFO)]
        if self._choice:
            x, y = self.reachable.point_on_surface().coords[0]
            taken = f"The arena of {name} is {self._choice}, at ({x:.2f}, {y:.2f})"
            remarks.append(Remark(f"{taken}. For another, give inside:=[X,Y]", logging.WARNING))
        return remarks

    def fixed_start(self) -> tuple[float, float, float]:
        """Return the world's own start as (x, y, heading in radians)."""
        start = self.world.start
        if start is None:
            raise self._fault("has no start; give start:=[X,Y,DEGREES], or starts:=random")
        return start.x, start.y, math.radians(start.heading)

    def draw_points(self, count: int, rng: np.random.Generator) -> NDArray[np.float64]:
        """Draw [count, (x, y)] evenly from the free space. More only adds to the end."""
        space, area, (west, south, east, north) = self._roomy
        tries = min(100_000, math.ceil(2 * count * (east - west) * (north - south) / area))
        points = np.empty((0, 2))
        while len(points) < count:
            tried = rng.random((tries, 2)) * (east - west, north - south) + (west, south)
            points = np.concatenate([points, tried[shapely.contains_xy(space, tried)]])
        return points[:count]

    def reachable_cells(self, side: float) -> NDArray[np.bool_]:
        """Return [row, column]: whether the robot's centre can enter each square of the bounds."""
        columns, rows = np.ceil((self.bounds[2:] - self.bounds[:2]) / side - 1e-3).astype(int)
        if columns * rows > MAX_CELLS:
            raise self._fault(f"has more than the limit of {MAX_CELLS:,} cells; raise their size")
        row, column = np.mgrid[:rows, :columns]
        west, south = self.bounds[0] + column * side, self.bounds[1] + row * side
        inset = 1e-4  # m, so that merely touching does not count
        squares = shapely.box(
            west + inset, south + inset, west + side - inset, south + side - inset
        )
        reached: NDArray[np.bool_] = shapely.intersects(self.reachable, squares)
        return reached

    @cached_property
    def _roomy(self) -> tuple[shapely.Geometry, float, tuple[float, ...]]:
        """The space to draw starts from, with its area and its bounds."""
        space = self.reachable.buffer(-START_CLEARANCE, join_style="mitre")
        if space.area < 1e-4 * space.envelope.area or space.is_empty:
            raise self._fault("is too tight to draw starts in; give it a start, and starts:=fixed")
        shapely.prepare(space)
        return space, space.area, space.bounds

    def _choose_space(self) -> shapely.Polygon:
        bounds = shapely.total_bounds(self._obstacles)
        if max(bounds[2:] - bounds[:2]) > MAX_SIDE:
            raise self._fault(
                f"is more than the limit of {MAX_SIDE:.0f} m across; is it in metres?"
            )
        margin = 4 * self.radius
        sheet = shapely.box(*(bounds + [-margin, -margin, margin, margin]))
        grown = shapely.buffer(
            shapely.GeometryCollection(self._obstacles), self.radius, quad_segs=_ARC_PIECES
        )
        spaces = shapely.get_parts(sheet.difference(grown))
        enclosed = spaces[~shapely.intersects(spaces, sheet.exterior)]
        start = self.world.start
        point = (start.x, start.y) if start else self.world.inside
        if point is not None:
            holding = enclosed[shapely.contains_xy(enclosed, *point)]
            if len(holding):
                return holding[0]
            if shapely.intersects_xy(grown, *point):
                what = "a blocked start" if start else "no room for the robot"
                raise self._fault(
                    f"has {what}: at {point} it is within {self.radius:.3f} m of a wall"
                )
            raise self._fault(f"is open: no walls enclose {point}")
        if not len(enclosed):
            raise self._fault("is open: its walls enclose no space that the robot fits in")
        areas = shapely.area(enclosed)
        if (notable := np.sum(areas >= NOTABLE * areas.max())) > 1:
            self._choice = f"the largest among {notable} separate spaces"
        return enclosed[areas.argmax()]

    def _fault(self, problem: str) -> NeurogenError:
        return NeurogenError(f"the world {self.world.name} {problem}")


def _with_some_length(wall: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return a wall that is a mere point as a very short one, which kernels can see and hit."""
    is_point = np.hypot(*np.diff(wall, axis=0).T).max() <= _NO_LENGTH
    return wall[0] + [[0, 0], [_DOT, 0]] if is_point else wall


def _faces_along(line: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return [face, (start, end, the way of the face before it)]. An open end turns back."""
    faces = np.hstack([line[:-1], line[1:]])
    faces = faces[np.hypot(*np.diff(line, axis=0).T) > _NO_LENGTH]
    ways = faces[:, 2:] - faces[:, :2]
    first = ways[-1:] if (line[0] == line[-1]).all() else -ways[:1]
    return np.hstack([faces, np.vstack([first, ways[:-1]])])


def _faces_away(faces: NDArray[np.float64], point: shapely.Point) -> bool:
    """Return whether some faces form a simple ring, and a point is on their blind side."""
    if len(faces) < 3 or (faces[0, :2] != faces[-1, 2:4]).any():
        return False
    ring = shapely.Polygon(faces[:, :2])
    return bool(ring.is_valid and ring.exterior.is_ccw != ring.contains(point))


def _shape_of(patch: Patch) -> shapely.Polygon:
    if patch.centre and patch.radius:
        return _polygon_of(Disc(centre=patch.centre, radius=patch.radius))
    return _valid_polygon(patch.points or [])


def _valid_polygon(points: list[tuple[float, float]]) -> shapely.Polygon:
    polygon = shapely.Polygon(points)
    if not polygon.is_valid:
        reason = shapely.is_valid_reason(polygon)
        raise NeurogenError(f"the polygon that starts at {points[0]} is not simple: {reason}")
    return polygon


def _polygon_of(disc: Disc) -> shapely.Polygon:
    half_angle = math.acos(1 - DISC_TOLERANCE / disc.radius)
    pieces = min(64, math.ceil(math.pi / 4 / half_angle))
    return shapely.Point(disc.centre).buffer(disc.radius, quad_segs=max(2, pieces))
