"""A round robot on two wheels as a plant: blocks and starts for its kernels."""

import math
from collections.abc import Mapping, Sequence, Set
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neurogen_ros.compiled.arithmetic import NOISE_LIMIT
from neurogen_ros.compiled.lanes import allocate
from neurogen_ros.errors import NeurogenError, Remark
from neurogen_ros.formats.profile import Profile
from neurogen_ros.formats.sensors import FloorSensor, InfraredSensor, LightSensor, RangeSensor
from neurogen_ros.network.scaling import scale_table
from neurogen_ros.options import Need
from neurogen_ros.plants.arena import Arena
from neurogen_ros.plants.base import LAMP, Floats, Kernels, Measures, Robot, Scene, Start, Starts
from neurogen_ros.plants.khepera import body, channels
from neurogen_ros.plants.khepera.builds import Builder
from neurogen_ros.plants.khepera.options import INFRARED_SENSORS, KheperaOptions
from neurogen_ros.plants.khepera.surroundings import Surroundings
from neurogen_ros.plants.khepera.variation import (
    BEARINGS,
    GAINS,
    RANGES,
    Variation,
    VariationOptions,
)
from neurogen_ros.plants.kinematics import Pose

_LEAST_DRAWS = 8  # noise counters set aside for each step
_SENSED_BY = {  # the kinds of sensor that give some keys an effect
    INFRARED_SENSORS: {"infrared"},
    GAINS: {"infrared", "light", "floor"},
    RANGES: {"range", "lidar"},
    BEARINGS: {"infrared", "range", "lidar", "light"},
}


