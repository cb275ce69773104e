"""The Khepera's body: differential drive, contact and bumpers, for a block of robots."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.arithmetic import NOISE_LIMIT, cross, dot, minimum, noise_pair, sin_cos
from neurogen_ros.compiled.cache import inlined
from neurogen_ros.compiled.lanes import Lanes, Rows, absolute, allocate, fma, rows, splat, where
from neurogen_ros.formats.profile import (
    FULL_SCALE,
    INFRARED,
    MIRRORED,
    PERIOD,
    SENSORS,
    SPEED_UNIT,
    Profile,
)
from neurogen_ros.formats.world import World
from neurogen_ros.network.wiring import Ports
from neurogen_ros.plants.khepera import walls
from neurogen_ros.plants.khepera.arena import Arena
from neurogen_ros.plants.khepera.infrared import (
    DRAWS_A_STEP,
    VIEW_FIELDS,
    Infrared,
    make_infrared,
    read,
    view,
)
from neurogen_ros.settings.sections import KheperaSettings

# Position is in metres from the arena's origin. The rest describe the latest step.
STATE = ("x", "y", "cos", "sin", "close", "contact", "bumper_left", "bumper_right", "left", "right")
X, Y, COS, SIN, CLOSE, CONTACT, BUMPER_LEFT, BUMPER_RIGHT, LEFT_TRAVEL, RIGHT_TRAVEL = range(10)
BUMPERS = ("bumper_left", "bumper_right")
START = np.dtype(
    [("arena", "u4"), ("key", "u4"), ("pose", "f4", 4), ("swapped", "f4"), ("glare", "f4", SENSORS)]
)

_BUMPER_OVERLAP = math.tan(math.radians(10))  # a hit this near to straight ahead presses both


def ports(settings: KheperaSettings) -> Ports:
    """Return what the Khepera offers to networks. Commands are wheel speeds in 8 mm/s."""
    return Ports(
        plant="Khepera",
        observations=dict.fromkeys(INFRARED, FULL_SCALE) | dict.fromkeys(BUMPERS, 1),
        signed=("left", "right"),
        paired=(("left_forward", "left_backward"), ("right_forward", "right_backward")),
        limit=settings.max_speed,
        whole=True,
    )


class Robots(NamedTuple):
    """A block of robots."""

    state: Rows  # [STATE]
    observation: Rows  # [INFRARED + BUMPERS]
    command: Rows  # [left, right]
    keys: Rows  # [1], words: the noise of each lane's trial
    swapped: Rows  # [1]
    glare: Rows  # [sensor]
    slots_used: NDArray[np.int64]  # [1]
    nearby: walls.Nearby
    views: Rows  # [slot, VIEW_FIELDS]
    infrared: Infrared
    disturbed: bool
    stride: float  # m that a wheel travels in a step, for each unit of speed
    motor_noise: float
    wheel_separation: float
    clearance: float
    margin: float


class Khepera:
    """A robot and its arenas: makes blocks of robots, and starts for them.

    Attributes:
        clearance: How near, in metres, the centre may come to a wall. It exceeds the radius by
            just enough that the whole of a step is clear when both its ends are.
    """

    def __init__(
        self,
        profile: Profile,
        settings: KheperaSettings,
        worlds: Sequence[World],
        period: float = PERIOD,
    ) -> None:
        self.profile, self.settings, self.period = profile, settings, period
        radius = profile.diameter / 2
        fastest = settings.max_speed * SPEED_UNIT * (1 + NOISE_LIMIT * settings.motor_noise)
        self.clearance = math.hypot(radius, fastest * period / 2)
        self.arenas = [Arena(world, self.clearance) for world in worlds]
        sight = radius + max(sensor.reach for sensor in profile.sensors)
        self._horizon = max(sight, self.clearance + settings.margin + fastest * period)

    @cached_property
    def _index(self) -> walls.WallIndex:
        return walls.index_walls(self.arenas, self._horizon)

    def block(self) -> Robots:
        """Allocate a block."""
        nearby = walls.make_nearby(self._index)
        return Robots(
            state=allocate(len(STATE)),
            observation=allocate(SENSORS + len(BUMPERS)),
            command=allocate(2),
            keys=allocate(1, dtype=np.uint32),
            swapped=allocate(1),
            glare=allocate(SENSORS),
            slots_used=np.zeros(1, np.int64),
            nearby=nearby,
            views=allocate(len(nearby.slots), VIEW_FIELDS),
            infrared=make_infrared(self.profile, self.settings.sensor_noise),
            disturbed=bool(self.settings.swapped or self.settings.glare),
            stride=SPEED_UNIT * self.period,
            motor_noise=self.settings.motor_noise,
            wheel_separation=self.profile.wheel_separation,
            clearance=self.clearance,
            margin=self.settings.margin,
        )

    def starts(
        self, count: int, arenas: Sequence[int], seed: Sequence[int], *, fixed: bool
    ) -> NDArray[Any]:
        """Return START records that take the arenas in turn. More only adds to the end."""
        rng = np.random.default_rng(seed)
        draws = rng.random((count, 3 + SENSORS))
        poses = np.empty((count, 3))
        poses[:, 2] = draws[:, 0] * 2 * math.pi
        starts = np.zeros(count, START)
        for turn, number in enumerate(arenas[:count]):
            arena, own = self.arenas[number], poses[turn :: len(arenas)]
            if fixed:
                own[:] = arena.fixed_start()
            else:
                own[:, :2] = arena.draw_points(len(own), np.random.default_rng([*seed, turn + 1]))
            own[:, :2] -= arena.origin
            starts["arena"][turn :: len(arenas)] = number
        starts["pose"] = np.column_stack([poses[:, :2], np.cos(poses[:, 2]), np.sin(poses[:, 2])])
        starts["key"] = draws[:, 1] * 2**32
        starts["swapped"] = draws[:, 2] < self.settings.swapped
        starts["glare"] = np.rint(draws[:, 3:] * self.settings.glare)
        return starts

    def pose(self, state: Any, arena: int) -> NDArray[np.float64]:
        """Return [..., (x, y, heading)] in the world's frame, from [..., STATE]."""
        state = np.asarray(state, np.float64)
        heading = np.arctan2(state[..., SIN : SIN + 1], state[..., COS : COS + 1])
        return np.concatenate([state[..., :COS] + self.arenas[arena].origin, heading], axis=-1)


