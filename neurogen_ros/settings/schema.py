"""The keys that belong to no one part, and the settings that hold them with the parts' options."""

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, InstanceOf, PrivateAttr, field_validator

from neurogen_ros.encodings.base import Genome
from neurogen_ros.errors import NeurogenError, Remark
from neurogen_ros.formats.documents import Model, dump_yaml
from neurogen_ros.formats.profile import Profile
from neurogen_ros.formats.run_files import START_FILE
from neurogen_ros.formats.world import Placing, Point, Start, World
from neurogen_ros.options import (
    CHAMPION,
    CHANCE,
    CHROMOSOMES,
    DECODING,
    FRESHNESS,
    ROBOT,
    SCORING,
    SEARCHING,
    SIMULATION,
    TRAINING,
    Need,
    Options,
    option,
)
from neurogen_ros.tasks.base import TARGET_HEEDED
from neurogen_ros.tasks.files.stored import TaskFile
from neurogen_ros.tasks.trials import MAX_STEPS, MAX_TRIALS, Trajectory
from neurogen_ros.user_code import fingerprint

SEEDS = 2**63
MAX_POPULATION = 10_000
MAX_ROBOTS = 16
NAMESPACE = r"^/?([A-Za-z_][A-Za-z0-9_]*(/[A-Za-z_][A-Za-z0-9_]*)*)?$"

PLANS = ("validation", "held_out")  # the sections that have trials of their own
WORLD_KEYS = ("world", "validation.world", "held_out.world")
CODE_KEYS = ("task_file", "own_fitness")  # stored with an experiment, but never typed
WHOLE_KEYS = (*WORLD_KEYS, "robot", *CODE_KEYS)  # whose values are mappings, but not sections

NODES = Need("the local route starts no node; add evaluation:=service")
HARDWARE = Need("only a real robot has this; add plant:=hardware or plant:=ros")
SERIAL = Need("only a Khepera on a serial port has this; add plant:=hardware")
WATCHED = Need("no episode runs over topics; add evaluation:=topics")
FREE_RUNNING = Need("in lockstep the plant waits for every command")
LIVE = Need("only run can use this")
LONE_NODE = Need("only a node that is started on its own can use this")
VIEWABLE = Need("only evolve and run have a live page")
VIEWED = Need("there is no live page; add view:=true")
STUDY = Need("only study can use this")
FOLDER = Need("nothing is written here; with score or run, add record:=true")
CORES = Need("no batch is run on this machine's cores")
FIXED_STARTS = Need("every start is drawn at random; to choose a space for them, give inside")
NO_START = Need("start already chooses the space")

TrialCount = Annotated[int, Field(ge=1, le=MAX_TRIALS)]
Steps = Annotated[int, Field(ge=1, le=MAX_STEPS)]
StartKind = Literal["random", "fixed"]
Worlds = Annotated[list[World], Field(max_length=64)]
type Fitness = Callable[[Sequence[Trajectory]], float]  # of one individual's trials


class OtherTrials(Options):
    """Trials other than those of training. What is unset is as in training."""

    trials: TrialCount | None = option(None, "Episodes (default: as in training).", SCORING)
    steps: Steps | None = option(None, "Steps in each (default: as in training).", SCORING)
    starts: StartKind | None = option(None, "Their starts (default: as in training).")
    world: Worlds = option([], "Their worlds (default: as in training).", ROBOT)
    varied: bool | None = option(
        None, "Whether their robots vary (default: as in training).", ROBOT, SIMULATION
    )


class Validation(OtherTrials):
    """The fixed trials on which the champion is chosen."""

    SECTION = "validation"
    NEEDS = (TRAINING,)

    every: int = option(10, "Generations between validations.", SEARCHING, ge=1, le=1000)
    contenders: int = option(4, "The fittest that are validated then.", SEARCHING, ge=1, le=100)


class HeldOut(OtherTrials):
    """The trials that `score` runs, which no choice depends on."""

    SECTION = "held_out"

    varied: bool = option(False, "Whether their robots vary.", ROBOT, SIMULATION)
    population: bool = option(False, "Also score the whole last generation on them.", SEARCHING)


