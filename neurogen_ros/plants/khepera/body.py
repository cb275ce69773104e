"""The body of a robot on two wheels: its senses, its drive and its contacts, for a block."""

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
    turned,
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
from neurogen_ros.formats.sensors import MAX_READINGS
from neurogen_ros.network.scaling import scaled
from neurogen_ros.plants.base import COMMON_MEASURES, Start, Wanted
from neurogen_ros.plants.khepera import beams, lamps, lidar, patches, responses, walls
from neurogen_ros.plants.khepera.builds import (
    CLOSE_SQUARED,
    CONTACT_SQUARED,
    DELAYED,
    HALF_TURN,
    LARGEST_BUILD,
    SLIP,
    STRIDE,
    SURGE,
    Build,
)

# Position is in metres from the arena's origin. The rest describe the latest step.
STATE = ("x", "y", "cos", "sin", "close", "contact", "bumper_left", "bumper_right", "left", "right")
X, Y, COS, SIN, CLOSE, CONTACT, BUMPER_LEFT, BUMPER_RIGHT, LEFT_TRAVEL, RIGHT_TRAVEL = range(10)
MEASURES = (*COMMON_MEASURES, "contacts", "x", "y")
CONTACTS, LAST_X, LAST_Y = range(len(COMMON_MEASURES), len(MEASURES))

PENDING, SPEED = range(2)  # of a wheel: the last command, and the speed that it has reached
SWAPPED, ARENA = range(2)  # of a trial
_BUMPER_OVERLAP = math.tan(math.radians(10))  # a hit this near to straight ahead presses both
_FIRST_SHOWN_READING = 6

# What ``place`` takes. Each type of record would cost a compilation, so all robots share this one.
START = np.dtype(
    [
        ("arena", "u4"),
        ("key", "u4"),
        ("origin", "f8", 2),  # of its arena
        ("pose", "f4", 4),
        ("swapped", "f4"),
        ("glare", "f4", (MAX_READINGS,)),
        ("build", "f4", (LARGEST_BUILD,)),
    ]
)


class Robots(NamedTuple):
    """A block of robots."""

    state: Rows  # [STATE, then each lamp's switch]
    observation: Rows  # [reading, then the two bumpers]
    scales: Rows
    command: Rows  # [left, right]
    wheels: Rows  # [wheel, (PENDING, SPEED)]
    keys: Rows  # [1], words: the noise of each lane's trial
    origin: Rows  # [x, y], float64
    trial: Rows  # [SWAPPED, ARENA]
    glare: Rows  # [infrared sensor]
    flat_build: Rows
    build: Build[Rows]  # the same memory
    scratch: Rows  # [reading], and one more if they are odd
    opposite: NDArray[np.uint32]  # [reading]
    slots_used: NDArray[np.int64]  # [1]
    nearby: walls.Nearby
    scanner: lidar.Scanner | None
    lighting: lamps.Lighting | None
    flooring: patches.Flooring | None
    draws: int  # noise counters for each step: one for each two readings, then the wheels'
    disturbed: bool
    has_wide_beams: bool
    has_inertia: bool
    stop_on_contact: bool
    max_speed: int


@inlined
def place(robots: Robots, lane: int, start: Start) -> None:
    """Put a lane's robot at a start, at rest, with every lamp on."""
    for field in range(len(STATE)):
        robots.state[field, lane] = start.pose[field] if field <= SIN else 0.0
    for lamp in range(len(STATE), len(robots.state)):
        robots.state[lamp, lane] = 1.0
    for index in range(len(robots.glare)):
        robots.glare[index, lane] = start.glare[index]
    for index in range(len(robots.flat_build)):
        robots.flat_build[index, lane] = start.build[index]
    for wheel in range(2):
        robots.wheels[wheel, PENDING, lane] = robots.wheels[wheel, SPEED, lane] = 0.0
    robots.trial[SWAPPED, lane], robots.trial[ARENA, lane] = start.swapped, start.arena
    robots.keys[0, lane] = start.key
    robots.origin[X, lane], robots.origin[Y, lane] = start.origin[X], start.origin[Y]
    walls.enter_arena(robots.nearby, lane, start.arena)
    lidar.enter_arena(robots.scanner, lane, start.arena)


@inlined
def sense(robots: Robots, step: int) -> None:
    """Write the observation. This also fetches the walls that the next move could hit."""
    state, build, out, noise = rows(robots.state), robots.build, robots.observation, robots.scratch
    # This needs no pose, so the processor does it while it waits for the last move's result.
    responses.draw_noise(rows(robots.keys)[0], step * robots.draws, noise)
    robots.slots_used[0] = walls.fetch(robots.nearby, state[X], state[Y])
    pose, arena = (state[X], state[Y], state[COS], state[SIN]), rows(robots.trial)[ARENA]
    first_range = len(build.infrared)
    first_light = first_range + len(build.ranges)
    first_floor, bumpers = first_light + len(build.light_axes), len(robots.opposite)

    if len(build.beams):
        slots = robots.nearby.slots[: robots.slots_used[0]]
        beams.look(build.beams, robots.has_wide_beams, slots, pose, out)
    lidar.scan(robots.scanner, build.mount, pose, out)
    lamps.shine(robots.lighting, build.light_axes, arena, robots.state, pose, out[first_light:])
    patches.look_down(robots.flooring, build.floor_places, arena, pose, out[first_floor:])

    responses.read_infrared(build.counts, build.infrared, noise, out)
    responses.read_ranges(build.ranges, first_range, noise, out)
    responses.read_photometers(build.photometers, first_light, noise, out)
    if robots.disturbed:
        _disturb(robots)
    rows(out)[bumpers], rows(out)[bumpers + 1] = state[BUMPER_LEFT], state[BUMPER_RIGHT]


