"""The Khepera's body: differential drive, contact and bumpers, for a block of robots."""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.arithmetic import (
    angle_of,
    clip,
    cross,
    dot,
    minimum,
    noise_pair,
    sin_cos,
)
from neurogen_ros.compiled.cache import inlined
from neurogen_ros.compiled.lanes import (
    Lanes,
    Rows,
    absolute,
    add_doubles,
    fma,
    rows,
    splat,
    store_doubles,
    where,
)
from neurogen_ros.plants.base import COMMON_MEASURES, Start, Wanted
from neurogen_ros.plants.khepera import walls
from neurogen_ros.plants.khepera.infrared import Infrared, read, view

# Position is in metres from the arena's origin. The rest describe the latest step.
STATE = ("x", "y", "cos", "sin", "close", "contact", "bumper_left", "bumper_right", "left", "right")
X, Y, COS, SIN, CLOSE, CONTACT, BUMPER_LEFT, BUMPER_RIGHT, LEFT_TRAVEL, RIGHT_TRAVEL = range(10)
MEASURES = (*COMMON_MEASURES, "contacts", "x", "y")
CONTACTS, LAST_X, LAST_Y = range(len(COMMON_MEASURES), len(MEASURES))

_BUMPER_OVERLAP = math.tan(math.radians(10))  # a hit this near to straight ahead presses both


@functools.cache
def start_type(sensors: int) -> np.dtype[np.void]:
    """Return the record that ``place`` takes. ``origin`` is that of its arena."""
    fields = [("arena", "u4"), ("key", "u4"), ("origin", "f8", 2), ("pose", "f4", 4)]
    return np.dtype([*fields, ("swapped", "f4"), ("glare", "f4", (sensors,))])


class Robots(NamedTuple):
    """A block of robots."""

    state: Rows  # [STATE]
    observation: Rows  # [sensor, then the two bumpers]
    command: Rows  # [left, right]
    keys: Rows  # [1], words: the noise of each lane's trial
    origin: Rows  # [x, y], float64
    swapped: Rows  # [1]
    glare: Rows  # [sensor]
    undisturbed: Rows  # [sensor]: scratch
    slots_used: NDArray[np.int64]  # [1]
    nearby: walls.Nearby
    views: Rows  # [slot, VIEW_FIELDS]
    infrared: Infrared
    disturbed: bool
    stop_on_contact: bool
    stride: float  # m that a wheel travels in a step, for each unit of speed
    max_speed: int
    motor_noise: float
    wheel_separation: float
    clearance: float
    margin: float


@inlined
def place(robots: Robots, lane: int, start: Start) -> None:
    """Put a lane's robot at a start."""
    for field in range(len(STATE)):
        robots.state[field, lane] = start.pose[field] if field <= SIN else 0.0
    for index in range(len(robots.glare)):
        robots.glare[index, lane] = start.glare[index]
    robots.keys[0, lane], robots.swapped[0, lane] = start.key, start.swapped
    robots.origin[X, lane], robots.origin[Y, lane] = start.origin[X], start.origin[Y]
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
    bumpers = len(robots.glare)
    observation[bumpers], observation[bumpers + 1] = state[BUMPER_LEFT], state[BUMPER_RIGHT]


@inlined
def _disturb(robots: Robots) -> None:
    """Swap the sensors' sides where the trial says so, and add its glare."""
    readings, swapped = rows(robots.observation), rows(robots.swapped)[0] > 0.0
    undisturbed = rows(robots.undisturbed)
    for index in range(len(undisturbed)):
        undisturbed[index] = readings[index]
    for index, sensor in enumerate(robots.infrared.sensors):
        reading = where(swapped, undisturbed[sensor.opposite], undisturbed[index])
        readings[index] = minimum(reading + rows(robots.glare)[index], robots.infrared.saturation)


@inlined
def move(robots: Robots, step: int) -> None:
    """Carry out the command. A robot that would hit something stays put, but still turns."""
    state, command = rows(robots.state), rows(robots.command)
    draw = step * robots.infrared.draws + robots.infrared.pairs
    left_noise, right_noise = noise_pair(rows(robots.keys)[0], draw)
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


@inlined
def count_contact(robots: Robots, measures: Rows, stop: bool, running: Lanes) -> Lanes:
    """Count this step's contact and note where it ended. Return the lanes that may go on."""
    state, kept = rows(robots.state), rows(measures)
    kept[CONTACTS] += where(running, state[CONTACT], 0.0)
    kept[LAST_X] = where(running, state[X], kept[LAST_X])
    kept[LAST_Y] = where(running, state[Y], kept[LAST_Y])
    return state[CONTACT] < (1.0 if stop else 2.0)


@inlined
def count(robots: Robots, measures: Rows, running: Lanes) -> Lanes:
    """Keep the MEASURES, and end a trial at a contact if the options say so."""
    return count_contact(robots, measures, robots.stop_on_contact, running)


@inlined
def show(robots: Robots, out: Rows, wanted: Wanted) -> None:
    """Write x, y, heading, the wheels' shares of top speed, contact, and each sensor's nearness."""
    state, command, readings = rows(robots.state), rows(robots.command), rows(robots.observation)
    for axis in (X, Y):
        if wanted[axis]:
            store_doubles(out[axis], state[axis])
            add_doubles(out[axis], robots.origin[axis])
    if wanted[2]:
        store_doubles(out[2], angle_of(state[COS], state[SIN]))
    for wheel in range(2):
        if wanted[3 + wheel]:
            store_doubles(out[3 + wheel], command[wheel] / robots.max_speed)
    if wanted[5]:
        store_doubles(out[5], state[CONTACT])
    if wanted[6]:
        for index, sensor in enumerate(robots.infrared.sensors):
            span = robots.infrared.saturation - sensor.dark_level
            near = clip((readings[index] - sensor.dark_level) / span, 0.0, 1.0)
            store_doubles(out[6 + index], near)