class OwnFitness(Model):
    """What stored settings keep of a function that was passed as ``fitness``."""

    name: str
    digest: str | None = None  # format 1 had none
    _function: Fitness | None = PrivateAttr(None)

    @classmethod
    def of(cls, function: Fitness) -> Self:
        """Describe a function."""
        if not callable(function):
            raise NeurogenError("fitness: this takes a function of one individual's trajectories")
        name = getattr(function, "__qualname__", type(function).__name__)
        described = cls(name=name, digest=fingerprint(function))
        described._function = function
        return described

    def function(self, task: str) -> Fitness:
        """Return the function, or raise a NeurogenError that says how to do without it."""
        if self._function is None:
            raise NeurogenError(
                f"fitness: this was evolved for the function {self.name}, which no file holds; "
                f"pass it as fitness= in Python, or add task:={task} for the task's own"
            )
        return self._function


class Experiment(Options):
    """Everything that decides a run's result. Run folders and champions store this.

    Attributes:
        options: Those of its task, plant, encoding and search.
        idle: The keys that can have no effect on it, each with the reason.
    """

    task: str = option("maze", "What is asked of the controller; this also picks the plant.")
    encoding: str = option("grown", "How a genome becomes a network.", DECODING)
    search: str = option("steady_state", "How genomes are bred.", SEARCHING)
    seed: int = option(1, "Fixes every random choice.", CHANCE, ge=0, lt=SEEDS)
    generations: int = option(100, "The budget, over all restarts.", SEARCHING, ge=1, le=10**8)
    population: int = option(100, "Individuals.", SEARCHING, ge=2, le=MAX_POPULATION)
    target: float | None = option(
        None, "Stop at this validation fitness.", SEARCHING, TARGET_HEEDED
    )
    restart_after: int | None = option(
        None, "Start afresh after this many generations with no better champion.", SEARCHING, ge=1
    )
    world: Worlds = option(
        [], "A shipped name, a world file or a ROS map; or a list, used in turn.", ROBOT
    )
    robot: Profile | list[Profile] | None = option(
        None, "A shipped name or a profile file; or a list, used in turn.", ROBOT
    )
    varied: bool = option(
        True, "Each trial's robot differs from its profile, by `variation`.", ROBOT, SIMULATION
    )
    trials: TrialCount = option(4, "Episodes in one evaluation.")
    steps: Steps = option(1000, "Control steps in each episode.")
    starts: StartKind = option(
        "random", "Drawn at random, or the world's `start` (the paper's, for poles)."
    )
    fresh_trials: bool = option(
        True, "Draw new starts and noise for each generation.", SEARCHING, FRESHNESS
    )
    link_cost: float = option(
        0.0,
        "Training fitness lost for each link that can reach an output; below zero, it favours "
        "richer networks.",
        TRAINING,
        ge=-1e9,
        le=1e9,
    )
    validation: Validation = Field(default_factory=Validation)
    held_out: HeldOut = Field(default_factory=HeldOut)
    task_file: TaskFile | None = None
    own_fitness: OwnFitness | None = None
    options: tuple[InstanceOf[Options], ...] = Field((), exclude=True)
    idle: dict[str, str] = Field({}, exclude=True)

    @field_validator("robot", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        """Choose the form here, so that a mistake is not reported once for each."""
        if not isinstance(value, list | tuple):
            return value and Profile.model_validate(value)
        if not 1 <= len(value) <= MAX_ROBOTS:
            raise ValueError(f"a list has from 1 to {MAX_ROBOTS} robots")
        profiles = list(map(Profile.model_validate, value))
        return profiles if len(profiles) > 1 else profiles[0]

    @property
    def robots(self) -> list[Profile]:
        """The profile, or each of the list."""
        return self.robot if isinstance(self.robot, list) else [self.robot] if self.robot else []

    def options_of(self, kinds: Sequence[type[Options]]) -> list[Options]:
        """Return what a part with these OPTIONS is handed."""
        return [next(own for own in self.options if type(own) is kind) for kind in kinds]

    def dotted_values(self, include: Any = None) -> dict[str, Any]:
        """Return the keys that can have an effect as plain data, with worlds and profile whole."""
        values = dict(flatten(self.model_dump(mode="json", include=include)))
        for own in self.options:
            values |= {own.dotted(name): v for name, v in own.model_dump(mode="json").items()}
        unset = {key for key in CODE_KEYS if getattr(self, key) is None}
        return {key: v for key, v in values.items() if key not in self.idle and key not in unset}

    def stored(self) -> dict[str, Any]:
        """Return the experiment's own keys, in sections."""
        values = self.dotted_values(set(Experiment.model_fields))
        return nested(dict(sorted(values.items(), key=lambda item: "." in item[0])))

    def for_held_out_trials(self) -> Self:
        """Return a copy with only their worlds, since a champion need not fit where it trained."""
        trials = {
            "world": self.held_out.world or self.world,
            "starts": self.held_out.starts or self.starts,
            "varied": self.held_out.varied,
            "validation": Validation(),
        }
        return self.model_copy(update=trials)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """Let users read a part's keys as a file has them: ``settings.growth.steps``."""
            options = vars(self).get("options", ())
            if section := [item for own in options if name == own.SECTION for item in own]:
                return SimpleNamespace(**dict(section))
            loose = {key: value for own in options if not own.SECTION for key, value in own}
            return loose[name] if name in loose else super().__getattr__(name)


@dataclass(frozen=True, eq=False)
class Ancestry:
    """The genomes that ``start_from`` names, the best first, and the experiment that made them."""

    name: str
    experiment: Experiment
    genomes: list[Genome]

    @property
    def digest(self) -> str:
        """Of the genomes."""
        return fingerprint(self.genomes)


class Settings(Experiment):
    """An experiment, and where and how it is carried out this time.

    Attributes:
        unused: The idle keys, and those that have no effect on the command at hand.
        remarks: What a user should hear about keys of the experiment's file that were set aside.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)

    start_from: str | None = option(
        None, "A run folder or a champion, whose genomes the search begins from.", SEARCHING
    )
    start: Start | None = option(
        None, str(Placing.model_fields["start"].description), ROBOT, FIXED_STARTS
    )
    inside: Point | None = option(
        None, str(Placing.model_fields["inside"].description), ROBOT, NO_START
    )
    network: Literal["perceptron", "clocks", "hidden"] | None = option(
        None, "Shorthand for Walker's networks: sets `clocks` and `layered.hidden`.", DECODING
    )
    regrow: bool = option(
        False, "Grow the champion's chromosome anew, on `robot`.", CHAMPION, ROBOT, CHROMOSOMES
    )
    workers: int | None = option(
        None, "Cores to use (default: all); never changes a result.", CORES, ge=1, le=1024
    )
    out: str | None = option(
        None, "The run folder (default: a new one under `runs/`).", FOLDER, min_length=1
    )
    resume: bool = option(False, "Continue the run in `out`.", SEARCHING)
    report: bool = option(True, "Write `report.html` at the end.", SEARCHING)
    evaluation: Literal["local", "service", "topics"] = option(
        "local", "Who runs the episodes (under launch, the default is `service`).", SCORING
    )
    plant: Literal["sim", "hardware", "ros"] = option(
        "sim", "Our simulator, a Khepera on a serial port, or a robot's own ROS driver."
    )
    port: str | None = option(None, "The robot's serial device, or a pyserial URL.", SERIAL)
    baud: int = option(9600, "The robot's baud rate.", SERIAL, ge=1200, le=1_000_000)
    between_episodes: Literal["back_off", "wait"] = option(
        "back_off", "The robot backs clear of walls, or waits for `continue`.", HARDWARE
    )
    record: bool = option(False, "Write a bag to `<out>/bag`.")
    namespace: str = option(
        "/", "The namespace of every node.", NODES, pattern=NAMESPACE, max_length=100
    )
    discovery: Literal["localhost", "subnet"] = option(
        "localhost", "Who can see, and drive, the nodes.", NODES
    )
    scheduler: str | None = option(None, "A Dask scheduler's address, for studies.", STUDY)
    speed: float | None = option(
        None,
        "Of episodes over topics, and of the live page's replay: 1 is real time, and 0 as fast as "
        "the controller node answers (default: 1 for `run` and RViz, else 0).",
        SIMULATION,
        WATCHED,
        ge=0,
    )
    duration: float | None = option(
        None, "Plant seconds to `run` for (default: until Ctrl-C).", LIVE, gt=0, le=10**6
    )
    controller: bool = option(True, "Start the controller; if not, drive by `cmd_vel`.", LIVE)
    autostart: bool = option(
        True, "A plant or controller node started on its own begins at once.", LONE_NODE
    )
    view: bool = option(False, "Serve a live page to this host, and print its address.", VIEWABLE)
    view_port: int | None = option(
        None, "The page's TCP port (default: any free one).", VIEWABLE, VIEWED, ge=1, le=65535
    )
    rviz: bool = option(False, "Open RViz.")
    cmd_vel_timeout: float = option(
        0.5,
        "Seconds without a command after which the robot stops.",
        NODES,
        FREE_RUNNING,
        ge=0.15,
        le=5,
    )
    enable_stamped_cmd_vel: bool = option(
        True, "`cmd_vel` is TwistStamped, not Twist.", ROBOT, NODES
    )
    ancestry: Ancestry | None = Field(None, exclude=True)
    unused: dict[str, str] = Field({}, exclude=True)
    remarks: tuple[InstanceOf[Remark], ...] = Field((), exclude=True)

    @property
    def on_hardware(self) -> bool:
        """Whether episodes run on a real robot, or on what a driver passes off as one."""
        return self.plant != "sim"

    @property
    def needs_nodes(self) -> bool:
        """Whether evolving or scoring takes more than this process."""
        return self.evaluation != "local" or self.is_watched or self.view

    @property
    def is_watched(self) -> bool:
        """Whether a recorder or RViz wants episodes on topics."""
        return self.record or self.rviz

    @property
    def runs_in_lockstep(self) -> bool:
        """Whether the plant of ``run`` waits for the answer to each observation."""
        return not self.on_hardware and self.controller and self.enable_stamped_cmd_vel

    @property
    def cores(self) -> int:
        """How many workers to use."""
        return self.workers or len(os.sched_getaffinity(0))

    def steps_of(self, period: float) -> int | None:
        """Return ``duration`` in control steps."""
        return max(1, math.ceil(round(self.duration / period, 6))) if self.duration else None

    def to_yaml(self) -> str:
        """Return the text of ``settings.yaml``."""
        data = self.stored()
        for keys, part in (data, self), *((data[name], getattr(self, name)) for name in PLANS):
            if "world" in keys:
                keys["world"] = [world.for_yaml() for world in part.world]
        return dump_yaml({"start_from": START_FILE} | data if self.ancestry else data)


# These say how a command is carried out, and change nothing that a run finds.
SESSION_KEYS = Settings.declared().keys() - {
    *Experiment.declared(),
    "network",
    "start_from",
    *Placing.model_fields,
}


def flatten(mapping: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield dotted keys and their values."""
    for name, value in mapping.items():
        key = prefix + name
        if isinstance(value, Mapping) and key not in WHOLE_KEYS:
            yield from flatten(value, f"{key}.")
        else:
            yield key, value


def nested(flat: Mapping[str, Any]) -> dict[str, Any]:
    """Gather dotted keys into sections. A lone value in a section's place stays, to be refused."""
    gathered: dict[str, Any] = {}
    for key, value in flat.items():
        section, dot, name = key.partition(".")
        if not dot:
            gathered[key] = value
        elif section not in flat:
            gathered.setdefault(section, {})[name] = value
    return gathered
