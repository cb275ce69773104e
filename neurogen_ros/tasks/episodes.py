"""The one loop that runs episodes, for every task and every route."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.cache import inlined, template
from neurogen_ros.compiled.lanes import WIDTH, Lanes, Rows, lane_bits, rows, splat, where
from neurogen_ros.network.batch import Links
from neurogen_ros.network.step import NetworkBlock, load, think
from neurogen_ros.plants.base import RUNNING, STEPS, Block, Start, Starts
from neurogen_ros.tasks.base import Tally

NETWORK, TRIAL = range(2)
NO_TRACE = np.empty((0, 0, 0), np.float32)


class Job(NamedTuple):
    """Episodes to run. Episode ``e`` is network ``e // trials`` on trial ``e % trials``.

    A live plant is a job of one episode, run a step at a time, whose commands come from outside.
    """

    links: Links
    bounds: NDArray[np.int64]
    starts: Starts
    outcomes: NDArray[np.float32]  # [episode, measure]
    trace: NDArray[np.float32]  # [episode, step, state + observation + command], or NO_TRACE
    chosen: NDArray[np.int64]  # [NETWORK or TRIAL, lane]: scratch
    blocks: tuple[int, int, int]  # the range of blocks to run
    steps: tuple[int, int]  # continue after the first; begin afresh if it is -1
    thinking: bool  # if not, the caller has written the command
    simulated: bool  # if not, the caller has written the state and the observation


@template
def run_episodes[BlockT: Block, TallyT: Tally](
    place: Callable[[BlockT, int, Start], None],
    sense: Callable[[BlockT, int], None],
    move: Callable[[BlockT, int], None],
    begin: Callable[[BlockT, TallyT], None],
    count: Callable[[BlockT, TallyT, int, Lanes], Lanes],
    plant: BlockT,
    tally: TallyT,
    networks: NetworkBlock,
    job: Job,
) -> None:
    """Run a job with a plant's three kernels and a task's two.

    ``begin(plant, tally)`` sets up the measures, which start at zero. ``count(plant, tally, step,
    running)`` adds one step to them in the running lanes, once the plant has moved and sensed,
    and returns the lanes that may go on.
    """
    measures = rows(tally.measures)
    for block in range(job.blocks[0], job.blocks[1], job.blocks[2]):
        step, last = job.steps
        if step < 0:
            for measure in range(len(measures)):
                measures[measure] = splat(0.0)
            for lane in range(WIDTH):
                episode = min(block * WIDTH + lane, len(job.outcomes) - 1)  # spare lanes repeat
                network, trial = divmod(episode, len(job.starts))
                job.chosen[NETWORK, lane], job.chosen[TRIAL, lane] = network, trial
                place(plant, lane, job.starts[trial])
                tally.measures[RUNNING, lane] = episode == block * WIDTH + lane
            load(networks, job.links, job.bounds, job.chosen[NETWORK])
            begin(plant, tally)
        running = measures[RUNNING] > 0.0
        while step < last and lane_bits(running):
            if step >= 0:
                if job.thinking:
                    think(networks, plant.observation, plant.scales, step, plant.command)
                if job.simulated:
                    move(plant, step)
            step += 1
            if job.simulated:
                sense(plant, step)
            if step > 0:
                measures[STEPS] = where(running, step, measures[STEPS])
                running &= count(plant, tally, step - 1, running)
            if len(job.trace):
                _trace(plant, job.trace[block * WIDTH : (block + 1) * WIDTH, step])
        measures[RUNNING] = where(running, 1.0, 0.0)
        _copy_lanes(tally.measures, job.outcomes[block * WIDTH : (block + 1) * WIDTH], 0)


@inlined
def _trace(plant: Block, out: NDArray[np.float32]) -> None:
    first = 0
    for values in (plant.state, plant.observation, plant.command):
        _copy_lanes(values, out, first)
        first += len(values)


@inlined
def _copy_lanes(values: Rows, out: NDArray[np.float32], first: int) -> None:
    for lane in range(len(out)):
        for field in range(len(values)):
            out[lane, first + field] = values[field, lane]
