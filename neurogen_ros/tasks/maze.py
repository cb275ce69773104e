"""Travel through a maze: as far as possible from the start, or round and round its centre."""

import math
from typing import NamedTuple

import numpy as np

from neurogen_ros.compiled.arithmetic import cross, dot, maximum
from neurogen_ros.compiled.cache import inlined, kernel
from neurogen_ros.compiled.lanes import Lanes, Rows, allocate, rows, where
from neurogen_ros.network.step import NetworkBlock
from neurogen_ros.plants.khepera.body import CLOSE, Robots, X, Y, move, place, sense
from neurogen_ros.tasks.base import Floats, Outcomes, RunOne, Trials
from neurogen_ros.tasks.driving import DRIVING_MEASURES, DrivingTask, count_contact
from neurogen_ros.tasks.episodes import Job, run_episodes

# Crossings are net anticlockwise ones of the ray due west from the centre.
_MEASURES = (
    *DRIVING_MEASURES,
    "start_x",
    "start_y",
    "x",
    "y",
    "crossings",
    "furthest_squared",
    "close_calls",
)
START_X, START_Y, LAST_X, LAST_Y, CROSSINGS, FURTHEST, CLOSE_CALLS = range(
    len(DRIVING_MEASURES), len(_MEASURES)
)


class Progress(NamedTuple):
    """The tally of a block in a maze."""

    measures: Rows
    stop_on_contact: bool


@inlined
def _begin(robots: Robots, tally: Progress) -> None:
    state, measures = rows(robots.state), rows(tally.measures)
    measures[START_X] = measures[LAST_X] = state[X]
    measures[START_Y] = measures[LAST_Y] = state[Y]


@inlined
def _count(robots: Robots, tally: Progress, step: int, running: Lanes) -> Lanes:
    state, measures = rows(robots.state), rows(tally.measures)
    last_x, last_y = measures[LAST_X], measures[LAST_Y]
    x, y = where(running, state[X], last_x), where(running, state[Y], last_y)
    anticlockwise = cross(last_x, last_y, x, y) > 0.0
    southwards, northwards = (last_y >= 0.0) & (y < 0.0), (last_y < 0.0) & (y >= 0.0)
    measures[CROSSINGS] += where(southwards & anticlockwise, 1.0, 0.0)
    measures[CROSSINGS] -= where(northwards & ~anticlockwise, 1.0, 0.0)
    measures[LAST_X], measures[LAST_Y] = x, y
    dx, dy = x - measures[START_X], y - measures[START_Y]
    measures[FURTHEST] = maximum(dot(dx, dy, dx, dy), measures[FURTHEST])
    measures[CLOSE_CALLS] += where(running, state[CLOSE], 0.0)
    return count_contact(robots, tally.measures, tally.stop_on_contact, running)


@kernel
def _run(robots: Robots, tally: Progress, networks: NetworkBlock, job: Job) -> None:
    run_episodes(place, sense, move, _begin, _count, robots, tally, networks, job)


class Maze(DrivingTask):
    """Fitness is the mean of ``maze.fitness`` over the trials (Michel, section 8.3)."""

    MEASURES = _MEASURES
    run = staticmethod(_run)

    def block(self) -> tuple[Robots, Progress]:
        """Allocate robots and their progress."""
        stop = self.experiment.khepera.stop_on_contact
        return self.khepera.block(), Progress(allocate(len(_MEASURES)), stop)

    def fitness(self, outcomes: Outcomes) -> Floats:
        """Return mean laps, or the mean furthest distance in metres, less the cost of contacts.

        The first contact costs the most and the hundredth little, so that scraping along the walls
        beats standing still, and a clean record beats both. Training also charges for close calls,
        because its trials are too short to meet the rare contact that those foretell.
        """
        settings = self.experiment.maze
        if settings.fitness == "laps":
            progress = _laps(outcomes)
        else:
            progress = np.sqrt(outcomes["furthest_squared"]).mean(axis=1)
        charged = outcomes["close_calls" if outcomes.trials.purpose == "training" else "contacts"]
        return progress / (1 + charged.sum(axis=1)) ** settings.contact_cost

    def solved(self, fitness: float, run: RunOne) -> bool:
        """Also demand a clean record in ``maze.clean_trials`` more trials."""
        return super().solved(fitness, run) and not any(
            run(trials)["contacts"].any() for trials in self.trials_of_solving()
        )

    def trials_of_solving(self) -> list[Trials]:
        """Return the clean trials, which are as long as the held-out ones."""
        count, steps = self.experiment.maze.clean_trials, self.trials("held_out").steps
        wanted = count and self.experiment.target is not None
        return [Trials("validation", 1, count, steps)] if wanted else []

    def figures(self, outcomes: Outcomes) -> dict[str, Floats]:
        """Add the laps."""
        return {**super().figures(outcomes), "laps": _laps(outcomes)}


def _laps(outcomes: Outcomes) -> Floats:
    """Return the mean of net turns around the middle of the arena, in either direction."""
    # Adding zero turns -0, which arctan2 puts south of the ray, into 0, as _count sees it.
    first = np.arctan2(outcomes["start_y"] + 0.0, outcomes["start_x"])
    last = np.arctan2(outcomes["y"] + 0.0, outcomes["x"])
    laps: Floats = np.abs(outcomes["crossings"] + (last - first) / math.tau).mean(axis=1)
    return laps
