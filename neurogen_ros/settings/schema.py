"""The one schema behind YAML files, launch arguments, node parameters and the command line."""

import logging
import os
from collections.abc import Iterator
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, PrivateAttr, model_validator
from pydantic.fields import FieldInfo

from neurogen_ros.errors import Remark
from neurogen_ros.formats.documents import Model, dump_yaml, nested_models
from neurogen_ros.formats.profile import Profile
from neurogen_ros.formats.world import MAX_POINTS_IN_ALL, Placing
from neurogen_ros.settings import sections

SEEDS = 2**63
MAX_POPULATION = 10_000
MAX_EPISODES = 1_000_000  # in one generation
POLE_TASKS = ("balancing", "double_pole")
NAMESPACE = r"^/?([A-Za-z_][A-Za-z0-9_]*(/[A-Za-z_][A-Za-z0-9_]*)*)?$"

PLANS = ("validation", "held_out")  # the sections that have trials of their own


class Experiment(Model):
    """Everything that decides a run's result. Run folders and champions store this."""

    task: Literal["maze", "exploration", "balancing", "double_pole"] = Field(
        "maze", description="What is asked of the controller; this also picks the plant."
    )
    encoding: Literal["grown", "layered"] = Field(
        "grown", description="How a genome becomes a network."
    )
    search: Literal["steady_state", "truncation", "cmaes", "tuned"] = Field(
        "steady_state", description="How genomes are bred."
    )
    seed: int = Field(1, ge=0, lt=SEEDS, description="Fixes every random choice.")
    generations: int = Field(100, ge=1, le=10**8, description="The budget, over all restarts.")
    population: int = Field(100, ge=2, le=MAX_POPULATION, description="Individuals.")
    target: float | None = Field(None, description="Stop at this validation fitness.")
    restart_after: int | None = Field(
        None, ge=1, description="Start afresh after this many generations with no better champion."
    )
    world: sections.Worlds = Field(
        [], description="A shipped name, a world file or a ROS map; or a list, used in turn."
    )
    robot: Profile | None = Field(None, description="`khepera1`, `khepera2` or a profile file.")
    trials: sections.Trials = Field(4, description="Episodes in one evaluation.")
    steps: sections.Steps = Field(1000, description="Control steps in each episode.")
    starts: sections.Starts = Field(
        "random", description="Drawn at random, or the world's `start` (the paper's, for poles)."
    )
    fresh_trials: bool = Field(True, description="Draw new starts and noise for each generation.")
    link_cost: float = Field(
        0.0,
        ge=-1e9,
        le=1e9,
        description="Training fitness lost for each link that can reach an output; below zero, "
        "it favours richer networks.",
    )
    activation: sections.Activation = Field("clip_unit", description="The transfer function.")
    sweeps: int | None = Field(
        None, ge=1, le=16, description="Network updates a step (default: 1, or one a layer)."
    )
    bias: bool = Field(True, description="Give the network an input that is always 1.")
    clocks: bool = Field(False, description="Give the network Walker's two clocks as inputs.")
    validation: sections.Validation = Field(default_factory=sections.Validation)
    held_out: sections.HeldOut = Field(default_factory=sections.HeldOut)
    khepera: sections.KheperaSettings = Field(default_factory=sections.KheperaSettings)
    cartpole: sections.CartPoleSettings = Field(default_factory=sections.CartPoleSettings)
    maze: sections.MazeSettings = Field(default_factory=sections.MazeSettings)
    exploration: sections.ExplorationSettings = Field(default_factory=sections.ExplorationSettings)
    learning: sections.Learning = Field(default_factory=sections.Learning)
    growth: sections.GrowthSettings = Field(default_factory=sections.GrowthSettings)
    layered: sections.LayeredSettings = Field(default_factory=sections.LayeredSettings)
    steady_state: sections.SteadyStateSettings = Field(default_factory=sections.SteadyStateSettings)
    truncation: sections.TruncationSettings = Field(default_factory=sections.TruncationSettings)
    cmaes: sections.CmaesSettings = Field(default_factory=sections.CmaesSettings)
    tuned: sections.TunedSettings = Field(default_factory=sections.TunedSettings)

    @property
    def on_khepera(self) -> bool:
        """Whether the task's plant is the robot."""
        return self.task not in POLE_TASKS

    def stored(self) -> dict[str, Any]:
        """Return the experiment's own keys as plain data, with worlds and profile embedded."""
        return self.model_dump(mode="json", include=set(Experiment.model_fields))

    def to_yaml(self) -> str:
        """Return the text of ``settings.yaml``."""
        data = self.stored()
        for keys, part in (data, self), *((data[name], getattr(self, name)) for name in PLANS):
            keys["world"] = [world.for_yaml() for world in part.world]
        return dump_yaml(data)

    def for_held_out_trials(self) -> Self:
        """Return a copy with only their worlds, since a champion need not fit where it trained."""
        trials = {
            "world": self.held_out.world or self.world,
            "starts": self.held_out.starts or self.starts,
            "validation": sections.Validation(),
        }
        return self.model_copy(update=trials)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.on_khepera and not (self.world and self.robot):
            raise ValueError(f"the task {self.task} needs a world and a robot")
        if not self.on_khepera and (self.world or self.validation.world or self.held_out.world):
            raise ValueError(f"world: the task {self.task} runs on a cart-pole, which has none")
        worlds = self.world + self.validation.world + self.held_out.world
        if sum(world.points for world in worlds) > MAX_POINTS_IN_ALL:
            raise ValueError(f"world: past the limit of {MAX_POINTS_IN_ALL:,} points in all")
        held_out = (self.held_out.trials or 0) * self.held_out.population
        if self.population * max(self.trials, held_out) > MAX_EPISODES:
            raise ValueError(f"population times trials is past the limit of {MAX_EPISODES:,}")
        if self.growth.genes > self.growth.max_genes:
            raise ValueError("growth.genes is above growth.max_genes")
        if self.search == "tuned" and self.encoding == "grown" and self.growth.weights == "table":
            raise ValueError("search: tuned needs growth.weights:=evolved")
        if self.search == "cmaes" and self.population < 4:
            raise ValueError("population: cmaes needs at least 4")
        return self


