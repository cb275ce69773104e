"""Find the few walls near each robot, at a cost that does not grow with the world.

A grid over each arena lists, for every square, the walls that a robot there might see or touch.
Each lane keeps a copy of its list in slots, and fetches another only when the list changes.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.arithmetic import clip, dot, next_lane
from neurogen_ros.compiled.cache import inlined, kernel
from neurogen_ros.compiled.lanes import (
    WIDTH,
    Lanes,
    Rows,
    allocate,
    floor,
    fma,
    gather,
    lane_bits,
    largest,
    rows,
    to_words,
)
from neurogen_ros.errors import NeurogenError
from neurogen_ros.plants.arena import Arena

FINEST_SQUARE = 0.01  # m
MOST_SQUARES = 500_000  # in one arena; a larger one gets larger squares
MOST_SQUARES_IN_ALL = 4_000_000  # well within what floats can number
MAX_LISTED = 20_000_000

X0, Y0, DX, DY = range(4)  # a wall: its start, and the way to its end
GRID_FIELDS = 7
FIRST_SQUARE, COLUMNS, LAST_COLUMN, LAST_ROW, PER_METRE, WEST, SOUTH = range(GRID_FIELDS)
LIST, LENGTH = range(2)
FAR_WALL = (1e3, 1e3, 1.0, 0.0)  # wall 0, which fills the slots that a lane does not need


class WallIndex(NamedTuple):
    """The walls of some arenas. Read-only, so workers share it."""

    walls: NDArray[np.float32]  # [wall, (X0, Y0, DX, DY)], from its arena's origin
    grids: NDArray[np.float32]  # [arena, GRID_FIELDS]
    squares: NDArray[np.uint32]  # [square]: where its list starts
    lists: NDArray[np.uint32]  # each is a length, then that many walls


class Nearby(NamedTuple):
    """The walls near the robots of one block."""

    lookup: WallIndex
    arenas: NDArray[np.int64]  # [lane]
    grid: Rows  # [GRID_FIELDS]
    held: Rows  # [LIST, LENGTH], words
    slots: Rows  # [slot, (X0, Y0, DX, DY)]


def index_walls(arenas: Sequence[Arena], horizons: Sequence[float]) -> WallIndex:
    """List the walls within so many metres of a robot's centre, wherever in each arena it is."""
    walls, grids = [np.array([FAR_WALL])], []
    squares: list[NDArray[Any]] = []
    lists: list[NDArray[Any]] = [np.zeros(1, np.uint32)]  # the empty list, which new lanes hold
    most = min(MOST_SQUARES, MOST_SQUARES_IN_ALL // len(arenas))
    for arena, horizon in zip(arenas, horizons, strict=True):
        starts, ends = np.hsplit(arena.segments, 2)
        own = np.hstack([starts - arena.origin, ends - starts])
        width, height = arena.bounds[2:] - arena.bounds[:2]
        side = max(FINEST_SQUARE, horizon / 16, arena.radius / 4, math.sqrt(width * height / most))
        shape = math.ceil(height / side), math.ceil(width / side)
        in_squares = (own + (width / 2, height / 2, 0, 0)) / side
        places, own_lists = lists_of(in_squares, shape, horizon / side, 0.0, _length(walls))
        grids.append(grid_row(arena, side, shape, _length(squares)))
        squares.append(places + _length(lists))
        lists.append(own_lists)
        walls.append(own)
    return WallIndex(
        np.concatenate(walls).astype(np.float32),
        np.array(grids, np.float32),
        np.concatenate(squares).astype(np.uint32),
        np.concatenate(lists).astype(np.uint32),
    )


def grid_row(arena: Arena, side: float, shape: tuple[int, ...], first: int = 0) -> list[float]:
    """Describe a grid of [row, column] squares from an arena's south-west corner."""
    row_count, columns = shape
    return [first, columns, columns - 1, row_count - 1, 1 / side, *arena.bounds[:2] - arena.origin]


def make_nearby(index: WallIndex) -> Nearby:
    """Allocate one block's empty slots."""
    slots = allocate(int(index.lists[index.squares].max(initial=1)), 4)
    slots[:] = np.reshape(FAR_WALL, (4, 1))
    return Nearby(
        index, np.zeros(WIDTH, np.int64), allocate(GRID_FIELDS), allocate(2, dtype=np.uint32), slots
    )


def _length(pieces: Sequence[NDArray[Any]]) -> int:
    return sum(len(piece) for piece in pieces)


def refuse_long_lists(entries: int) -> None:
    """Raise a NeurogenError if lists of walls would take too much memory."""
    if entries > MAX_LISTED:
        raise NeurogenError("the world's walls are too many and too finely drawn to simulate")


def lists_of(
    walls: NDArray[np.float64],
    shape: tuple[int, int],
    horizon: float,
    drift: float,
    first_wall: int,
) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
    """Return where each square's list starts, and the lists. Lengths are in squares.

    A list has the walls that face a point, and are within its horizon, if that point is no more
    than ``drift`` outside the square.
    """
    corner = math.sqrt(0.5) + 0.01 + drift  # from the middle of a square, with room for rounding
    ends, area = np.zeros(math.prod(shape), np.int64), (shape[1], horizon + corner, corner)
    marks = np.zeros(len(ends), np.uint64)
    wall_marks = np.random.default_rng(0).integers(2**64, size=len(walls), dtype=np.uint64)
    _enter(walls, wall_marks, area, ends, marks, np.empty(0, np.uint32))
    lengths = ends.copy()
    refuse_long_lists(int(lengths.sum()))
    places = np.cumsum(lengths + 1) - lengths - 1
    lists = np.empty(lengths.sum() + len(lengths), np.uint32)
    _enter(walls, wall_marks, area, places + 1, np.zeros_like(marks), lists)
    lists += first_wall
    lists[places] = lengths
    # Squares with the same walls share one list, so that a robot seldom has to fetch.
    _, example, kind = np.unique(marks, return_index=True, return_inverse=True)
    return places[example][kind], lists


@kernel
def _enter(
    walls: Any, wall_marks: Any, area: tuple[int, float, float], ends: Any, marks: Any, lists: Any
) -> None:
    """Enter each wall in the squares near it, at ``ends``; with no ``lists``, only count."""
    columns, reach, corner = area
    for wall in range(len(walls)):
        x0, y0, dx, dy = walls[wall, X0], walls[wall, Y0], walls[wall, DX], walls[wall, DY]
        length = math.sqrt(dx * dx + dy * dy)
        for row in _span(y0, dy, reach, len(ends) // columns):
            for column in _span(x0, dx, reach, columns):
                x, y = column + 0.5 - x0, row + 0.5 - y0
                along, before = (dx * x + dy * y) / length, (dx * y - dy * x) / length
                beyond = max(0.0, max(-along, along - length))
                if before > -corner and before * before + beyond * beyond <= reach * reach:
                    square = row * columns + column
                    if len(lists):
                        lists[ends[square]] = wall
                    ends[square] += 1
                    marks[square] += wall_marks[wall]


@inlined
def _span(start: float, change: float, reach: float, count: int) -> range:
    low, high = min(start, start + change) - reach, max(start, start + change) + reach
    return range(max(0, int(low)), min(count, int(high) + 1))


@inlined
def enter_arena(nearby: Nearby, lane: int, arena: int) -> None:
    """Tell a lane which arena its robot is in."""
    nearby.arenas[lane] = arena
    enter_grid(nearby.lookup.grids[arena], nearby.grid, lane)


@inlined
def enter_grid(description: NDArray[np.float32], grid: Rows, lane: int) -> None:
    """Give a lane the grid that a ``grid_row`` describes."""
    for field in range(GRID_FIELDS):
        grid[field, lane] = description[field]


@inlined
def square_at(grid: Rows, x: Lanes, y: Lanes) -> Lanes:
    """Return the number, as words, of the square of each lane's grid that holds a point."""
    lanes = rows(grid)
    column = clip(floor((x - lanes[WEST]) * lanes[PER_METRE]), 0.0, lanes[LAST_COLUMN])
    row = clip(floor((y - lanes[SOUTH]) * lanes[PER_METRE]), 0.0, lanes[LAST_ROW])
    return to_words(fma(row, lanes[COLUMNS], column + lanes[FIRST_SQUARE]))


@inlined
def fetch(nearby: Nearby, x: Lanes, y: Lanes) -> int:
    """Fill the slots for robots at these points, and return how many slots are in use."""
    held = rows(nearby.held)
    places = gather(nearby.lookup.squares, square_at(nearby.grid, x, y))
    changed = lane_bits(~(places == held[LIST]))
    if changed:
        held[LIST] = places
        while changed:
            lane, changed = next_lane(changed)
            _fill_slots(nearby, lane)
    return largest(held[LENGTH])


@inlined
def _fill_slots(nearby: Nearby, lane: np.uint64) -> None:
    index, place = nearby.lookup, nearby.held[LIST, lane]
    length = index.lists[place]
    for slot in range(max(length, nearby.held[LENGTH, lane])):
        wall = index.lists[place + slot + np.uint32(1)] if slot < length else np.uint32(0)
        for field in range(4):
            nearby.slots[slot, field, lane] = index.walls[wall, field]
    nearby.held[LENGTH, lane] = length


@inlined
def nearest_point(x0: Lanes, y0: Lanes, dx: Lanes, dy: Lanes) -> tuple[Lanes, Lanes]:
    """Return the point of a wall that is nearest to the origin."""
    share = clip(-dot(x0, y0, dx, dy) / dot(dx, dy, dx, dy), 0.0, 1.0)
    return fma(share, dx, x0), fma(share, dy, y0)
