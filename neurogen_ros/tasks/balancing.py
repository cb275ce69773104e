"""Balance one pole from positions alone (Michel, section 7)."""

import itertools
from typing import ClassVar, NamedTuple

import numpy as np

from neurogen_ros.compiled.cache import inlined, kernel
from neurogen_ros.compiled.lanes import Lanes, Rows, absolute, allocate, rows, where
from neurogen_ros.network.step import NetworkBlock
from neurogen_ros.options import SCORING, TASK_FITNESS, TRAINING, Options, Share, option
from neurogen_ros.plants.base import Floats, Starts
from neurogen_ros.plants.cartpole import (
    MAX_FORCE,
    CartPole,
    Carts,
    count,
    move_one_pole,
    place,
    sense,
)
from neurogen_ros.tasks.base import RunOne, Task, Unit, sum_over
from neurogen_ros.tasks.episodes import Job, run_episodes
from neurogen_ros.tasks.trials import Outcomes, Schedule, Trials

GENERALISATION = Trials("generalisation", 0, 625, 1000)

EFFORT = len(CartPole.MEASURES)


class BalancingOptions(Options):
    """The single pole's fitness."""

    SECTION = "cartpole"
    NEEDS = (SCORING, TASK_FITNESS)

    threshold: Share = option(
        0.0, "A trial no longer than this share of `steps` ends the evaluation."
    )
    effort: Share = option(
        0.0, "Share of a step's reward that full force costs in training.", TRAINING
    )


class Uptime(NamedTuple):
    """The tally of a block of carts."""

    measures: Rows


@inlined
def _begin(carts: Carts, tally: Uptime) -> None:
    """Every measure starts at zero."""


@inlined
def _count(carts: Carts, tally: Uptime, step: int, running: Lanes) -> Lanes:
    going = count(carts, tally.measures, running)
    effort = absolute(rows(carts.command)[0]) * (1 / MAX_FORCE)
    rows(tally.measures)[EFFORT] += where(running & going, effort, 0.0)
    return going


@kernel
def _run(carts: Carts, tally: Uptime, networks: NetworkBlock, job: Job) -> None:
    run_episodes(place, sense, move_one_pole, _begin, _count, carts, tally, networks, job)


class PoleTask(Task[CartPole]):
    """A task that is also tested on a grid of 625 starts, whose shares of the ranges are GRID."""

    GRID: ClassVar[tuple[float, ...]]

    def starts(self, trials: Trials) -> Starts:
        """The two long tests have starts of their own."""
        if trials.purpose == "generalisation":
            shares = np.array(list(itertools.product(self.GRID, repeat=4)))
            return self.plant.starts_at(shares * self.plant.RANGES, trials.count)
        if trials.purpose == "endurance":
            return self.plant.starts_at(self.plant.FIXED_STARTS, trials.count)
        return super().starts(trials)

    def further_tests(self, run: RunOne) -> dict[str, float]:
        """Count how many of the 625 starts are balanced for 1000 steps."""
        return {"generalisation": int(run(GENERALISATION)["running"].sum())}


class Balancing(PoleTask):
    """Fitness is the sum of the steps balanced, up to the first trial that misses the threshold."""

    PLANT = CartPole
    OPTIONS = (BalancingOptions,)
    MEASURES = (*CartPole.MEASURES, "effort")
    GRID = (-0.9, -0.45, 0.0, 0.45, 0.9)
    run = staticmethod(_run)

    def __init__(self, plant: CartPole, schedule: Schedule, options: BalancingOptions) -> None:
        super().__init__(plant, schedule)
        self._options = options

    def block(self) -> tuple[Carts, Uptime]:
        """Allocate carts and their tally."""
        return self.plant.block(), Uptime(allocate(len(self.MEASURES)))

    def unit(self, trials: Trials) -> Unit:
        """Return steps."""
        return Unit("steps balanced", sum_over(trials))

    def training_costs(self) -> list[str]:
        """Name the force, if it costs anything."""
        return ["force"] if self._options.effort else []

    def fitness(self, outcomes: Outcomes) -> Floats:
        """Apply the threshold rule of section 7.3.3.

        Training may charge for force. Without that, a search soon finds how to hold the pole up by
        rattling the cart, which leaves no force to steer with and is hard to improve on.
        """
        options, steps = self._options, steps_balanced(outcomes)
        cost = options.effort if outcomes.trials.purpose == "training" else 0.0
        earned = steps - cost * outcomes["effort"]
        if options.threshold:
            earned *= np.cumprod(steps > int(options.threshold * outcomes.trials.steps), axis=1)
        total: Floats = earned.sum(axis=1)
        return total


def steps_balanced(outcomes: Outcomes) -> Floats:
    """Return [network, trial]: the steps simulated, less the one in which a pole fell."""
    return outcomes["steps"] - (1 - outcomes["running"])