@inlined
def _disturb(robots: Robots) -> None:
    """Swap the sensors' sides where the trial says so, and add its glare."""
    readings, swapped = rows(robots.observation), rows(robots.trial)[SWAPPED] > 0.0
    undisturbed, saturation = rows(robots.scratch), rows(robots.build.counts)[responses.SATURATION]
    for index in range(len(robots.opposite)):
        undisturbed[index] = readings[index]
    for index, opposite in enumerate(robots.opposite):
        readings[index] = where(swapped, undisturbed[opposite], undisturbed[index])
    for index in range(len(robots.glare)):
        readings[index] = minimum(readings[index] + rows(robots.glare)[index], saturation)


@inlined
def move(robots: Robots, step: int) -> None:
    """Carry out the command. A robot that would hit something stays put, but still turns."""
    state, draw = rows(robots.state), step * robots.draws + len(robots.scratch) // 2
    left_noise, right_noise = noise_pair(rows(robots.keys)[0], draw)
    left, right = _roll(robots, 0, left_noise), _roll(robots, 1, right_noise)

    # An arc's chord points along the heading at its middle, and is shorter by sin(h) / h.
    half_turn = (right - left) * rows(robots.build.drive)[HALF_TURN]
    half_sin, half_cos = sin_cos(half_turn)
    cos, sin = turned(state[COS], state[SIN], half_cos, half_sin)
    travel = (left + right) * 0.5
    chord = travel * where(absolute(half_turn) > 1e-6, half_sin / half_turn, 1.0)
    x, y = fma(chord, cos, state[X]), fma(chord, sin, state[Y])

    blocked = _collide(robots, x, y, cos, sin)
    state[X], state[Y] = where(blocked, state[X], x), where(blocked, state[Y], y)
    lost = where(blocked, travel, 0.0)
    state[LEFT_TRAVEL], state[RIGHT_TRAVEL] = left - lost, right - lost
    cos, sin = turned(cos, sin, half_cos, half_sin)
    to_unit_length = fma(dot(cos, sin, cos, sin), -0.5, 1.5)  # one Newton step
    state[COS], state[SIN] = cos * to_unit_length, sin * to_unit_length


@inlined
def _roll(robots: Robots, wheel: int, noise: Lanes) -> Lanes:
    """Return the metres that a wheel rolls in this step."""
    drive, own = rows(robots.build.drive), rows(robots.wheels[wheel])
    command = rows(robots.command)[wheel]
    speed, own[PENDING] = where(drive[DELAYED] > 0.0, own[PENDING], command), command
    if robots.has_inertia:
        surge = drive[SURGE]
        change = clip(speed - own[SPEED], -surge, surge)
        own[SPEED] += change
        # It accelerates evenly for the share change / surge of the step.
        speed = own[SPEED] - change * absolute(change) / (surge + surge)
    return speed * fma(noise, drive[SLIP + wheel], drive[STRIDE + wheel])


@inlined
def _collide(robots: Robots, x: Lanes, y: Lanes, cos: Lanes, sin: Lanes) -> Lanes:
    """Return where a robot at (x, y) would hit a wall, and set contact and the bumpers."""
    slots, state = rows(robots.nearby.slots), rows(robots.state)
    drive = rows(robots.build.drive)
    limit, close = drive[CONTACT_SQUARED], drive[CLOSE_SQUARED]
    least, hit_x, hit_y = close, splat(0.0), splat(0.0)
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
    return state[CONTACT] < (1.0 if stop else 2.0)  # a contact is 1


@inlined
def count(robots: Robots, measures: Rows, running: Lanes) -> Lanes:
    """Keep the MEASURES, and end a trial at a contact if the options say so."""
    return count_contact(robots, measures, robots.stop_on_contact, running)


@inlined
def show(robots: Robots, out: Rows, wanted: Wanted) -> None:
    """Write x, y, heading, the wheels' shares of top speed, contact, and the scaled readings."""
    state, command = rows(robots.state), rows(robots.command)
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
    first_range = len(robots.build.infrared)
    for index in range(len(robots.opposite)):
        if wanted[_FIRST_SHOWN_READING + index]:
            is_range = first_range <= index < first_range + len(robots.build.ranges)
            value = scaled(robots.observation, robots.scales, index, is_range)
            store_doubles(out[_FIRST_SHOWN_READING + index], value)
