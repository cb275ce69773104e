"""The walls within a lidar's reach of each square of a grid, packed for ``lidar`` to scan."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from neurogen_ros.compiled.cache import inlined, kernel
from neurogen_ros.compiled.lanes import WIDTH, Rows, allocate
from neurogen_ros.plants.arena import Arena
from neurogen_ros.plants.khepera.walls import (
    DX,
    DY,
    FAR_WALL,
    X0,
    Y0,
    grid_row,
    lists_of,
    refuse_long_lists,
)

WALL_FIELDS = 5
NORMAL = 4  # after a wall's own four: the direction, in turns, in which it is seen squarely
FIRST_ROW, ROWS, CANDIDATES = range(3)

_SQUARES_IN_REACH = 14  # across; smaller squares have shorter lists, but more of them
_USUAL_ENTRIES = 2_000_000  # 40 MB; a larger world gets larger squares
_OVERLAP = 2e-5  # m at each end of a wall, so that rounding opens no crack for a ray
_PASSED_OVER, _FACING, _CANDIDATE = range(3)
_PREVIOUS_X, _PREVIOUS_Y = 4, 5


class LidarIndex(NamedTuple):
    """Read-only, so workers share it.

    A square's first walls are its candidates: only their starts, or the feet of perpendiculars on
    them, can be nearer to a point in the square than the walls on either side.
    """

    walls: Rows  # [row, WALL_FIELDS], with a wall in each lane
    grids: NDArray[np.float32]  # [arena, GRID_FIELDS]
    squares: NDArray[np.uint32]  # [square, (FIRST_ROW, ROWS, CANDIDATES)]


def index_for_lidar(arenas: Sequence[Arena], reach: float) -> LidarIndex:
    """List the walls that a lidar might see, wherever its robot is."""
    side = reach / _SQUARES_IN_REACH
    count = sum(len(arena.segments) for arena in arenas)
    while side < reach and 2 * count * (reach / side + 1) ** 2 > _USUAL_ENTRIES:
        side *= 1.2
    listings = [_Listing(arena, reach, side) for arena in arenas]
    squares = np.concatenate([listing.squares for listing in listings])
    refuse_long_lists(int(squares[:, ROWS].sum()) * WIDTH)
    squares[:, FIRST_ROW] = np.cumsum(squares[:, ROWS]) - squares[:, ROWS]
    walls = allocate(int(squares[:, ROWS].sum()), WALL_FIELDS)
    walls[:] = np.reshape((*FAR_WALL, 0), (WALL_FIELDS, 1))
    grids, first = [], 0
    for arena, listing in zip(arenas, listings, strict=True):
        grids.append(grid_row(arena, listing.side, listing.shape, first))
        listing.pack(squares[first : first + len(listing.squares)], walls)
        first += len(listing.squares)
    return LidarIndex(walls, np.array(grids, np.float32), squares)


class _Listing:
    """One arena's lists, counted but not yet packed."""

    def __init__(self, arena: Arena, reach: float, side: float) -> None:
        width, height = arena.bounds[2:] - arena.bounds[:2]
        self.side = side = max(side, math.sqrt(width * height / 100_000))
        self.shape = math.ceil(height / side), math.ceil(width / side)
        starts, ends = np.hsplit(arena.segments, 2)
        ways = ends - starts
        overlap = _OVERLAP * ways / np.hypot(*ways.T)[:, None]
        normals = np.arctan2(-ways[:, :1], ways[:, 1:]) / math.tau
        self._packed = np.hstack([starts - arena.origin - overlap, ways + 2 * overlap, normals])
        self._walls = np.hstack([starts - arena.bounds[:2], ways, arena.approaches]) / side
        # All within reach, whichever way they face: a corner may be the start of a hidden wall.
        self._places, self._lists = lists_of(self._walls, self.shape, 0.0, reach / side, 0)
        middles = (np.indices(self.shape)[::-1].reshape(2, -1).T + 0.5) * side + arena.bounds[:2]
        entered = shapely.dwithin(arena.reachable, shapely.points(middles), side + arena.radius)
        self._entered = np.flatnonzero(entered)
        self.squares = np.zeros((len(middles), 3), np.uint32)
        self.pack(self.squares, allocate(0, WALL_FIELDS))

    def pack(self, squares: NDArray[np.uint32], out: Rows) -> None:
        lists = self._entered, self._places, self._lists
        _pack(self._walls, self._packed, self.shape[1], *lists, squares, out)


@kernel
def _pack(
    walls: Any,
    packed: Any,
    columns: int,
    entered: Any,
    places: Any,
    lists: Any,
    squares: Any,
    out: Rows,
) -> None:
    """Write the walls of each square that can be entered; with nowhere to, only count them."""
    for square in entered:
        x, y, place, count = square % columns + 0.5, square // columns + 0.5, places[square], 0
        for wanted in (_CANDIDATE, _FACING):
            for wall in lists[place + 1 : place + 1 + lists[place]]:
                if _role(walls[wall], x, y) == wanted:
                    row = squares[square, FIRST_ROW] + count // WIDTH
                    for field in range(WALL_FIELDS if len(out) else 0):
                        out[row, field, count % WIDTH] = packed[wall, field]
                    count += 1
            if wanted == _CANDIDATE:
                squares[square, CANDIDATES] = count
        squares[square, ROWS] = (count + WIDTH - 1) // WIDTH


@inlined
def _role(wall: Any, x: float, y: float) -> int:
    """Say what a wall can be to the points of a square, whose middle is given. Its side is 1."""
    dx, dy, previous_x, previous_y = wall[DX], wall[DY], wall[_PREVIOUS_X], wall[_PREVIOUS_Y]
    x, y = x - wall[X0], y - wall[Y0]
    # By so much a product with a direction varies within the square, with room for rounding.
    slack, previous_slack = 0.51 * (abs(dx) + abs(dy)), 0.51 * (abs(previous_x) + abs(previous_y))
    along, faces = dx * x + dy * y, dx * y - dy * x > -slack
    has_foot = faces and -slack < along < dx * dx + dy * dy + slack
    juts_out = previous_x * dy - previous_y * dx <= 0
    if has_foot or (
        juts_out and along < slack and previous_x * x + previous_y * y > -previous_slack
    ):
        return _CANDIDATE
    return _FACING if faces else _PASSED_OVER
