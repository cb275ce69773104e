"""The episode loop around a task file's compiled step, for any plant."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.cache import inlined, kernel
from neurogen_ros.compiled.lanes import (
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
from neurogen_ros.network.step import NetworkBlock
from neurogen_ros.plants.base import Plant, Start
from neurogen_ros.tasks.episodes import Job, run_episodes
from neurogen_ros.tasks.files.table import FIRST_MEMORY, GOING, REWARD
from neurogen_ros.user_code import LARGEST_NUMBER


class StepError(Exception):
    """The user's code raised an exception, or left a number that is not finite."""


class Extended(NamedTuple):
    """A plant's block, with a memory. Its observation ends with what the network gets of that."""

    state: Rows
    observation: Rows
    command: Rows
    plant: Any
    table: Rows
    memory: int  # how many numbers it has


class Earnings(NamedTuple):
    """The tally. Its measures end with the reward and the memory, as the table's rows go."""

    measures: Rows
    before: Rows  # the table down to the end of the memory, as the latest step found it
    inputs: NDArray[np.int64]  # the measures that the network gets
    address: int  # of the user's step


@functools.cache
def kernel_for(plant: type[Plant]) -> Callable[..., None]:
    """Return what a task file's ``run`` calls."""
    own_place, own_sense, own_move, own_count, own_show = plant.KERNELS

    def place(block: Extended, lane: int, start: Start) -> None:
        own_place(block.plant, lane, start)
        block.table[REWARD, lane] = 0.0
        for index in range(block.memory):
            block.table[FIRST_MEMORY + index, lane] = start.memory[index]

    def sense(block: Extended, step: int) -> None:
        own_sense(block.plant, step)

    def move(block: Extended, step: int) -> None:
        own_move(block.plant, step)

    def count(block: Extended, tally: Earnings, step: int, running: Lanes) -> Lanes:
        going = own_count(block.plant, tally.measures, running)
        own_show(block.plant, block.table[len(tally.before) + 1 :])
        return going & _call_user(block, tally, step, running)

    def run(block: Extended, tally: Earnings, networks: NetworkBlock, job: Job) -> None:
        run_episodes(placing, sensing, moving, _publish, counting, block, tally, networks, job)

    for function in place, sense, move, count, run:
        function.__qualname__ = f"{function.__name__}_{plant.__name__}"
    placing, sensing, moving, counting = (
        inlined(place),
        inlined(sense),
        inlined(move),
        inlined(count),
    )
    return kernel(run)


@inlined
def _call_user(block: Extended, tally: Earnings, step: int, running: Lanes) -> Lanes:
    table, before = block.table, tally.before
    store_doubles(table[GOING], where(running, 1.0, 0.0))
    store_doubles(table[len(before)], splat(step + 1))
    for row in range(len(before)):
        copy_doubles(before[row], table[row])
    if fails_at(tally.address, table):
        raise StepError
    _publish(block, tally)
    return load_doubles(table[GOING]) > 0.0


@inlined
def _publish(block: Extended, tally: Earnings) -> None:
    """Copy the reward and the memory to the measures, and to the observation."""
    measures, observation = rows(tally.measures), rows(block.observation)
    first = len(measures) - 1 - block.memory
    for index in range(1 + block.memory):
        value = measures[first + index] = load_doubles(block.table[REWARD + index])
        if lane_bits(~(absolute(value) < LARGEST_NUMBER)):
            raise StepError
    for index, measure in enumerate(tally.inputs):
        observation[len(block.plant.observation) + index] = measures[measure]
