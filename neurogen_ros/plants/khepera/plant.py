"""The Khepera as a plant: its options, its ports, and blocks and starts for its kernels."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neurogen_ros.compiled.arithmetic import NOISE_LIMIT
from neurogen_ros.compiled.lanes import allocate
from neurogen_ros.errors import NeurogenError, Remark
from neurogen_ros.formats.profile import FULL_SCALE
from neurogen_ros.network.ports import BUMPER, INFRARED, WHEEL, Channel, Ports
from neurogen_ros.options import (
    DECODING,
    SIMULATION,
    TASK_FITNESS,
    TRAINING,
    Need,
    Options,
    Share,
    option,
)
from neurogen_ros.plants.arena import Arena
from neurogen_ros.plants.base import Floats, Kernels, Measures, Robot, Scene, Shown, Start, Starts
from neurogen_ros.plants.khepera import body, walls
from neurogen_ros.plants.khepera.infrared import VIEW_FIELDS, make_infrared
from neurogen_ros.plants.kinematics import Pose

CLOSE_CALLS = Need("only the maze, with a maze.contact_cost, counts close calls")

_BUMPERS = {"bumper_left": 30, "bumper_right": -30}  # degrees
_WHEELS = {"left": 90, "right": -90}


class KheperaOptions(Options):
    """How the Khepera is driven and disturbed."""

    SECTION = "khepera"

    max_speed: int = option(
        12, "Top wheel speed, in the robot's units (a Khepera's is 8 mm/s).", ge=1, le=40
    )
    bumpers: bool = option(True, "Give the network the two bumpers as inputs.", DECODING)
    motor_noise: float = option(
        0.05, "Standard deviation of a wheel's travel, as a share of it.", SIMULATION, ge=0, le=0.2
    )
    sensor_noise: float = option(
        1.0, "Factor on the profile's sensor noise.", SIMULATION, ge=0, le=10
    )
    margin: float = option(
        0.0,
        "Metres from a contact within which a step is a close call.",
        TRAINING,
        TASK_FITNESS,
        CLOSE_CALLS,
        ge=0,
        le=0.03,
    )
    stop_on_contact: bool = option(False, "End a trial when the robot hits something.")
    swapped: Share = option(
        0.0, "Share of trials in which the left and right sensors change places."
    )
    glare: int = option(
        0, "Most that a sensor reads too high, drawn for each trial.", ge=0, le=FULL_SCALE
    )


class Khepera(Robot):
    """A robot and its arenas.

    Attributes:
        clearance: How near, in metres, the centre may come to a wall. It exceeds the radius by
            just enough that the whole of a step is clear when both its ends are.
    """

    OPTIONS = (KheperaOptions,)
    KERNELS = Kernels(body.place, body.sense, body.move, body.count, body.show)
    MEASURES = body.MEASURES
    NODE = "khepera_sim"
    NOISY = True
    PORT_KEYS = ("robot", "khepera.max_speed")
    DEFAULTS = {"world": "maze", "robot": "khepera1"}
    LIVE = {"khepera.stop_on_contact": "false"}

    def __init__(self, scene: Scene, options: KheperaOptions) -> None:
        assert scene.robot
        self.profile, self.options, self._worlds = scene.robot, options, scene.worlds
        self.period, self.max_speed = self.profile.period, options.max_speed
        self.ports, self.view = self._ports(), _view(len(self.profile.sensors))
        radius, speed = self.profile.diameter / 2, options.max_speed * self.profile.speed_unit
        longest_step = speed * (1 + NOISE_LIMIT * options.motor_noise) * self.period
        if longest_step > self.profile.wheel_separation * math.pi / 2:
            raise NeurogenError("khepera.max_speed: this robot would spin past 180° in one step")
        self.clearance = math.hypot(radius, longest_step / 2)
        sight = radius + max(sensor.reach for sensor in self.profile.sensors)
        self._horizon = max(sight, self.clearance + options.margin + longest_step)

    @cached_property
    def arenas(self) -> list[Arena]:
        """One for each world of the scene."""
        return [Arena(world, self.clearance) for world in self._worlds]

    def block(self) -> body.Robots:
        """Allocate a block."""
        nearby, sensors = walls.make_nearby(self._index), len(self.profile.sensors)
        return body.Robots(
            state=allocate(len(body.STATE)),
            observation=allocate(len(self.ports.sensors)),
            command=allocate(2),
            keys=allocate(1, dtype=np.uint32),
            origin=allocate(2, dtype=np.float64),
            swapped=allocate(1),
            glare=allocate(sensors),
            undisturbed=allocate(sensors),
            slots_used=np.zeros(1, np.int64),
            nearby=nearby,
            views=allocate(len(nearby.slots), VIEW_FIELDS),
            infrared=make_infrared(self.profile, self.options.sensor_noise),
            disturbed=bool(self.options.swapped or self.options.glare),
            stop_on_contact=self.options.stop_on_contact,
            stride=self.profile.speed_unit * self.period,
            max_speed=self.max_speed,
            motor_noise=self.options.motor_noise,
            wheel_separation=self.profile.wheel_separation,
            clearance=self.clearance,
            margin=self.options.margin,
        )

    def starts(
        self, count: int, worlds: Sequence[int], seed: Sequence[int], *, fixed: bool
    ) -> Starts:
        """Draw from free space, or take each world's own start."""
        sensors = len(self.profile.sensors)
        draws = np.random.default_rng(seed).random((count, 3 + sensors))
        poses = np.empty((count, 3))
        poses[:, 2] = draws[:, 0] * 2 * math.pi
        starts = np.zeros(count, body.start_type(sensors))
        for turn, number in enumerate(worlds[:count]):
            arena, own = self.arenas[number], slice(turn, None, len(worlds))
            if fixed:
                poses[own] = arena.fixed_start()
            else:
                rng = np.random.default_rng([*seed, turn + 1])
                poses[own, :2] = arena.draw_points(len(poses[own]), rng)
            starts["arena"][own], starts["origin"][own] = number, arena.origin
        starts["pose"] = _held(poses, starts["origin"])
        starts["key"] = draws[:, 1] * 2**32
        starts["swapped"] = draws[:, 2] < self.options.swapped
        starts["glare"] = np.rint(draws[:, 3:] * self.options.glare)
        return starts

    def series(self, states: Floats, start: Start) -> dict[str, Floats]:
        """Give the pose in the world's frame, and contact."""
        x, y = (states[:, : body.COS] + start["origin"]).T
        heading = np.arctan2(states[:, body.SIN], states[:, body.COS])
        return {"x": x, "y": y, "heading": heading, "contact": states[:, body.CONTACT]}

    def start_values(self, start: Start) -> dict[str, Any]:
        """Give the pose, and the name of the world."""
        return self.pose(start["pose"].tolist(), start)._asdict() | {
            "world": self.world_name(start)
        }

    def world_name(self, start: Start) -> str:
        """Return the name of a start's world."""
        return self._worlds[start["arena"]].name

    def in_the_world(self, measures: Measures, starts: Starts) -> Measures:
        """Add each arena's origin to ``x`` and ``y``."""
        east, north = starts["origin"].T
        return {**measures, "x": measures["x"] + east, "y": measures["y"] + north}

    def figures(self, measures: Measures) -> dict[str, Floats]:
        """Report the share of trials with no contact."""
        return {"contact_free": (measures["contacts"] == 0).mean(axis=1)}

    def remarks(self) -> list[Remark]:
        """Describe each arena."""
        return [remark for arena in self.arenas for remark in arena.remarks()]

    def beyond_hardware(self) -> str | None:
        """Its sensors cannot be disturbed."""
        if self.options.swapped or self.options.glare:
            return "khepera.swapped and khepera.glare: only the simulator has these"
        return None

    def arena(self, start: Start) -> Arena:
        """Return the space that a start is in."""
        return self.arenas[start["arena"]]

    def pose(self, state: Sequence[float], start: Start) -> Pose:
        """Return the pose, in the world, that a state holds."""
        (x, y, cos, sin), (east, north) = state[: body.CLOSE], start["origin"].tolist()
        return Pose(x + east, y + north, math.atan2(sin, cos))

    def travel(self, state: Sequence[float]) -> tuple[float, float]:
        """Return the metres that each wheel rolled in a state's last step."""
        return state[body.LEFT_TRAVEL], state[body.RIGHT_TRAVEL]

    def moved(self, starts: Starts, pose: Pose) -> Starts:
        """Return an array of one start with another pose in its world."""
        moved = starts.copy()
        moved["pose"] = _held(np.array([pose]), starts["origin"])
        return moved

    def followed(
        self, start: Start, pose: Pose, travel: Sequence[float], touch: Sequence[bool]
    ) -> list[float]:
        """A real robot's close calls are its contacts."""
        return [*_held(np.array([pose]), start["origin"])[0], touch[0], *touch, *travel]

    @cached_property
    def _index(self) -> walls.WallIndex:
        return walls.index_walls(self.arenas, self._horizon)

    def _ports(self) -> Ports:
        named = zip(self.profile.names, self.profile.sensors, strict=True)
        sensors = [Channel(name, INFRARED, 0, FULL_SCALE, own.bearing) for name, own in named]
        sensors += [Channel(name, BUMPER, 0, 1, bearing) for name, bearing in _BUMPERS.items()]
        limits = -self.max_speed, self.max_speed
        wheels = [Channel(name, WHEEL, *limits, bearing) for name, bearing in _WHEELS.items()]
        withheld = () if self.options.bumpers else tuple(_BUMPERS)
        return Ports("Khepera", tuple(sensors), tuple(wheels), withheld)


def _view(sensors: int) -> tuple[Shown, ...]:
    numbers = map(Shown, ("x", "y", "heading", "left", "right"))
    return (*numbers, Shown("contact", bool), Shown("near", length=sensors))


def _held(poses: Floats, origins: ArrayLike) -> Floats:
    """Return [start, (x, y, heading)] as kernels hold them: from an origin, with cos and sin."""
    places, headings = poses[:, :2], poses[:, 2]
    return np.column_stack([np.subtract(places, origins), np.cos(headings), np.sin(headings)])
