"""Roam: cover rooms at a good pace, and keep clear of everything in them."""

from collections.abc import Set

import numpy as np

from neurogen_ros.compiled.cache import inlined, kernel
from neurogen_ros.compiled.lanes import Lanes, rows, where
from neurogen_ros.network.step import NetworkBlock
from neurogen_ros.options import TASK_FITNESS, TRAINING, Need, Options, option
from neurogen_ros.plants.base import Floats
from neurogen_ros.plants.khepera.body import (
    CLOSE,
    LEFT_TRAVEL,
    RIGHT_TRAVEL,
    Robots,
    move,
    place,
    sense,
)
from neurogen_ros.plants.khepera.options import CLOSE_CALLS
from neurogen_ros.plants.khepera.plant import Khepera
from neurogen_ros.tasks.base import Unit, mean_over
from neurogen_ros.tasks.episodes import Job, run_episodes
from neurogen_ros.tasks.exploration import (
    Coverage,
    Exploration,
    ExplorationOptions,
    begin_coverage,
    count_coverage,
)
from neurogen_ros.tasks.trials import Outcomes, Schedule, Trials

# The distance is the metres driven forwards, less those driven backwards.
_MEASURES = (*Exploration.MEASURES, "distance", "close_calls")
DISTANCE, CLOSE_STEPS = range(len(Exploration.MEASURES), len(_MEASURES))


class RoamingOptions(Options):
    """The roaming task's cells and fitness."""

    SECTION = "roaming"

    cell: float = option(0.5, "Side of a cell, in metres.", ge=0.02, le=10)
    close_call_cost: float = option(
        0.5,
        "Divides a training trial's fitness by (1 + close calls) to this power.",
        TRAINING,
        TASK_FITNESS,
        ge=0,
        le=10,
    )


@inlined
def _count(robots: Robots, tally: Coverage, step: int, running: Lanes) -> Lanes:
    state, measures = rows(robots.state), rows(tally.measures)
    travel = (state[LEFT_TRAVEL] + state[RIGHT_TRAVEL]) * 0.5
    measures[DISTANCE] += where(running, travel, 0.0)
    measures[CLOSE_STEPS] += where(running, state[CLOSE], 0.0)
    return count_coverage(robots, tally, step, running)


@kernel
def _run(robots: Robots, tally: Coverage, networks: NetworkBlock, job: Job) -> None:
    run_episodes(place, sense, move, begin_coverage, _count, robots, tally, networks, job)


class Roaming(Exploration):
    """Fitness is the mean of coverage times pace. A trial with a contact earns nothing."""

    OPTIONS = (RoamingOptions,)
    MEASURES = _MEASURES
    run = staticmethod(_run)

    def __init__(self, plant: Khepera, schedule: Schedule, options: RoamingOptions) -> None:
        super().__init__(plant, schedule, ExplorationOptions(cell=options.cell))
        self._cell, self._cost = options.cell, options.close_call_cost

    def provides(self) -> Set[Need]:
        """Close calls count if they cost something."""
        return {*super().provides(), *([CLOSE_CALLS] if self._cost else [])}

    def unit(self, trials: Trials) -> Unit:
        """Return a share of the cells, weighed by the pace."""
        return Unit(f"share of cells of {self._cell:g} m, times pace", mean_over(trials))

    def fitness(self, outcomes: Outcomes) -> Floats:
        """Return it. The pace is from 0, backwards at the fastest robot's speed, to 1, forwards.

        Training is also charged for close calls, which foretell the contacts of a longer run.
        """
        top_speed = self.plant.max_speed * max(own.speed_unit for own in self.plant.profiles)
        pace = np.maximum(1 + self._speeds(outcomes) / top_speed, 0) / 2
        coverage = outcomes["cells"] / outcomes["reachable"]
        is_training = outcomes.trials.purpose == "training"
        close_calls = outcomes["close_calls"] if is_training else 0
        clean = outcomes["contacts"] == 0
        mean: Floats = (clean * coverage * pace / (1 + close_calls) ** self._cost).mean(axis=1)
        return mean

    def figures(self, outcomes: Outcomes) -> dict[str, Floats]:
        """Add the mean speed in m/s."""
        return {**super().figures(outcomes), "speed": self._speeds(outcomes).mean(axis=1)}

    def _speeds(self, outcomes: Outcomes) -> Floats:
        return outcomes["distance"] / (max(outcomes.trials.steps, 1) * self.plant.period)
