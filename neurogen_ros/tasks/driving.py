"""What the Khepera's tasks share: arenas for each purpose, and the count of contacts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.cache import inlined
from neurogen_ros.compiled.lanes import Lanes, Rows, rows, where
from neurogen_ros.errors import Remark
from neurogen_ros.formats.profile import INFRARED, PERIOD
from neurogen_ros.formats.world import World
from neurogen_ros.plants.khepera import body
from neurogen_ros.settings.schema import Experiment
from neurogen_ros.tasks.base import Floats, Outcomes, Purpose, Task, Trajectory, Trials
from neurogen_ros.tasks.episodes import COMMON_MEASURES

DRIVING_MEASURES = (*COMMON_MEASURES, "contacts")
CONTACTS = len(COMMON_MEASURES)


class DrivingTask(Task):
    """A task for the Khepera."""

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        assert experiment.robot
        self._worlds: list[World] = []
        for world in (*experiment.world, *experiment.validation.world, *experiment.held_out.world):
            if world not in self._worlds:
                self._worlds.append(world)
        self.khepera = body.Khepera(experiment.robot, experiment.khepera, self._worlds)
        self.sensed = INFRARED + (body.BUMPERS if experiment.khepera.bumpers else ())
        self.period = PERIOD

    def arenas(self, purpose: Purpose) -> list[int]:
        """Return the numbers of the arenas that a purpose's trials take in turn."""
        worlds = self.plan(purpose).world or self.experiment.world
        return [self._worlds.index(world) for world in worlds]

    def world_names(self, trials: Trials) -> dict[str, list[str]]:
        """Leave out those that too few trials never come to."""
        used = dict.fromkeys(self.arenas(trials.purpose)[: trials.count])
        return {"worlds": [self._worlds[number].name for number in used]}

    def remarks(self) -> list[Remark]:
        """Describe each arena."""
        return [remark for arena in self.khepera.arenas for remark in arena.remarks()]

    def draw_starts(self, trials: Trials, seed: tuple[int, ...], *, fixed: bool) -> NDArray[Any]:
        """Draw from free space, or take each world's own start."""
        return self.khepera.starts(trials.count, self.arenas(trials.purpose), seed, fixed=fixed)

    def figures(self, outcomes: Outcomes) -> dict[str, Floats]:
        """Report the share of trials with no contact."""
        return {"contact_free": (outcomes["contacts"] == 0).mean(axis=1)}

    def trajectory(self, trace: NDArray[np.float32], start: Any) -> Trajectory:
        """Give the pose in the world's frame, contact, the observations and the wheel speeds."""
        states, rest = np.hsplit(trace.astype(np.float64), [len(body.STATE)])
        pose = self.khepera.pose(states, start["arena"])
        names = ("x", "y", "heading", "contact", *self.ports.observations, *self.ports.signed)
        return dict(zip(names, (*pose.T, states[:, body.CONTACT], *rest.T), strict=True))


@inlined
def count_contact(robots: body.Robots, measures: Rows, stop: bool, running: Lanes) -> Lanes:
    """Count this step's contacts, and return the lanes that may go on."""
    contact = rows(robots.state)[body.CONTACT]
    rows(measures)[CONTACTS] += where(running, contact, 0.0)
    return contact < (1.0 if stop else 2.0)
