"""What a task is: a plant, trials on it, measures of each episode, and a fitness from those."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Set
from typing import Any, ClassVar, NamedTuple, Protocol, get_args

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.lanes import Rows
from neurogen_ros.options import Need, Part
from neurogen_ros.plants.base import Block, Floats, Measures, Plant, Start, Starts
from neurogen_ros.tasks.trials import Outcomes, Purpose, Schedule, Trajectory, TrialPlan, Trials

type RunOne = Callable[[Trials], Outcomes]  # runs one network

TARGET_HEEDED = Need("this task has its own test of being solved")


class Tally(Protocol):
    """What a task keeps of a block's episodes, as a named tuple that kernels take."""

    @property
    def measures(self) -> Rows:
        """A row for each of the task's MEASURES."""


class Unit(NamedTuple):
    """What a fitness counts, and over how much, so that a number for one never serves another."""

    quantity: str
    extent: str
    digest: str | None = None  # of the user's code that defines the quantity

    def __str__(self) -> str:
        return f"{self.quantity}, {self.extent}"


class Cells(NamedTuple):
    """A grid over an arena, from its south-west corner."""

    corner: tuple[float, float]  # m
    side: float  # m
    reachable: NDArray[np.bool_]  # [row, column]
    visited: NDArray[np.bool_]


def mean_over(trials: Trials) -> str:
    """Return the extent of a fitness that is averaged over its trials."""
    return f"in {trials.steps:,} steps"


def sum_over(trials: Trials) -> str:
    """Return the extent of one that is summed."""
    return f"summed over {trials.count:,} trials of {trials.steps:,} steps"


class Task[PlantT: Plant](Part, ABC):
    """Made as ``Task(plant, schedule, *options)``.

    Attributes:
        PLANT: The kind of plant that it holds.
        MEASURES: The names of the rows of a tally's ``measures``, which begin with the plant's.
        run: A cached kernel around ``run_episodes``.
        ports: What it offers to networks.
        may_hang: Whether ``run`` could take any time, and so must be open to interruption.
    """

    PLANT: ClassVar[type[Plant]]
    MEASURES: tuple[str, ...]
    run: Callable[..., None]
    may_hang = False

    def __init__(self, plant: PlantT, schedule: Schedule) -> None:
        self.plant, self.schedule, self.ports = plant, schedule, plant.ports

    @abstractmethod
    def block(self) -> tuple[Block, Tally]:
        """Allocate a block of the plant, and a tally for it."""

    @abstractmethod
    def fitness(self, outcomes: Outcomes) -> Floats:
        """Return the fitness of each network; higher is better."""

    def provides(self) -> Set[Need]:
        """It ends at a ``target``."""
        return {TARGET_HEEDED}

    def check(self) -> None:
        """Raise a NeurogenError if any of the experiment's trials could not start."""
        for purpose in self.schedule.plans:
            self.starts(self.trials(purpose))

    def unit(self, trials: Trials) -> Unit:
        """Return the unit of the fitness on some trials."""
        return Unit(f"the units of {type(self).__name__}", sum_over(trials))

    def training_costs(self) -> list[str]:
        """Name what the fitness charges for in training alone."""
        return []

    def figures(self, outcomes: Outcomes) -> dict[str, Floats]:
        """Return what ``score`` prints beside the fitness, for each network."""
        return self.plant.figures(outcomes)

    def solved(self, fitness: float, run: RunOne) -> bool:
        """Return whether a network with this validation fitness ends the search."""
        return self.schedule.target is not None and fitness >= self.schedule.target

    def trials_of_solving(self) -> list[Trials]:
        """Return what ``solved`` runs on a network that meets the target."""
        return []

    def further_tests(self, run: RunOne) -> dict[str, float]:
        """Return the figures that ``score`` adds from trials of the task's own."""
        return {}

    def cells(self, start: Start, tally: Any) -> Cells | None:
        """Return the squares to draw under the path of a tally's first lane, if there are any."""
        return None

    def plan(self, purpose: Purpose) -> TrialPlan:
        """Return what the experiment says about the trials of a purpose."""
        return self.schedule.plans.get(purpose) or self.schedule.plans["training"]

    def is_random(self, purpose: Purpose) -> bool:
        """Return whether the trials of a purpose depend on their seed."""
        return self.plant.NOISY or not self.plan(purpose).fixed

    def is_varied(self, trials: Trials) -> bool:
        """Return whether the plant differs from one of these trials to the next."""
        return self.plan(trials.purpose).varied

    def trials(self, purpose: Purpose, number: int = 0) -> Trials:
        """Return the experiment's set of trials for a purpose."""
        plan = self.plan(purpose)
        return Trials(purpose, number, plan.trials, plan.steps)

    def seed(self, trials: Trials) -> tuple[int, ...]:
        """Return what a set of trials draws its random numbers from."""
        return self.schedule.seed, get_args(Purpose).index(trials.purpose), trials.number

    def starts(self, trials: Trials) -> Starts:
        """Return a start for each trial, as ``run`` takes them."""
        plan, seed = self.plan(trials.purpose), self.seed(trials)
        starts = self.plant.starts(trials.count, plan.worlds, seed, fixed=plan.fixed)
        return self.plant.varied(starts, seed) if self.is_varied(trials) else starts

    def prepared(self, starts: Starts) -> Starts:
        """Return starts with whatever the task derives from their poses brought up to date."""
        return starts

    def world_names(self, starts: Starts) -> dict[str, list[str]]:
        """Return the entry by which a result names the worlds of its trials, if they have any."""
        names = dict.fromkeys(filter(None, map(self.plant.world_name, starts)))
        return {"worlds": list(names)} if names else {}

    def in_the_world(self, outcomes: Outcomes, starts: Starts) -> Measures:
        """Return the measures as users get them."""
        return self.plant.in_the_world(outcomes, starts)

    def trajectory(self, trace: NDArray[np.float32], start: Start) -> Trajectory:
        """Name the columns of one episode's [step, state + observation + command]."""
        names = (*self.ports.observations, *self.ports.signed)
        states, rest = np.hsplit(trace.astype(np.float64), [-len(names)])
        trajectory = Trajectory(self.plant.series(states, start))
        trajectory.update(zip(names, rest.T, strict=True))
        trajectory.world = self.plant.world_name(start)
        return trajectory
