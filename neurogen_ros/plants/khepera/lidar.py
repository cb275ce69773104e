"""Find the nearest obstacle in each sector of a lidar, exactly.

It is where an edge of the sector meets a wall, or else a corner or the foot of a perpendicular that
lies within. A lidar has hundreds of walls in reach, so robots are scanned one at a time. First the
lanes are walls, to sort those points into sectors and to find the few walls that an edge may cross.
Then the lanes are sectors, and each of those points and walls is tried on all at once.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.arithmetic import (
    angle_of,
    cross,
    dot,
    maximum,
    minimum,
    next_lane,
    times_sign,
    turned,
)
from neurogen_ros.compiled.cache import inlined
from neurogen_ros.compiled.lanes import (
    WIDTH,
    Lanes,
    Rows,
    absolute,
    allocate,
    floor,
    fma,
    lane_bits,
    rows,
    splat,
    sqrt,
    to_bits,
    to_floats,
    to_words,
    where,
)
from neurogen_ros.formats.sensors import Lidar
from neurogen_ros.plants.base import Floats
from neurogen_ros.plants.khepera.lidar_index import (
    CANDIDATES,
    FIRST_ROW,
    NORMAL,
    ROWS,
    LidarIndex,
)
from neurogen_ros.plants.khepera.walls import DX, DY, GRID_FIELDS, X0, Y0, enter_grid, square_at

# Where the lidar is, and the direction of its first edge: on the robot, or in the arena.
X, Y, COS, SIN, TURN = range(5)
# A view of a wall. Its start and its way to the end are divided by their cross product.
AX, AY, WAY_X, WAY_Y, TANGENT, DIAGONAL, COTANGENT, START_TURN = range(8)

# Fitted to atan(t) / 2 pi for t from -1 to 1, within 2e-6 radians; the highest power first.
_ARCTANGENT = tuple(
    c / math.tau for c in (-0.01146294, 0.05194337, -0.115723, 0.19323279, -0.33256792, 0.99997447)
)
_DOUBT = 4e-6  # turns by which a direction may be wrong
# A point is one word: its sector, above its squared distance as a share of this.
_SECTOR_SHIFT, _OUT_OF_REACH = 24, 2**23
_ONE, _TWO, _WIDTH = np.uint64(1), np.uint64(2), np.uint64(WIDTH)


class Scanner(NamedTuple):
    """The lidars of a block of robots. A group is WIDTH sectors, each with its first edge."""

    lookup: LidarIndex
    first: int  # its place among the readings
    sectors: int
    per_turn: float  # sectors
    horizon: float  # m
    edges: Rows  # [group, (x, y)], from the first edge
    numbers: Rows  # [group], words: the sectors, as points hold them
    grid: Rows  # [GRID_FIELDS]
    # The rest is scratch. What is flat is the same memory as the array before it.
    poses: Rows  # [X to TURN]
    squares: Rows  # [1], words
    views: Rows  # [AX to START_TURN, row]
    flat_views: NDArray[np.float32]
    points: Rows  # [row], words
    flat_points: NDArray[np.uint32]
    crossed: NDArray[np.uint64]  # [row]: lane bits of the walls that an edge may cross
    on_first_edges: Rows  # [robot and group], nearness
    on_second_edges: Rows  # the same memory, one sector on
    nearest: Rows  # [robot and group]
    flat_nearest: NDArray[np.float32]  # [robot, sector]


def make_scanner(lidar: Lidar, index: LidarIndex, horizon: float, first: int) -> Scanner:
    """Allocate one block's."""
    groups, most = lidar.sectors // WIDTH + 1, int(index.squares[:, ROWS].max()) + 1
    counted = np.arange(groups * WIDTH).reshape(groups, WIDTH)
    edges, numbers = allocate(groups, 2), allocate(groups, dtype=np.uint32)
    angles = np.radians(counted * lidar.width)
    edges[:, X], edges[:, Y], numbers[:] = np.cos(angles), np.sin(angles), counted << _SECTOR_SHIFT
    views, points = allocate(8, most), allocate(most, dtype=np.uint32)
    on_edges, nearest = allocate(WIDTH * groups + 1), allocate(WIDTH * groups)
    return Scanner(
        lookup=index,
        first=first,
        sectors=lidar.sectors,
        per_turn=360 / lidar.width,
        horizon=horizon,
        edges=edges,
        numbers=numbers,
        grid=allocate(GRID_FIELDS),
        poses=allocate(5),
        squares=allocate(1, dtype=np.uint32),
        views=views,
        flat_views=views.reshape(8, -1),
        points=points,
        flat_points=points.ravel(),
        crossed=np.zeros(most, np.uint64),
        on_first_edges=on_edges,
        on_second_edges=on_edges.ravel()[1 : 1 + nearest.size].reshape(nearest.shape),
        nearest=nearest,
        flat_nearest=nearest.reshape(WIDTH, -1),
    )


