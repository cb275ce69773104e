"""Drive fast and straight, and hit nothing. With miswired sensors, this calls for learning."""

from typing import NamedTuple

from neurogen_ros.compiled.arithmetic import minimum
from neurogen_ros.compiled.cache import inlined, kernel
from neurogen_ros.compiled.lanes import Lanes, Rows, absolute, allocate, rows, sqrt, where
from neurogen_ros.network.step import Brains
from neurogen_ros.plants.khepera.body import CONTACT, Robots, move, place, sense
from neurogen_ros.tasks.base import Floats, Outcomes
from neurogen_ros.tasks.driving import DRIVING_MEASURES, DrivingTask, count_contact
from neurogen_ros.tasks.episodes import Job, run_episodes

CONTACT_COST = 20.0  # in steps at top speed

_MEASURES = (*DRIVING_MEASURES, "progress")
PROGRESS = len(DRIVING_MEASURES)


class Mileage(NamedTuple):
    """The tally of a block of drivers."""

    measures: Rows
    stop_on_contact: bool
    max_speed: float


@inlined
def _begin(robots: Robots, tally: Mileage) -> None:
    """Every measure starts at zero."""


@inlined
def _count(robots: Robots, tally: Mileage, step: int, running: Lanes) -> Lanes:
    left, right = rows(robots.command)[0], rows(robots.command)[1]
    speed = (left + right) / (2 * tally.max_speed)
    straightness = 1.0 - sqrt(minimum(absolute(left - right) / (2 * tally.max_speed), 1.0))
    moved = running & (rows(robots.state)[CONTACT] == 0.0)
    rows(tally.measures)[PROGRESS] += where(moved, speed * straightness, 0.0)
    return count_contact(robots, tally.measures, tally.stop_on_contact, running)


@kernel
def _run(robots: Robots, tally: Mileage, brains: Brains, job: Job) -> None:
    run_episodes(place, sense, move, _begin, _count, robots, tally, brains, job)


class Avoidance(DrivingTask):
    """Fitness is 1 for driving straight ahead at top speed throughout, less for each contact."""

    MEASURES = _MEASURES
    run = staticmethod(_run)

    def block(self) -> tuple[Robots, Mileage]:
        """Allocate robots and their mileage."""
        khepera = self.experiment.khepera
        tally = Mileage(allocate(len(_MEASURES)), khepera.stop_on_contact, float(khepera.max_speed))
        return self.khepera.block(), tally

    def fitness(self, outcomes: Outcomes) -> Floats:
        """Return the mean over steps and trials."""
        earned = outcomes["progress"] - CONTACT_COST * outcomes["contacts"]
        mean: Floats = earned.mean(axis=1) / outcomes.trials.steps
        return mean

    def figures(self, outcomes: Outcomes) -> dict[str, Floats]:
        """Add the mean number of steps in contact."""
        return {**super().figures(outcomes), "contacts": outcomes["contacts"].mean(axis=1)}
