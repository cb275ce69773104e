"""One episode, a step at a time: what plant nodes drive."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from neurogen_ros.compiled.lanes import WIDTH
from neurogen_ros.compiled.workers import Workers
from neurogen_ros.network.batch import Batch
from neurogen_ros.network.step import make_network_block
from neurogen_ros.plants.base import RUNNING, Starts
from neurogen_ros.tasks.base import Task
from neurogen_ros.tasks.episodes import NO_TRACE, Job


class LiveEpisode:
    """The task's own kernel, with one lane in use and commands from outside.

    Attributes:
        start: Where the episode began, as an array of one.
        steps: How many steps it has made.
    """

    def __init__(self, task: Task[Any]) -> None:
        self.task, self._workers = task, Workers(1)
        self._plant, self._tally = task.block()
        idle = Batch.idle(task.ports.signed)
        self._networks = make_network_block(idle.frame, task.ports, 0)
        self._no_network = idle.links, idle.bounds
        self._outcomes = np.zeros((1, len(task.MEASURES)), np.float32)
        self._chosen = np.zeros((2, WIDTH), np.int64)
        self.reset(task.starts(task.trials("held_out"))[:1])

    def reset(self, start: Starts) -> None:
        """Begin again, from a start given as an array of one."""
        self.start, self.steps = self.task.prepared(start.copy()), 0
        self._run(-1, simulated=True)

    def step(self, command: Sequence[float]) -> None:
        """Simulate one step."""
        self._plant.command.T[:] = command
        self._advance(simulated=True)

    def sense(self, readings: Sequence[float]) -> None:
        """Take what a real plant senses in place of what was simulated."""
        self._plant.observation[: len(readings)].T[:] = readings

    def follow(self, command: Sequence[float], state: Sequence[float]) -> None:
        """Count one step that a real plant made and then sensed, which left it in ``state``."""
        self._plant.command.T[:] = command
        self._plant.state[: len(state)].T[:] = state
        self._advance(simulated=False)

    @property
    def state(self) -> list[float]:
        """The plant's state."""
        return self._plant.state[:, 0].tolist()

    @property
    def observation(self) -> list[float]:
        """What the plant senses now."""
        return self._plant.observation[:, 0].tolist()

    @property
    def measures(self) -> list[float]:
        """The task's measures so far."""
        return self._outcomes[0].tolist()

    @property
    def running(self) -> bool:
        """Whether the task has not yet ended the episode."""
        return bool(self._outcomes[0, RUNNING])

    def _advance(self, *, simulated: bool) -> None:
        self.steps += 1
        self._run(self.steps - 1, simulated=simulated)

    def _run(self, after: int, *, simulated: bool) -> None:
        arrays = (*self._no_network, self.start, self._outcomes, NO_TRACE, self._chosen)
        job = Job(*arrays, (0, 1, 1), (after, self.steps), False, simulated)
        run = functools.partial(self.task.run, self._plant, self._tally, self._networks, job)
        self._workers.run([run], interruptible=self.task.may_hang)
