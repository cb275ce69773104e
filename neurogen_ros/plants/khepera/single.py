"""One robot with no task, on a clock of any period: the body behind the emulator."""

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.cache import kernel
from neurogen_ros.compiled.lanes import WIDTH
from neurogen_ros.plants.base import Starts
from neurogen_ros.plants.khepera import body
from neurogen_ros.plants.khepera.plant import Khepera


class SingleRobot:
    """Starts at its world's ``start``, or anywhere free if there is none.

    Attributes:
        travel: Metres that each wheel has rolled.
        contacts: Steps in which it was blocked.
    """

    def __init__(self, khepera: Khepera, seed: int) -> None:
        self._khepera, self._robots, self._steps = khepera, khepera.block(), 0
        self.travel, self.contacts = np.zeros(2), 0
        fixed = khepera.arenas[0].world.start is not None
        self._starts = khepera.starts(1, [0], (seed,), fixed=fixed)
        _begin(self._robots, self._starts)
        self.step(np.zeros(2))

    def step(self, speeds: NDArray[np.float64]) -> NDArray[np.float64]:
        """Drive for one period at these wheel speeds, and return the metres that each rolled."""
        self._robots.command[:] = speeds[:, None]
        _advance(self._robots, self._steps)
        self._steps += 1
        state = self._robots.state[:, 0].astype(np.float64)
        travel = state[body.LEFT_TRAVEL : body.RIGHT_TRAVEL + 1]
        self.travel += travel
        self.contacts += int(state[body.CONTACT])
        return travel

    @property
    def proximity(self) -> list[int]:
        """The infrared readings."""
        sensors = len(self._khepera.profile.sensors)
        return [int(reading) for reading in self._robots.observation[:sensors, 0]]

    @property
    def pose(self) -> list[float]:
        """(x, y, heading) in the world's frame."""
        return list(self._khepera.pose(self._robots.state[:, 0].tolist(), self._starts[0]))


@kernel
def _begin(robots: body.Robots, starts: Starts) -> None:
    for lane in range(WIDTH):
        body.place(robots, lane, starts[0])
    body.sense(robots, 0)


@kernel
def _advance(robots: body.Robots, step: int) -> None:
    body.move(robots, step)
    body.sense(robots, step + 1)
