"""Run whole batches of episodes in compiled code, on several cores."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.lanes import WIDTH
from neurogen_ros.compiled.workers import Workers
from neurogen_ros.network.batch import Batch
from neurogen_ros.network.step import NetworkBlock, make_network_block
from neurogen_ros.tasks.base import Outcomes, Task, Trajectory, Trials
from neurogen_ros.tasks.episodes import NO_TRACE, Job

# In steps of a block: what is worth waking a thread for, and what takes about 0.1 s.
_LEAST_WORK = 2000
_MOST_WORK = 400_000


class Simulator:
    """A task's plant, for any number of networks at once. The networks must be pruned."""

    def __init__(self, task: Task, workers: Workers) -> None:
        self.task, self._workers = task, workers
        self._starts = functools.lru_cache(maxsize=8)(task.starts)
        self._block = functools.cache(lambda worker: (*task.block(), np.zeros(WIDTH, np.int64)))
        self._networks: dict[int, tuple[Any, NetworkBlock]] = {}
        # Compile or load the kernels now, so that no timed or awaited call has to.
        self(Batch.idle(task.ports.signed).pruned()[0], Trials("held_out", 0, 1, 1))

    def __call__(self, batch: Batch, trials: Trials) -> Outcomes:
        """Run every network on every trial."""
        return self._run(batch, trials, NO_TRACE)

    def record(self, batch: Batch, trials: Trials) -> list[list[Trajectory]]:
        """Return [network][trial] trajectories. Each starts with a command of zero."""
        plant, _, _ = self._block(0)
        fields = len(plant.state) + len(plant.observation) + len(plant.command)
        trace = np.zeros((len(batch), trials.count, trials.steps + 1, fields), np.float32)
        steps = self._run(batch, trials, trace.reshape(-1, *trace.shape[2:]))["steps"].astype(int)
        trace[:, :, 0, -len(plant.command) :] = 0
        return [
            [
                self.task.trajectory(trace[network, trial, : steps[network, trial] + 1], start)
                for trial, start in enumerate(self._starts(trials))
            ]
            for network in range(len(batch))
        ]

    def _run(self, batch: Batch, trials: Trials, trace: NDArray[np.float32]) -> Outcomes:
        names, starts = self.task.MEASURES, self._starts(trials)
        values = np.empty((len(batch) * trials.count, len(names)), np.float32)
        largest = int(np.diff(batch.bounds).max(initial=0))
        links_in_a_block = largest * min(WIDTH, WIDTH // trials.count + 2)

        def run_blocks(worker: int, blocks: range) -> None:
            plant, tally, chosen = self._block(worker)
            span, steps = (blocks.start, blocks.stop, blocks.step), (-1, trials.steps)
            job = Job(
                batch.links, batch.bounds, starts, values, trace, chosen, span, steps, True, True
            )
            self.task.run(plant, tally, self._networks_for(worker, batch, links_in_a_block), job)

        work = trials.steps * (1 + links_in_a_block * batch.frame.sweeps // 200)
        self._workers.share(
            run_blocks,
            -(-len(values) // WIDTH),
            least=-(-_LEAST_WORK // work),
            most=-(-_MOST_WORK // work),
        )
        return Outcomes(trials, names, values.reshape(len(batch), trials.count, len(names)))

    def _networks_for(self, worker: int, batch: Batch, links: int) -> NetworkBlock:
        frame, block = self._networks.get(worker, (None, None))
        if block is None or frame != batch.frame or len(block.weights) < links:
            block = make_network_block(batch.frame, self.task.ports, 2 * links)
            self._networks[worker] = batch.frame, block
        return block