def mount_table(lidar: Lidar, bearings: Floats) -> Floats:
    """Return [trial, (X, Y, COS, SIN)] on the robot, for the lidar's [trial] bearings."""
    first_edge = np.radians(bearings - lidar.field / 2)
    place = np.full((len(bearings), 2), (lidar.x, lidar.y))
    return np.column_stack([place, np.cos(first_edge), np.sin(first_edge)])


@inlined
def enter_arena(scanner: Scanner | None, lane: int, arena: int) -> None:
    """Tell a lane's lidar, if there is one, which arena it is in."""
    if scanner is not None:
        enter_grid(scanner.lookup.grids[arena], scanner.grid, lane)


@inlined
def scan(scanner: Scanner | None, mount: Rows, pose: tuple[Lanes, ...], nearness: Rows) -> None:
    """Write 1 / distance for each sector. With no lidar, numba compiles none of this."""
    if scanner is not None:
        _locate(scanner, mount, pose)
        groups = np.uint64(len(scanner.edges))
        for lane in range(_WIDTH):
            square = scanner.lookup.squares[scanner.squares[0, lane]]
            first, count = np.uint64(square[FIRST_ROW]), np.uint64(square[ROWS])
            walls, candidates = scanner.lookup.walls[first:], np.uint64(square[CANDIDATES])
            _view_walls(scanner, lane, walls, count)
            _sort_points(scanner, lane, walls, (candidates + _WIDTH - _ONE) // _WIDTH)
            for group in range(groups):
                row = lane * groups + group
                rows(scanner.on_first_edges)[row] = _on_edges(scanner, lane, group, count)
                rows(scanner.nearest)[row] = _within(scanner, group, candidates)
        _write_sectors(scanner, nearness)


@inlined
def _write_sectors(scanner: Scanner, nearness: Rows) -> None:
    """Take each sector's nearest, within it or on either edge, and make the lanes robots again."""
    nearest = rows(scanner.nearest)
    for row in range(len(nearest)):
        on_edges = maximum(rows(scanner.on_first_edges)[row], rows(scanner.on_second_edges)[row])
        nearest[row] = maximum(on_edges, nearest[row])
    for sector in range(np.uint64(scanner.sectors)):
        for lane in range(_WIDTH):
            nearness[np.uint64(scanner.first) + sector, lane] = scanner.flat_nearest[lane, sector]


@inlined
def _locate(scanner: Scanner, mount: Rows, pose: tuple[Lanes, ...]) -> None:
    (x, y, cos, sin), on_robot, in_arena = pose, rows(mount), rows(scanner.poses)
    east, north = turned(cos, sin, on_robot[X], on_robot[Y])
    in_arena[X], in_arena[Y] = x + east, y + north
    in_arena[COS], in_arena[SIN] = turned(cos, sin, on_robot[COS], on_robot[SIN])
    in_arena[TURN] = angle_of(in_arena[COS], in_arena[SIN]) * (1 / math.tau)
    rows(scanner.squares)[0] = square_at(scanner.grid, in_arena[X], in_arena[Y])


@inlined
def _view_walls(scanner: Scanner, lane: Any, walls: Rows, count: Any) -> None:
    """Find where each wall starts, and whether it is long enough to reach the next edge.

    Two short loops are quicker than one, whose steps would wait for one another.
    """
    x, y, turn = scanner.poses[X, lane], scanner.poses[Y, lane], scanner.poses[TURN, lane]
    views = rows(scanner.views)
    for row in range(count):
        wall = rows(walls[row])
        ax, ay, dx, dy = wall[X0] - x, wall[Y0] - y, wall[DX], wall[DY]
        area = cross(ax, ay, dx, dy)
        facing = area > 1e-8
        scale = where(facing, 1.0 / area, 0.0)
        views[AX, row], views[AY, row] = ax * scale, ay * scale
        views[WAY_X, row], views[WAY_Y, row] = dx * scale, dy * scale
        views[COTANGENT, row] = where(facing, dot(ax, ay, ax + dx, ay + dy) * scale, 1e30)
        # Its start lies atan(TANGENT) from the nearest diagonal.
        across, up = absolute(ax), absolute(ay)
        views[TANGENT, row] = times_sign(times_sign((up - across) / (up + across), ax), ay)
        views[DIAGONAL, row] = times_sign(times_sign(splat(-0.125), ax) + 0.25, ay) - turn
    doubt = _DOUBT * scanner.per_turn
    for row in range(count):
        start = fma(
            views[TANGENT, row], _arctangent_ratio(views[TANGENT, row]), views[DIAGONAL, row]
        )
        views[START_TURN, row] = start
        place = fma(start - floor(start), scanner.per_turn, -doubt)
        to_next_edge = minimum(floor(place) + 1.0, scanner.per_turn) - (place + 2 * doubt)
        # The angle that a wall fills is less than its tangent.
        reaches = to_next_edge * views[COTANGENT, row] < scanner.per_turn / math.tau
        scanner.crossed[row] = lane_bits(reaches)
    scanner.crossed[count] = 0


@inlined
def _arctangent_ratio(tangent: Lanes) -> Lanes:
    square = tangent * tangent
    high = fma(square, _ARCTANGENT[0], _ARCTANGENT[1])
    middle = fma(square, _ARCTANGENT[2], _ARCTANGENT[3])
    low, fourth = fma(square, _ARCTANGENT[4], _ARCTANGENT[5]), square * square
    return fma(fma(high, fourth, middle), fourth, low)


@inlined
def _sort_points(scanner: Scanner, lane: Any, walls: Rows, count: Any) -> None:
    """Give each candidate's foot, or else its start, a sector and a distance."""
    x, y, turn = scanner.poses[X, lane], scanner.poses[Y, lane], scanner.poses[TURN, lane]
    for row in range(count):
        wall = rows(walls[row])
        ax, ay, dx, dy = wall[X0] - x, wall[Y0] - y, wall[DX], wall[DY]
        along, length, area = -dot(ax, ay, dx, dy), dot(dx, dy, dx, dy), cross(ax, ay, dx, dy)
        has_foot = minimum(minimum(along, length - along), area) > 0.0
        square = where(has_foot, area * area / length, dot(ax, ay, ax, ay))
        direction = where(has_foot, wall[NORMAL] - turn, rows(scanner.views)[START_TURN, row])
        place = (direction - floor(direction)) * (scanner.per_turn * (1 - 2e-7))
        sector = to_words(minimum(place, scanner.sectors))
        share = to_words(minimum(square * (_OUT_OF_REACH / scanner.horizon**2), _OUT_OF_REACH))
        rows(scanner.points)[row] = (sector << _SECTOR_SHIFT) | share


@inlined
def _on_edges(scanner: Scanner, lane: Any, group: Any, count: Any) -> Lanes:
    """Return the nearness of the first wall that each edge meets."""
    edges, views, nearest = rows(scanner.edges[group]), scanner.flat_views, splat(0.0)
    x, y = turned(edges[X], edges[Y], scanner.poses[COS, lane], scanner.poses[SIN, lane])
    minus_x, minus_y = -x, -y
    for pair in range((count + _ONE) >> _ONE):  # the end of each loop is a mispredicted branch
        bits = scanner.crossed[_TWO * pair] | scanner.crossed[_TWO * pair + _ONE] << _WIDTH
        while bits:
            bit, bits = next_lane(bits)
            wall = _TWO * pair * _WIDTH + bit
            past_start = fma(y, views[AX, wall], minus_x * views[AY, wall])
            nearness = fma(x, views[WAY_Y, wall], minus_y * views[WAY_X, wall])
            # As bits, a negative number is above all others, so this tests both ends at once.
            meets = to_bits(past_start) <= to_bits(nearness)
            nearest = where(meets, maximum(nearness, nearest), nearest)
    return nearest


@inlined
def _within(scanner: Scanner, group: Any, count: Any) -> Lanes:
    """Return the nearness of each sector's nearest point. Another sector's leaves high bits set."""
    numbers, points = rows(scanner.numbers)[group], scanner.flat_points
    even = odd = to_words(splat(_OUT_OF_REACH))
    for pair in range((count + _ONE) >> _ONE):
        even = minimum(numbers ^ points[_TWO * pair], even)
        odd = minimum(numbers ^ points[_TWO * pair + _ONE], odd)
    return 1.0 / sqrt(to_floats(minimum(even, odd)) * (scanner.horizon**2 / _OUT_OF_REACH))
