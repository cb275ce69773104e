"""Run whole batches of episodes in compiled code, on several cores."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.lanes import WIDTH
from neurogen_ros.compiled.workers import Workers
from neurogen_ros.network.batch import Batch, Frame
from neurogen_ros.network.step import NetworkBlock, make_network_block
from neurogen_ros.plants.base import Starts
from neurogen_ros.tasks.base import Cells, Task
from neurogen_ros.tasks.episodes import NO_TRACE, Job
from neurogen_ros.tasks.trials import Outcomes, Trajectory, Trials

RECORDED_STEPS = 500_000  # at once: about 150 MB

# In steps of a block: what is worth waking a thread for, and what takes about 0.1 s.
_LEAST_WORK = 2000
_MOST_WORK = 400_000


class Simulator:
    """A task's plant, for any number of networks at once. The networks must be pruned."""

    def __init__(
        self, task: Task[Any], workers: Workers, starts: Callable[[Trials], Starts] | None = None
    ) -> None:
        self.task, self._workers = task, workers
        self.starts = starts or functools.lru_cache(maxsize=8)(task.starts)
        self._block = functools.cache(
            lambda worker: (*task.block(), np.zeros((2, WIDTH), np.int64))
        )
        self._networks: dict[int, tuple[Frame, NetworkBlock]] = {}
        # Compile or load the kernels now, so that no timed or awaited call has to.
        self(Batch.idle(task.ports.signed), Trials("held_out", 0, 1, 0))

    def __call__(self, batch: Batch, trials: Trials) -> Outcomes:
        """Run every network on every trial."""
        return self._run(batch, trials, self.starts(trials), NO_TRACE)

    def record(
        self, batch: Batch, trials: Trials, some: slice = slice(None)
    ) -> tuple[Outcomes, list[list[Trajectory]]]:
        """Also return [network][trial] trajectories. Each starts with a command of zero."""
        (plant, _, _), starts = self._block(0), self.starts(trials)[some]
        fields = len(plant.state) + len(plant.observation) + len(plant.command)
        trace = np.zeros((len(batch), len(starts), trials.steps + 1, fields), np.float32)
        outcomes = self._run(batch, trials, starts, trace.reshape(-1, *trace.shape[2:]))
        trace[:, :, 0, -len(plant.command) :] = 0
        return outcomes, [
            [
                self.task.trajectory(episode[: int(steps) + 1], start)
                for episode, steps, start in zip(episodes, own_steps, starts, strict=True)
            ]
            for episodes, own_steps in zip(trace, outcomes["steps"], strict=True)
        ]

    def watch(self, network: Batch, trials: Trials, trial: int) -> tuple[Trajectory, Cells | None]:
        """Return one episode, and the task's cells as it left them."""
        _, [[trajectory]] = self.record(network, trials, slice(trial, trial + 1))
        return trajectory, self.task.cells(self.starts(trials)[trial], self._block(0)[1])

    def _run(
        self, batch: Batch, trials: Trials, starts: Starts, trace: NDArray[np.float32]
    ) -> Outcomes:
        names = self.task.MEASURES
        values = np.empty((len(batch) * len(starts), len(names)), np.float32)
        largest = int(np.diff(batch.bounds).max(initial=0))
        links_in_a_block = largest * min(WIDTH, WIDTH // len(starts) + 2)

        def run_blocks(worker: int, blocks: range) -> None:
            plant, tally, chosen = self._block(worker)
            span, steps = (blocks.start, blocks.stop, blocks.step), (-1, trials.steps)
            job = Job(
                batch.links, batch.bounds, starts, values, trace, chosen, span, steps, True, True
            )
            self.task.run(plant, tally, self._networks_for(worker, batch, links_in_a_block), job)

        work = max(trials.steps, 1) * (1 + links_in_a_block * batch.frame.sweeps // 200)
        self._workers.share(
            run_blocks,
            -(-len(values) // WIDTH),
            least=-(-_LEAST_WORK // work),
            most=-(-_MOST_WORK // work),
            interruptible=self.task.may_hang,
        )
        return Outcomes(trials, names, values.reshape(len(batch), len(starts), len(names)))

    def _networks_for(self, worker: int, batch: Batch, links: int) -> NetworkBlock:
        frame, block = self._networks.get(worker, (None, None))
        if block is None or frame != batch.frame or len(block.weights) < links:
            block = make_network_block(batch.frame, self.task.ports, 2 * links)
            self._networks[worker] = batch.frame, block
        return block


class LazyTrajectories(Sequence[Trajectory]):
    """One network's trajectories, if they are too long to hold: a few are simulated at a time."""

    def __init__(self, simulator: Simulator, network: Batch, trials: Trials) -> None:
        self._trials, size = range(trials.count), max(1, RECORDED_STEPS // trials.steps)
        self._size = size
        self._piece = functools.lru_cache(maxsize=1)(
            lambda piece: simulator.record(network, trials, slice(piece * size, (piece + 1) * size))
        )

    def __len__(self) -> int:
        return len(self._trials)

    @overload
    def __getitem__(self, index: int) -> Trajectory: ...
    @overload
    def __getitem__(self, index: slice) -> list[Trajectory]: ...
    def __getitem__(self, index: int | slice) -> Trajectory | list[Trajectory]:
        if isinstance(index, slice):
            return [self[trial] for trial in self._trials[index]]
        piece, place = divmod(self._trials[index], self._size)
        return self._piece(piece)[1][0][place]