@inlined
def place(robots: Robots, lane: int, start: Any) -> None:
    """Put a lane's robot at a START."""
    for field in range(len(STATE)):
        robots.state[field, lane] = start.pose[field] if field <= SIN else 0.0
    for index in range(SENSORS):
        robots.glare[index, lane] = start.glare[index]
    robots.keys[0, lane], robots.swapped[0, lane] = start.key, start.swapped
    walls.enter_arena(robots.nearby, lane, start.arena)


@inlined
def sense(robots: Robots, step: int) -> None:
    """Write the observation. This also fetches the walls that the next move could hit."""
    state, observation = rows(robots.state), rows(robots.observation)
    used = robots.slots_used[0] = walls.fetch(robots.nearby, state[X], state[Y])
    pose = state[X], state[Y], state[COS], state[SIN]
    view(robots.infrared, robots.nearby.slots, used, pose, robots.views)
    read(robots.infrared, robots.views[:used], rows(robots.keys)[0], step, robots.observation)
    if robots.disturbed:
        _disturb(robots)
    observation[SENSORS], observation[SENSORS + 1] = state[BUMPER_LEFT], state[BUMPER_RIGHT]


@inlined
def _disturb(robots: Robots) -> None:
    """Swap the sensors' sides where the trial says so, and add its glare."""
    readings, swapped = rows(robots.observation), rows(robots.swapped)[0] > 0.0
    for index in range(SENSORS):
        opposite = MIRRORED[index]
        if index < opposite:
            own, other = readings[index], readings[opposite]
            readings[index], readings[opposite] = (
                where(swapped, other, own),
                where(swapped, own, other),
            )
        dazzled = readings[index] + rows(robots.glare)[index]
        readings[index] = minimum(dazzled, robots.infrared.saturation)