class Khepera(Robot):
    """Some robots and their arenas.

    Attributes:
        clearances: How near, in metres, each robot's centre may come to a wall. It exceeds the
            radius by just enough that the whole of a step is clear when both its ends are.
    """

    OPTIONS = (KheperaOptions, VariationOptions)
    KERNELS = Kernels(body.place, body.sense, body.move, body.count, body.show)
    MEASURES = body.MEASURES
    NODE = "khepera_sim"
    NOISY = True
    PORT_KEYS = ("robot", "khepera.max_speed")
    DEFAULTS = {"world": "maze", "robot": "khepera1"}
    LIVE = {"khepera.stop_on_contact": "false"}

    def __init__(self, scene: Scene, options: KheperaOptions, variation: VariationOptions) -> None:
        channels.refuse_unlike(scene.robots)
        self.profiles, self._worlds = scene
        self.options, self._variation = options, variation
        self.period, self.max_speed = self.profile.period, options.speed_limit(self.profiles)
        self.ports = channels.ports_of(self.profiles, self.max_speed, bumpers=options.bumpers)
        self.view = channels.view_of(self.profile)
        self.clearances = [
            math.hypot(own.radius, self._longest_step(own) / 2) for own in self.profiles
        ]

    @cached_property
    def arenas(self) -> list[Arena]:
        """For each world of the scene, one for each robot."""
        return [Arena(world, radius) for world in self._worlds for radius in self.clearances]

    def provides(self) -> Set[Need]:
        """Some keys need sensors of a kind."""
        kinds = {sensor.kind for sensor in self.profile.sensors}
        return {*super().provides(), *(need for need, own in _SENSED_BY.items() if own & kinds)}

    def block(self) -> body.Robots:
        """Allocate a block."""
        profile, options, readings = self.profile, self.options, len(self.profile.names)
        nearby, pairs = self._surroundings.nearby(), math.ceil(readings / 2)
        flat_build = allocate(len(self._builders[0].nominal))
        build = self._builders[0].views(flat_build)
        return body.Robots(
            state=allocate(len(body.STATE) + len(self.switches())),
            observation=allocate(len(self.ports.sensors)),
            scales=build.scales,
            command=allocate(2),
            wheels=allocate(2, 2),
            keys=allocate(1, dtype=np.uint32),
            origin=allocate(2, dtype=np.float64),
            trial=allocate(2),
            glare=allocate(len(build.infrared)),
            flat_build=flat_build,
            build=build,
            scratch=allocate(2 * pairs),
            opposite=np.array(profile.mirrored, np.uint32),
            slots_used=np.zeros(1, np.int64),
            nearby=nearby,
            scanner=self._surroundings.scanner(len(build.beams)),
            lighting=self._surroundings.lighting if profile.of_kind(LightSensor) else None,
            flooring=self._surroundings.flooring if profile.of_kind(FloorSensor) else None,
            draws=max(_LEAST_DRAWS, pairs + 1),
            disturbed=bool(options.swapped or options.glare),
            has_wide_beams=any(any(builder.beam_widths) for builder in self._builders),
            has_inertia=any(own.acceleration for own in self.profiles),
            stop_on_contact=options.stop_on_contact,
            max_speed=self.max_speed,
        )

    def starts(
        self, count: int, worlds: Sequence[int], seed: Sequence[int], *, fixed: bool
    ) -> Starts:
        """Draw from free space, or take each world's own start."""
        sensors = len(self.profile.of_kind(InfraredSensor))
        draws = np.random.default_rng(seed).random((count, 3 + sensors))
        poses = np.empty((count, 3))
        poses[:, 2] = draws[:, 0] * 2 * math.pi
        size = len(self._builders[0].nominal)
        starts = np.zeros(count, body.START)
        pairings = _pairings(worlds, len(self.profiles))
        for turn, (world, robot) in enumerate(pairings[:count]):
            number, own = world * len(self.profiles) + robot, slice(turn, None, len(pairings))
            arena = self.arenas[number]
            if fixed:
                poses[own] = arena.fixed_start()
            else:
                rng = np.random.default_rng([*seed, turn + 1])
                poses[own, :2] = arena.draw_points(len(poses[own]), rng)
            starts["arena"][own], starts["origin"][own] = number, arena.origin
            starts["build"][own, :size] = self._builders[robot].nominal
        starts["pose"] = _held(poses, starts["origin"])
        starts["key"] = draws[:, 1] * 2**32
        starts["swapped"] = draws[:, 2] < self.options.swapped
        starts["glare"][:, :sensors] = np.rint(draws[:, 3:] * self.options.glare)
        return starts

    def varied(self, starts: Starts, seed: Sequence[int]) -> Starts:
        """Give each trial a robot that differs from its profile."""
        variation = Variation.drawn(self._variation, len(starts), len(self.profile.names), seed)
        varied = starts.copy()
        for robot, builder in enumerate(self._builders):
            own = starts["arena"] % len(self.profiles) == robot
            varied["build"][own, : len(builder.nominal)] = builder.varied(variation.of(own))
        return varied

    def robot_of(self, start: Start) -> int:
        """It follows from the arena."""
        return int(start["arena"]) % len(self.profiles)

    def switches(self) -> Mapping[str, int]:
        """Return a row for each name that a lamp has in any world, if the robot sees light."""
        return self._switches

    def series(self, states: Floats, start: Start) -> dict[str, Floats]:
        """Give the pose in the world's frame, contact, and each lamp's level if it senses light."""
        x, y = (states[:, : body.COS] + start["origin"]).T
        heading = np.arctan2(states[:, body.SIN], states[:, body.COS])
        series = {"x": x, "y": y, "heading": heading, "contact": states[:, body.CONTACT]}
        rows = self._switches
        lamps = self.arena(start).world.named_lamps if rows else ()
        return series | {LAMP + name: states[:, rows[name]] for name in lamps}

    def start_values(self, start: Start) -> dict[str, Any]:
        """Give the pose, and the name of the world."""
        return self.pose(start["pose"].tolist(), start)._asdict() | {
            "world": self.world_name(start)
        }

    def world_name(self, start: Start) -> str:
        """Return the name of a start's world."""
        return self._worlds[start["arena"] // len(self.profiles)].name

    def in_the_world(self, measures: Measures, starts: Starts) -> Measures:
        """Add each arena's origin to ``x`` and ``y``."""
        east, north = starts["origin"].T
        return {**measures, "x": measures["x"] + east, "y": measures["y"] + north}

    def figures(self, measures: Measures) -> dict[str, Floats]:
        """Report the share of trials with no contact."""
        return {"contact_free": (measures["contacts"] == 0).mean(axis=1)}

    def remarks(self) -> list[Remark]:
        """Describe each arena."""
        first_robots = self.arenas[:: len(self.profiles)]
        return [remark for arena in first_robots for remark in arena.remarks()]

    def beyond_hardware(self) -> str | None:
        """It is one robot, and its sensors cannot be disturbed."""
        if len(self.profiles) > 1:
            return "robot: say which one this is, such as robot:=" + self.profile.model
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
    def _switches(self) -> dict[str, int]:
        lit = self._worlds if self.profile.of_kind(LightSensor) else ()
        names = dict.fromkeys(name for world in lit for name in world.named_lamps)
        return {name: row for row, name in enumerate(names, len(body.STATE))}

    @cached_property
    def _builders(self) -> list[Builder]:
        return [
            Builder(profile, self.options, self.clearances[robot], scale_table(self.ports, robot))
            for robot, profile in enumerate(self.profiles)
        ]

    @cached_property
    def _surroundings(self) -> Surroundings:
        stretch = 1 / (1 - self._variation.distance)  # a ranger that reads short sees further
        horizons, lidars = [], [own.lidar for own in self.profiles if own.lidar]
        for profile, clearance in zip(self.profiles, self.clearances, strict=True):
            reaches = [sensor.reach for sensor in profile.of_kind(InfraredSensor)]
            reaches += [sensor.reach * stretch for sensor in profile.of_kind(RangeSensor)]
            touch = clearance + self.options.margin + self._longest_step(profile)
            horizons.append(max(profile.radius + max(reaches, default=0), touch))
        reach = max((lidar.reach for lidar in lidars), default=0) * stretch
        horizons *= len(self._worlds)
        return Surroundings(self.arenas, horizons, self.profile.lidar, reach, self.switches())

    def _longest_step(self, profile: Profile) -> float:
        speed = self.max_speed * profile.speed_unit
        step = speed * (1 + NOISE_LIMIT * self.options.motor_noise) * self.period
        if step > profile.wheel_separation * math.pi / 2:
            raise NeurogenError("khepera.max_speed: this robot would spin past 180° in one step")
        return step


def _pairings(worlds: Sequence[int], robots: int) -> list[tuple[int, int]]:
    """Return every (world, robot). Both go in turn, and skip a robot where they would repeat."""
    cycle, turns = math.lcm(len(worlds), robots), range(len(worlds) * robots)
    return [(worlds[turn % len(worlds)], (turn + turn // cycle) % robots) for turn in turns]


def _held(poses: Floats, origins: ArrayLike) -> Floats:
    """Return [start, (x, y, heading)] as kernels hold them: from an origin, with cos and sin."""
    places, headings = poses[:, :2], poses[:, 2]
    return np.column_stack([np.subtract(places, origins), np.cos(headings), np.sin(headings)])
