"""Travel through a maze: as far as possible from the start, or round and round its centre."""

import math
from collections.abc import Set
from typing import Literal, NamedTuple

import numpy as np

from neurogen_ros.compiled.arithmetic import cross, dot, maximum
from neurogen_ros.compiled.cache import inlined, kernel
from neurogen_ros.compiled.lanes import Lanes, Rows, allocate, rows, where
from neurogen_ros.network.step import NetworkBlock
from neurogen_ros.options import SCORING, SEARCHING, TARGET, TASK_FITNESS, Need, Options, option
from neurogen_ros.plants.base import Floats, Measures, Starts
from neurogen_ros.plants.khepera.body import (
    CLOSE,
    LAST_X,
    LAST_Y,
    Robots,
    X,
    Y,
    count,
    move,
    place,
    sense,
)
from neurogen_ros.plants.khepera.options import CLOSE_CALLS
from neurogen_ros.plants.khepera.plant import Khepera
from neurogen_ros.tasks.base import RunOne, Unit, mean_over
from neurogen_ros.tasks.driving import DRIVING_MEASURES, DrivingTask
from neurogen_ros.tasks.episodes import Job, run_episodes
from neurogen_ros.tasks.trials import MAX_TRIALS, Outcomes, Purpose, Schedule, Trials

# Crossings are net anticlockwise ones of the ray due west from the centre.
_OWN = ("start_x", "start_y", "crossings", "furthest_squared", "close_calls")
_MEASURES = (*DRIVING_MEASURES, *_OWN)
START_X, START_Y, CROSSINGS, FURTHEST, CLOSE_STEPS = range(len(DRIVING_MEASURES), len(_MEASURES))
_CLEAN: tuple[Purpose, int] = "validation", 1  # the purpose and number of the clean trials


class MazeOptions(Options):
    """The maze's fitness."""

    SECTION = "maze"
    NEEDS = (SCORING,)

    fitness: Literal["laps", "distance"] = option(
        "laps",
        "Net turns around the centre, or the furthest distance from the start.",
        TASK_FITNESS,
    )
    contact_cost: float = option(
        0.0, "Divides the fitness by (1 + close calls) to this power.", TASK_FITNESS, ge=0, le=10
    )
    clean_trials: int = option(
        0,
        "Further validation trials, as long and as varied as the held-out ones, that must all be "
        "free of contact before `target` counts as met.",
        SEARCHING,
        TARGET,
        ge=0,
        le=MAX_TRIALS,
    )


class Laps(NamedTuple):
    """The tally of a block in a maze."""

    measures: Rows


@inlined
def _begin(robots: Robots, tally: Laps) -> None:
    state, measures = rows(robots.state), rows(tally.measures)
    measures[START_X] = measures[LAST_X] = state[X]
    measures[START_Y] = measures[LAST_Y] = state[Y]


@inlined
def _count(robots: Robots, tally: Laps, step: int, running: Lanes) -> Lanes:
    measures = rows(tally.measures)
    last_x, last_y = measures[LAST_X], measures[LAST_Y]
    going = count(robots, tally.measures, running)
    x, y = measures[LAST_X], measures[LAST_Y]
    anticlockwise = cross(last_x, last_y, x, y) > 0.0
    southwards, northwards = (last_y >= 0.0) & (y < 0.0), (last_y < 0.0) & (y >= 0.0)
    measures[CROSSINGS] += where(southwards & anticlockwise, 1.0, 0.0)
    measures[CROSSINGS] -= where(northwards & ~anticlockwise, 1.0, 0.0)
    dx, dy = x - measures[START_X], y - measures[START_Y]
    measures[FURTHEST] = maximum(dot(dx, dy, dx, dy), measures[FURTHEST])
    measures[CLOSE_STEPS] += where(running, rows(robots.state)[CLOSE], 0.0)
    return going


@kernel
def _run(robots: Robots, tally: Laps, networks: NetworkBlock, job: Job) -> None:
    run_episodes(place, sense, move, _begin, _count, robots, tally, networks, job)


class Maze(DrivingTask):
    """Fitness is the mean of ``maze.fitness`` over the trials (Michel, section 8.3)."""

    OPTIONS = (MazeOptions,)
    MEASURES = _MEASURES
    run = staticmethod(_run)

    def __init__(self, plant: Khepera, schedule: Schedule, options: MazeOptions) -> None:
        super().__init__(plant, schedule)
        self._options = options

    def block(self) -> tuple[Robots, Laps]:
        """Allocate robots and their progress."""
        return self.plant.block(), Laps(allocate(len(_MEASURES)))

    def provides(self) -> Set[Need]:
        """Close calls count if they cost something."""
        return {*super().provides(), *([CLOSE_CALLS] if self._options.contact_cost else [])}

    def unit(self, trials: Trials) -> Unit:
        """Return laps or metres."""
        return Unit("laps" if self._options.fitness == "laps" else "metres", mean_over(trials))

    def fitness(self, outcomes: Outcomes) -> Floats:
        """Return mean laps, or the mean furthest distance in metres, less the cost of contacts.

        The first contact costs the most and the hundredth little, so that scraping along the walls
        beats standing still, and a clean record beats both. Training also charges for close calls,
        because its trials are too short to meet the rare contact that those foretell.
        """
        if self._options.fitness == "laps":
            progress = _laps(outcomes)
        else:
            progress = np.sqrt(outcomes["furthest_squared"]).mean(axis=1)
        charged = outcomes["close_calls" if outcomes.trials.purpose == "training" else "contacts"]
        return progress / (1 + charged.sum(axis=1)) ** self._options.contact_cost

    def solved(self, fitness: float, run: RunOne) -> bool:
        """Also demand a clean record in ``maze.clean_trials`` more trials."""
        return super().solved(fitness, run) and not any(
            run(trials)["contacts"].any() for trials in self.trials_of_solving()
        )

    def trials_of_solving(self) -> list[Trials]:
        """Return the clean trials, which are as long as the held-out ones."""
        clean = Trials(*_CLEAN, self._options.clean_trials, self.trials("held_out").steps)
        return [clean] if clean.count else []

    def is_varied(self, trials: Trials) -> bool:
        """The clean trials are like the held-out ones: some varied robots are all but blind."""
        is_clean = (trials.purpose, trials.number) == _CLEAN
        return self.plan("held_out").varied if is_clean else super().is_varied(trials)

    def figures(self, outcomes: Outcomes) -> dict[str, Floats]:
        """Add the laps."""
        return {**super().figures(outcomes), "laps": _laps(outcomes)}

    def in_the_world(self, outcomes: Outcomes, starts: Starts) -> Measures:
        """Also move the starts."""
        first = self.plant.in_the_world(
            {"x": outcomes["start_x"], "y": outcomes["start_y"]}, starts
        )
        last = super().in_the_world(outcomes, starts)
        return {**last, "start_x": first["x"], "start_y": first["y"]}


def _laps(outcomes: Outcomes) -> Floats:
    """Return the mean of net turns around the middle of the arena, in either direction."""
    # Adding zero turns -0, which arctan2 puts south of the ray, into 0, as _count sees it.
    first = np.arctan2(outcomes["start_y"] + 0.0, outcomes["start_x"])
    last = np.arctan2(outcomes["y"] + 0.0, outcomes["x"])
    laps: Floats = np.abs(outcomes["crossings"] + (last - first) / math.tau).mean(axis=1)
    return laps