@inlined
def move(robots: Robots, step: int) -> None:
    """Carry out the command. A robot that would hit something stays put, but still turns."""
    state, command = rows(robots.state), rows(robots.command)
    left_noise, right_noise = noise_pair(rows(robots.keys)[0], step * DRAWS_A_STEP + SENSORS // 2)
    left = command[0] * fma(left_noise, robots.motor_noise * robots.stride, robots.stride)
    right = command[1] * fma(right_noise, robots.motor_noise * robots.stride, robots.stride)

    # An arc's chord points along the heading at its middle, and is shorter by sin(h) / h.
    half_turn = (right - left) * (0.5 / robots.wheel_separation)
    half_sin, half_cos = sin_cos(half_turn)
    cos, sin = _turned(state[COS], state[SIN], half_cos, half_sin)
    travel = (left + right) * 0.5
    chord = travel * where(absolute(half_turn) > 1e-6, half_sin / half_turn, 1.0)
    x, y = fma(chord, cos, state[X]), fma(chord, sin, state[Y])

    blocked = _collide(robots, x, y, cos, sin)
    state[X], state[Y] = where(blocked, state[X], x), where(blocked, state[Y], y)
    lost = where(blocked, travel, 0.0)
    state[LEFT_TRAVEL], state[RIGHT_TRAVEL] = left - lost, right - lost
    cos, sin = _turned(cos, sin, half_cos, half_sin)
    to_unit_length = fma(dot(cos, sin, cos, sin), -0.5, 1.5)  # one Newton step
    state[COS], state[SIN] = cos * to_unit_length, sin * to_unit_length


@inlined
def _turned(cos: Lanes, sin: Lanes, turn_cos: Lanes, turn_sin: Lanes) -> tuple[Lanes, Lanes]:
    return fma(cos, turn_cos, -(sin * turn_sin)), fma(sin, turn_cos, cos * turn_sin)


@inlined
def _collide(robots: Robots, x: Lanes, y: Lanes, cos: Lanes, sin: Lanes) -> Lanes:
    """Return where a robot at (x, y) would hit a wall, and set contact and the bumpers."""
    slots, state = rows(robots.nearby.slots), rows(robots.state)
    limit, close = robots.clearance**2, (robots.clearance + robots.margin) ** 2
    least, hit_x, hit_y = splat(close), splat(0.0), splat(0.0)
    for slot in range(robots.slots_used[0]):
        x0, y0 = slots[slot, walls.X0] - x, slots[slot, walls.Y0] - y
        px, py = walls.nearest_point(x0, y0, slots[slot, walls.DX], slots[slot, walls.DY])
        square = dot(px, py, px, py)
        nearer = square < least
        least = where(nearer, square, least)
        hit_x, hit_y = where(nearer, px, hit_x), where(nearer, py, hit_y)
    blocked = least < limit
    ahead = where(blocked, dot(cos, sin, hit_x, hit_y), 0.0)
    to_the_left = cross(cos, sin, hit_x, hit_y)
    overlap = ahead * _BUMPER_OVERLAP
    state[CLOSE] = where(least < close, 1.0, 0.0)
    state[CONTACT] = where(blocked, 1.0, 0.0)
    state[BUMPER_LEFT] = where((ahead > 0.0) & (to_the_left > -overlap), 1.0, 0.0)
    state[BUMPER_RIGHT] = where((ahead > 0.0) & (to_the_left < overlap), 1.0, 0.0)
    return blocked
