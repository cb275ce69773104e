"""What a plant is: its ports, its period, blocks of it for kernels, starts and trajectories."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.lanes import Lanes, Rows
from neurogen_ros.errors import Remark
from neurogen_ros.formats.profile import Profile
from neurogen_ros.formats.world import World
from neurogen_ros.network.ports import Channel, Ports
from neurogen_ros.options import ROBOT, Need, Part
from neurogen_ros.plants.arena import Arena
from neurogen_ros.plants.kinematics import Pose

type Floats = NDArray[np.float64]
type Wanted = NDArray[np.bool_]  # [row of a view]: whether the task reads it
type Measures = Mapping[str, Floats]  # each is [individual, trial]
type Starts = NDArray[np.void]  # a record for each trial
type Start = Any  # one of those records

# Every episode has these: steps simulated, and 1 until something ends it.
COMMON_MEASURES = ("steps", "running")
STEPS, RUNNING = range(2)
LAMP = "lamp."  # before a lamp's name, in a trajectory


class Block(Protocol):
    """WIDTH plants, as a named tuple that kernels take."""

    @property
    def state(self) -> Rows:
        """All that changes in an episode."""

    @property
    def observation(self) -> Rows:
        """A row for each of the ports' sensors. A task may add rows of its own after them."""

    @property
    def scales(self) -> Rows:
        """Each lane's ``scale_table``, which is empty if no sensor has scales."""

    @property
    def command(self) -> Rows:
        """A row for each of their motors."""


class Kernels(NamedTuple):
    """A plant's inlined functions. Each takes its block first."""

    place: Callable[[Any, int, Start], None]  # a lane, at a start
    sense: Callable[[Any, int], None]  # after so many steps
    move: Callable[[Any, int], None]
    measure: Callable[[Any, Rows, Lanes], Lanes]  # its measures in the running lanes; which go on
    show: Callable[[Any, Rows, Wanted], None]  # writes the wanted rows of its ``view``, in float64


class Shown(NamedTuple):
    """One attribute of the ``robot`` that a task file sees. With a ``length`` it is a tuple."""

    name: str
    kind: type = float  # or int, or bool
    length: int | None = None


class Scene(NamedTuple):
    """The robots and the worlds of an experiment, for a plant that has them."""

    robots: Sequence[Profile] = ()
    worlds: Sequence[World] = ()


class Joints(NamedTuple):
    """What ``joint_states`` holds, in SI units."""

    name: list[str]
    position: list[float]
    velocity: list[float]


class Plant(Part, ABC):
    """Made as ``Plant(scene, *options)``.

    Attributes:
        MEASURES: What ``KERNELS.measure`` keeps of an episode. A task's own come after them.
        NODE: The executable that simulates it.
        JOINTS: Those of its ``joint_states``, by whose names a bag's report knows them.
        NOISY: Whether its trials differ even from one start.
        PORT_KEYS: The keys that change its channels, and so are a lone controller's too.
        DEFAULTS: Keys that hold where an experiment is silent.
        LIVE: Keys that hold for ``run``, unless others are typed.
        period: Seconds in a control step.
        view: What ``KERNELS.show`` writes.
    """

    KERNELS: ClassVar[Kernels]
    MEASURES: ClassVar[tuple[str, ...]] = COMMON_MEASURES
    NODE: ClassVar = "plant_sim"
    JOINTS: ClassVar[tuple[Channel, ...]] = ()
    NOISY: ClassVar = False
    PORT_KEYS: ClassVar[tuple[str, ...]] = ()
    DEFAULTS: ClassVar[Mapping[str, str]] = {}
    LIVE: ClassVar[Mapping[str, str]] = {}

    ports: Ports
    period: float
    view: tuple[Shown, ...]

    @abstractmethod
    def block(self) -> Block:
        """Allocate a block."""

    @abstractmethod
    def starts(
        self, count: int, worlds: Sequence[int], seed: Sequence[int], *, fixed: bool
    ) -> Starts:
        """Return starts, in some of the scene's worlds in turn. More only adds to the end."""

    @abstractmethod
    def series(self, states: Floats, start: Start) -> dict[str, Floats]:
        """Return what a trajectory shows of an episode's [step, state]."""

    @abstractmethod
    def start_values(self, start: Start) -> dict[str, Any]:
        """Return a start as a task file sees it."""

    def varied(self, starts: Starts, seed: Sequence[int]) -> Starts:
        """Return starts in each of which the plant differs a little, as real ones do."""
        return starts

    def robot_of(self, start: Start) -> int:
        """Return the place of a start's robot in the scene's list."""
        return 0

    def switches(self) -> Mapping[str, int]:
        """Return the rows of the state that a task file may set, by name: a robot's lamps."""
        return {}

    @property
    def robot(self) -> "Robot | None":
        """Itself, if it has a body in a world to publish, to draw and to drive."""
        return None

    def world_name(self, start: Start) -> str | None:
        """Return the name of a start's world, if it has one."""
        return None

    def in_the_world(self, measures: Measures, starts: Starts) -> Measures:
        """Return measures with their positions in the world's frame."""
        return measures

    def figures(self, measures: Measures) -> dict[str, Floats]:
        """Return what ``score`` prints for any task, for each individual."""
        return {}

    def joints(self, state: Sequence[float]) -> Joints:
        """Return the joints that a state gives, for a plant that is no robot."""
        return Joints([], [], [])

    def remarks(self) -> list[Remark]:
        """Return what start-up says about its surroundings."""
        return []


class Robot(Plant):
    """A round plant on two wheels. Its first sensors are its profile's.

    Attributes:
        profiles: Trials take them in turn. All have the same readings, by name.
        max_speed: Of a wheel, in a profile's units.
    """

    profiles: Sequence[Profile]
    max_speed: int

    @property
    def profile(self) -> Profile:
        """The first, which stands for all where a trial is not in question."""
        return self.profiles[0]

    @property
    def robot(self) -> "Robot":
        """Itself."""
        return self

    def provides(self) -> Set[Need]:
        """It takes a profile and worlds."""
        return {ROBOT}

    @abstractmethod
    def beyond_hardware(self) -> str | None:
        """Say which of its keys ask for what no real robot can do, if any do."""

    @abstractmethod
    def arena(self, start: Start) -> Arena:
        """Return the space that a start is in."""

    @abstractmethod
    def pose(self, state: Sequence[float], start: Start) -> Pose:
        """Return the pose, in the world, that a state holds."""

    @abstractmethod
    def travel(self, state: Sequence[float]) -> tuple[float, float]:
        """Return the metres that each wheel rolled in a state's last step."""

    @abstractmethod
    def moved(self, starts: Starts, pose: Pose) -> Starts:
        """Return an array of one start with another pose in its world."""

    @abstractmethod
    def followed(
        self, start: Start, pose: Pose, travel: Sequence[float], touch: Sequence[bool]
    ) -> list[float]:
        """Return the state of a real robot. ``touch`` is (contact, left bumper, right bumper)."""
