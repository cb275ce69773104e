"""The episode loop around a task file's compiled step, for any plant."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.cache import inlined, kernel
from neurogen_ros.compiled.lanes import (
    WIDTH,
    Lanes,
    Rows,
    absolute,
    copy_doubles,
    fails_at,
    lane_bits,
    load_doubles,
    rows,
    splat,
    store_doubles,
    where,
)
from neurogen_ros.formats.episodes import LARGEST_MEASURE
from neurogen_ros.network.step import NetworkBlock
from neurogen_ros.plants.base import Block, Plant, Starts, Wanted
from neurogen_ros.tasks.episodes import TRIAL, Job, run_episodes
from neurogen_ros.tasks.files.table import FIRST_MEMORY, GOING, REWARD


class StepError(Exception):
    """The user's code raised an exception, or left a number that is not finite."""


class Earnings(NamedTuple):
    """The tally. Its measures end with the reward and the memory, as the table's rows go."""

    measures: Rows
    table: Rows
    before: Rows  # the table down to the end of the memory, as the latest step found it
    inputs: NDArray[np.int64]  # the measures with which the observation ends
    lamps: NDArray[np.int64]  # [lamp, (the measure that sets it, its row of the state)]
    address: int  # of the user's step
    wanted: Wanted


class _InJob(NamedTuple):
    measures: Rows
    own: Earnings
    starts: Starts
    trials: NDArray[np.int64]  # [lane]


@functools.cache
def kernel_for(plant: type[Plant]) -> Callable[..., None]:
    """Return what a task file's ``run`` calls."""
    place, sense, move, measure, show = plant.KERNELS

    def count(block: Block, tally: _InJob, step: int, running: Lanes) -> Lanes:
        own = tally.own
        going = measure(block, own.measures, running)
        show(block, own.table[len(own.before) + 1 :], own.wanted)
        _call_user(own, step, running)
        _publish(block, own)
        return going & (load_doubles(own.table[GOING]) > 0.0)

    def run(block: Block, own: Earnings, networks: NetworkBlock, job: Job) -> None:
        tally = _InJob(own.measures, own, job.starts, job.chosen[TRIAL])
        run_episodes(place, sense, move, _begin, counting, block, tally, networks, job)

    count.__qualname__, run.__qualname__ = f"count_{plant.__name__}", f"run_{plant.__name__}"
    counting = inlined(count)
    return kernel(run)


@inlined
def _begin(block: Block, tally: _InJob) -> None:
    table = tally.own.table
    for lane in range(WIDTH):
        table[REWARD, lane] = 0.0
        for row in range(FIRST_MEMORY, len(tally.own.before)):
            table[row, lane] = tally.starts[tally.trials[lane]].memory[row - FIRST_MEMORY]
    _publish(block, tally.own)


@inlined
def _call_user(own: Earnings, step: int, running: Lanes) -> None:
    table, before = own.table, own.before
    store_doubles(table[GOING], where(running, 1.0, 0.0))
    store_doubles(table[len(before)], splat(step + 1))
    for row in range(len(before)):
        copy_doubles(before[row], table[row])
    if fails_at(own.address, table):
        raise StepError


@inlined
def _publish(block: Block, own: Earnings) -> None:
    """Copy the reward and the memory to the measures, and the inputs and lamps to the plant."""
    measures, last_row = rows(own.measures), len(own.before)
    for row in range(REWARD, last_row):
        value = measures[len(measures) - last_row + row] = load_doubles(own.table[row])
        if lane_bits(~(absolute(value) < LARGEST_MEASURE)):
            raise StepError
    first = len(block.observation) - len(own.inputs)
    for index, measure in enumerate(own.inputs):
        rows(block.observation)[first + index] = measures[measure]
    for lamp in range(len(own.lamps)):
        rows(block.state)[own.lamps[lamp, 1]] = measures[own.lamps[lamp, 0]]
