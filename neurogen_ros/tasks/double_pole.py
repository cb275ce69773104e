"""Balance two poles from positions alone: the field's benchmark, with Gruau's damping fitness."""

from collections.abc import Set
from typing import NamedTuple

import numpy as np

from neurogen_ros.compiled.cache import inlined, kernel
from neurogen_ros.compiled.lanes import Lanes, Rows, absolute, allocate, rows, splat, where
from neurogen_ros.network.step import NetworkBlock
from neurogen_ros.options import Need
from neurogen_ros.plants.base import Floats
from neurogen_ros.plants.cartpole import (
    Carts,
    CartWithTwoPoles,
    count,
    move_two_poles,
    place,
    sense,
)
from neurogen_ros.tasks.balancing import GENERALISATION, PoleTask, steps_balanced
from neurogen_ros.tasks.base import RunOne, Unit, mean_over
from neurogen_ros.tasks.episodes import Job, run_episodes
from neurogen_ros.tasks.trials import Outcomes, Trials

ENDURANCE = Trials("endurance", 0, 1, 100_000)
ENOUGH_STARTS = 200  # of the 625
PROMISING = 0.25  # share of the validation starts from which the two long tests are worth running
WINDOW = 100  # steps over which the wiggle is summed

WIGGLE = len(CartWithTwoPoles.MEASURES)


class Wiggle(NamedTuple):
    """The tally of a block of carts: the sum of |x| + |x'| + |theta| + |theta'| of late.

    The window slides with no subtraction, which would swamp the tiny sums of a still pole: it is
    the sum so far in this round of WINDOW steps, plus the tail of the round before.
    """

    measures: Rows
    tails: Rows  # [WINDOW + 1]: this round's terms, then the last round's sums from each step on
    head: Rows  # [1]


@inlined
def _begin(carts: Carts, tally: Wiggle) -> None:
    for index in range(WINDOW + 1):
        rows(tally.tails)[index] = splat(0.0)


@inlined
def _count(carts: Carts, tally: Wiggle, step: int, running: Lanes) -> Lanes:
    state, tails, head = rows(carts.state), rows(tally.tails), rows(tally.head)
    index = step % WINDOW
    if index == 0:
        head[0] = splat(0.0)
        for earlier in range(WINDOW - 1, -1, -1):
            tails[earlier] += tails[earlier + 1]
    tails[index] = absolute(state[0]) + absolute(state[1]) + absolute(state[2]) + absolute(state[3])
    head[0] += tails[index]
    measures = rows(tally.measures)
    measures[WIGGLE] = where(running, head[0] + tails[index + 1], measures[WIGGLE])
    return count(carts, tally.measures, running)


@kernel
def _run(carts: Carts, tally: Wiggle, networks: NetworkBlock, job: Job) -> None:
    run_episodes(place, sense, move_two_poles, _begin, _count, carts, tally, networks, job)


class DoublePole(PoleTask):
    """Solved by 100,000 steps from a tilt of 4 degrees, and 1000 from 200 of the 625 starts."""

    PLANT = CartWithTwoPoles
    MEASURES = (*CartWithTwoPoles.MEASURES, "wiggle")
    GRID = (-0.9, -0.5, 0.0, 0.5, 0.9)
    run = staticmethod(_run)

    def block(self) -> tuple[Carts, Wiggle]:
        """Allocate carts and their wiggle."""
        tally = Wiggle(allocate(len(self.MEASURES)), allocate(WINDOW + 1), allocate(1))
        return self.plant.block(), tally

    def provides(self) -> Set[Need]:
        """It heeds no ``target``."""
        return set()

    def unit(self, trials: Trials) -> Unit:
        """Validation has a unit of its own."""
        validating = trials.purpose == "validation"
        return Unit(
            "share of steps balanced" if validating else "damping fitness", mean_over(trials)
        )

    def fitness(self, outcomes: Outcomes) -> Floats:
        """Return the damping fitness; in validation, the mean share of the steps balanced."""
        steps = steps_balanced(outcomes)
        value = steps / outcomes.trials.steps
        if outcomes.trials.purpose != "validation":
            damping = 0.9 * 0.75 / np.maximum(outcomes["wiggle"], 1e-9)
            value = 0.1 * value + np.where(steps >= WINDOW, damping, 0)
        mean: Floats = value.mean(axis=1)
        return mean

    def solved(self, fitness: float, run: RunOne) -> bool:
        """Run the benchmark's two tests on a network that validation found promising."""
        return bool(
            fitness >= PROMISING
            and run(GENERALISATION)["running"].sum() >= ENOUGH_STARTS
            and run(ENDURANCE)["running"].all()
        )

    def further_tests(self, run: RunOne) -> dict[str, float]:
        """Add the steps balanced, of 100,000."""
        return {
            **super().further_tests(run),
            "endurance": int(steps_balanced(run(ENDURANCE)).sum()),
        }
