"""Sets of trials, and what was measured on them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.plants.base import Floats

MAX_TRIALS = 10_000
MAX_STEPS = 1_000_000
MAX_EPISODES = 1_000_000  # in one batch

Purpose = Literal["training", "validation", "held_out", "generalisation", "endurance"]


@dataclass(frozen=True)
class Trials:
    """A set of trials. With the experiment's seed, this fixes their starts and their noise."""

    purpose: Purpose
    number: int
    count: int
    steps: int


class TrialPlan(NamedTuple):
    """What an experiment says about the trials of one purpose."""

    trials: int
    steps: int
    fixed: bool
    worlds: tuple[int, ...]  # by their places in the scene
    varied: bool = False


class Schedule(NamedTuple):
    """What a task is told of its experiment. A purpose that has no plan takes training's."""

    seed: int
    plans: Mapping[Purpose, TrialPlan]
    target: float | None = None


@dataclass(frozen=True, eq=False)
class Outcomes(Mapping[str, Floats]):
    """Each measure of some networks on a set of trials, as [network, trial]."""

    trials: Trials
    names: tuple[str, ...]
    array: NDArray[np.float32]  # [network, trial, measure]

    def __getitem__(self, name: str) -> Floats:
        if name not in self.names:
            raise KeyError(name)
        return self.array[..., self.names.index(name)].astype(np.float64)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


class Trajectory(dict[str, Floats]):
    """A series for each name, from the start of an episode to its last step.

    Attributes:
        world: The name of the world that it was in, if the plant has one.
    """

    world: str | None = None
