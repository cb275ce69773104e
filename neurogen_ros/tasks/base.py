"""What a task is: a plant, trials on it, measures of each episode, and a fitness from those."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.errors import Remark
from neurogen_ros.network.wiring import BIAS, CLOCKS
from neurogen_ros.plants import ports_of
from neurogen_ros.settings.schema import Experiment
from neurogen_ros.settings.sections import TrialPlan

Purpose = Literal["training", "validation", "held_out", "generalisation", "endurance"]
Floats: TypeAlias = NDArray[np.float64]
Trajectory: TypeAlias = dict[str, Floats]  # a series for each name, from the start to the last step


_AS_IN_TRAINING = TrialPlan()


@dataclass(frozen=True)
class Trials:
    """A set of trials. With the experiment's seed, this fixes their starts and their noise."""

    purpose: Purpose
    number: int
    count: int
    steps: int


@dataclass(frozen=True)
class Outcomes:
    """What was measured of some networks on a set of trials."""

    trials: Trials
    names: tuple[str, ...]
    values: NDArray[np.float32]  # [network, trial, measure]

    def __getitem__(self, name: str) -> Floats:
        """Return one measure, as [network, trial]."""
        return self.values[..., self.names.index(name)].astype(np.float64)


RunOne: TypeAlias = Callable[[Trials], Outcomes]  # runs one network


class Task(ABC):
    """One experiment's task.

    Attributes:
        MEASURES: The names of the rows of a tally's ``measures``.
        ports: What the plant offers to networks.
        sensed: The observations that evolved networks get as inputs.
        period: Seconds in a control step.
    """

    MEASURES: ClassVar[tuple[str, ...]]
    run: Callable[..., None]  # a cached kernel around ``run_episodes``

    sensed: tuple[str, ...]
    period: float

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.ports = ports_of(experiment)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of an evolved network's inputs."""
        experiment = self.experiment
        return (*self.sensed, *(CLOCKS if experiment.clocks else ()), *[BIAS] * experiment.bias)

    def plan(self, purpose: Purpose) -> TrialPlan:
        """Return what the experiment says about the trials of a purpose, beyond training's."""
        plans = {"validation": self.experiment.validation, "held_out": self.experiment.held_out}
        return plans.get(purpose) or _AS_IN_TRAINING

    def trials(self, purpose: Purpose, number: int = 0) -> Trials:
        """Return the experiment's set of trials for a purpose."""
        plan, experiment = self.plan(purpose), self.experiment
        count, steps = plan.trials or experiment.trials, plan.steps or experiment.steps
        return Trials(purpose, number, count, steps)

    def starts(self, trials: Trials) -> NDArray[Any]:
        """Return a start for each trial, as the plant's ``place`` takes them."""
        seed = (self.experiment.seed, get_args(Purpose).index(trials.purpose), trials.number)
        fixed = (self.plan(trials.purpose).starts or self.experiment.starts) == "fixed"
        return self.draw_starts(trials, seed, fixed=fixed)

    def world_names(self, trials: Trials) -> dict[str, list[str]]:
        """Return the entry by which a result names the worlds of its trials, if they have any."""
        return {}

    def remarks(self) -> list[Remark]:
        """Return what start-up says about the plant's surroundings."""
        return []

    def solved(self, fitness: float, run: RunOne) -> bool:
        """Return whether a network with this validation fitness ends the search."""
        return self.experiment.target is not None and fitness >= self.experiment.target

    def trials_of_solving(self) -> list[Trials]:
        """Return what ``solved`` runs on a network that meets the target."""
        return []

    def further_tests(self, run: RunOne) -> dict[str, float]:
        """Return the figures that ``score`` adds from trials of the task's own."""
        return {}

    @abstractmethod
    def block(self) -> tuple[Any, Any]:
        """Allocate a block of the plant, and a tally for it."""

    @abstractmethod
    def draw_starts(self, trials: Trials, seed: tuple[int, ...], *, fixed: bool) -> NDArray[Any]:
        """Make the starts that ``starts`` returns."""

    @abstractmethod
    def fitness(self, outcomes: Outcomes) -> Floats:
        """Return the fitness of each network; higher is better."""

    @abstractmethod
    def figures(self, outcomes: Outcomes) -> dict[str, Floats]:
        """Return what ``score`` prints beside the fitness, for each network."""

    @abstractmethod
    def trajectory(self, trace: NDArray[np.float32], start: Any) -> Trajectory:
        """Name the columns of one episode's trace."""