class Settings(Placing, Experiment):
    """An experiment, and where and how it is carried out this time."""

    network: Literal["perceptron", "clocks", "hidden"] | None = Field(
        None, description="Shorthand for Walker's networks: sets `clocks` and `layered.hidden`."
    )
    workers: int | None = Field(
        None, ge=1, le=1024, description="Cores to use (default: all); never changes a result."
    )
    out: str | None = Field(
        None, min_length=1, description="The run folder (default: a new one under `runs/`)."
    )
    resume: bool = Field(False, description="Continue the run in `out`.")
    report: bool = Field(True, description="Write `report.html` at the end.")
    evaluation: Literal["local", "service", "topics"] = Field(
        "local", description="Who runs the episodes (under launch, the default is `service`)."
    )
    plant: Literal["sim", "hardware"] = Field("sim", description="The simulator or the robot.")
    port: str | None = Field(None, description="The robot's serial device, or a pyserial URL.")
    baud: int = Field(9600, ge=1200, le=1_000_000, description="The robot's baud rate.")
    between_episodes: Literal["back_off", "wait"] = Field(
        "back_off", description="The robot backs clear of walls, or waits for `continue`."
    )
    record: bool = Field(False, description="Write a bag to `<out>/bag`.")
    namespace: str = Field(
        "/", pattern=NAMESPACE, max_length=100, description="The namespace of every node."
    )
    discovery: Literal["localhost", "subnet"] = Field(
        "localhost", description="Who can see, and drive, the nodes."
    )
    scheduler: str | None = Field(None, description="A Dask scheduler's address, for studies.")
    speed: float | None = Field(
        None, ge=0, description="1 is real time, 0 flat out (default: 1 to run or view, else 0)."
    )
    duration: float | None = Field(
        None, gt=0, le=10**6, description="Plant seconds to `run` for (default: until Ctrl-C)."
    )
    controller: bool = Field(True, description="Start the controller; if not, drive by `cmd_vel`.")
    autostart: bool = Field(
        True, description="A plant or controller node started on its own begins at once."
    )
    rviz: bool = Field(False, description="Open RViz.")
    cmd_vel_timeout: float = Field(
        0.5, ge=0.15, le=5, description="Seconds without a command after which the robot stops."
    )
    enable_stamped_cmd_vel: bool = Field(True, description="`cmd_vel` is TwistStamped, not Twist.")
    _remarks: tuple[Remark, ...] = PrivateAttr(())

    @property
    def remarks(self) -> tuple[Remark, ...]:
        """What a user should hear about keys of the experiment's file that were set aside."""
        return self._remarks

    def without(self, key: str, reason: str) -> Self:
        """Return a copy with a key back at its default, and a remark that says why."""
        copy = self.model_copy(update={key: Settings.model_fields[key].default})
        text = f"Not using {key} {getattr(self, key):g}: {reason}. Give {key} to set one."
        copy._remarks += (Remark(text, logging.WARNING),)
        return copy

    @property
    def needs_nodes(self) -> bool:
        """Whether evolving or scoring takes more than this process."""
        return self.evaluation != "local" or self.record or self.rviz

    @property
    def cores(self) -> int:
        """How many workers to use."""
        return self.workers or len(os.sched_getaffinity(0))

    @model_validator(mode="after")
    def _feasible(self) -> Self:
        if self.resume and not self.out:
            raise ValueError("resume: say which run, with out:=FOLDER")
        if self.rviz and not self.on_khepera:
            raise ValueError("rviz: the layout shows the Khepera only")
        if self.plant == "sim":
            if self.port:
                raise ValueError("port: only the robot has one; add plant:=hardware")
            return self
        if not self.on_khepera:
            raise ValueError(f"plant: the hardware is a Khepera, which cannot do {self.task}")
        if not self.port:
            raise ValueError("port: the hardware needs one, such as port:=/dev/ttyUSB0")
        if self.evaluation != "topics":
            raise ValueError(f"evaluation: the hardware runs by topics, not {self.evaluation}")
        if self.robot and self.robot.model == "khepera1" and self.baud > 38400:
            raise ValueError("baud: a Khepera I goes up to 38400; for a II, add robot:=khepera2")
        if self.khepera.swapped or self.khepera.glare:
            raise ValueError("khepera.swapped and khepera.glare: only the simulator has these")
        return self


def described_keys(model: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Yield every dotted key that users can set, with its field."""
    for name, info in model.model_fields.items():
        if info.description:
            yield prefix + name, info
        else:
            for section in nested_models(info.annotation):
                yield from described_keys(section, f"{prefix}{name}.")
