"""The shade of the floor under each floor sensor."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from neurogen_ros.compiled.arithmetic import turned
from neurogen_ros.compiled.cache import inlined
from neurogen_ros.compiled.lanes import Lanes, Rows, fma, lane_bits, rows, splat, where
from neurogen_ros.network.batch import bounds_of
from neurogen_ros.plants.arena import Arena

# An edge of a patch, from south to north. The shade is ``change`` more just west of it.
_EDGE = np.dtype([(name, "f4") for name in ("x", "south", "north", "slope", "change")])


class Flooring(NamedTuple):
    """The patches of some arenas. Arena ``n`` has ``edges[bounds[n]:bounds[n + 1]]``."""

    edges: NDArray[Any]  # of _EDGE
    bounds: NDArray[np.int64]


def make_flooring(arenas: Sequence[Arena]) -> Flooring:
    """List the edges of every patch."""
    edges = [list(_edges(arena)) for arena in arenas]
    joined = np.array([edge for own in edges for edge in own], _EDGE)
    return Flooring(joined, bounds_of([len(own) for own in edges]))


def _edges(arena: Arena) -> Iterator[tuple[float, ...]]:
    covered = shapely.Polygon()
    for shape, shade in reversed(arena.patches):  # a later one lies on top
        visible, covered = shapely.orient_polygons(shape - covered), covered | shape
        for ring in shapely.get_rings(shapely.get_parts(visible)):
            points = (shapely.get_coordinates(ring) - arena.origin).astype(np.float32).tolist()
            for (x0, y0), (x1, y1) in itertools.pairwise(points):
                if y0 < y1:
                    yield x0, y0, y1, (x1 - x0) / (y1 - y0), shade - 1
                elif y1 < y0:
                    yield x1, y1, y0, (x1 - x0) / (y1 - y0), 1 - shade


@inlined
def look_down(flooring: Flooring | None, places: Rows, arena: Lanes, pose: Any, out: Rows) -> None:
    """Write the shade under some [sensor, (x, y)] places: white, and each change from the east."""
    if flooring is not None:
        x, y, cos, sin = pose
        for index in range(len(places)):
            east, north = turned(cos, sin, rows(places)[index, 0], rows(places)[index, 1])
            east, north, shade = east + x, north + y, splat(1.0)
            for number in range(len(flooring.bounds) - 1):
                if not lane_bits(arena == number):
                    continue
                for edge in flooring.edges[flooring.bounds[number] : flooring.bounds[number + 1]]:
                    level = (arena == number) & (north >= edge.south) & (north < edge.north)
                    west_of_it = east < fma(north - edge.south, edge.slope, edge.x)
                    shade += where(level & west_of_it, edge.change, 0.0)
            rows(out)[index] = shade
