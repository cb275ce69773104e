"""Explore: put the robot's centre in every reachable cell of a grid."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.arithmetic import next_lane
from neurogen_ros.compiled.cache import inlined, kernel
from neurogen_ros.compiled.lanes import (
    WIDTH,
    Lanes,
    Rows,
    allocate,
    gather,
    lane_bits,
    rows,
    splat,
    where,
)
from neurogen_ros.errors import NeurogenError
from neurogen_ros.network.step import NetworkBlock
from neurogen_ros.plants.khepera.arena import MAX_CELLS
from neurogen_ros.plants.khepera.body import Robots, X, Y, move, place, sense
from neurogen_ros.plants.khepera.walls import FIRST_SQUARE, GRID_FIELDS, grid_row, square_at
from neurogen_ros.settings.schema import Experiment
from neurogen_ros.tasks.base import Floats, Outcomes
from neurogen_ros.tasks.driving import DRIVING_MEASURES, DrivingTask, count_contact
from neurogen_ros.tasks.episodes import Job, run_episodes

# The last is how many steps began with a cell still unvisited.
_MEASURES = (*DRIVING_MEASURES, "cells", "reachable", "unfinished")
CELLS, REACHABLE, UNFINISHED = range(len(DRIVING_MEASURES), len(_MEASURES))


class Coverage(NamedTuple):
    """The tally of a block of explorers."""

    measures: Rows
    stop_on_contact: bool
    grids: NDArray[np.float32]  # [arena, GRID_FIELDS]
    reachable: NDArray[np.uint8]  # [arena, cell]
    grid: Rows  # [GRID_FIELDS]
    unvisited: NDArray[np.uint8]  # [lane x cell]
    cell: Rows  # [1], words: each lane's place in ``unvisited``


@inlined
def _begin(robots: Robots, tally: Coverage) -> None:
    for lane in range(WIDTH):
        arena = robots.nearby.arenas[lane]
        for field in range(GRID_FIELDS):
            tally.grid[field, lane] = tally.grids[arena, field]
        reachable, total = tally.reachable[arena], 0
        tally.grid[FIRST_SQUARE, lane] = lane * len(reachable)
        unvisited = tally.unvisited[lane * len(reachable) :]
        for cell in range(len(reachable)):
            unvisited[cell] = reachable[cell]
            total += reachable[cell]
        tally.measures[REACHABLE, lane] = total
    _visit(robots, tally, splat(0.0) == 0.0)


@inlined
def _visit(robots: Robots, tally: Coverage, running: Lanes) -> None:
    state = rows(robots.state)
    cells = rows(tally.cell)[0] = square_at(tally.grid, state[X], state[Y])
    new = gather(tally.unvisited, cells) == 1
    rows(tally.measures)[CELLS] += where(running & new, 1.0, 0.0)
    lanes = lane_bits(new)
    while lanes:
        lane, lanes = next_lane(lanes)
        tally.unvisited[tally.cell[0, lane]] = 0


@inlined
def _count(robots: Robots, tally: Coverage, step: int, running: Lanes) -> Lanes:
    measures = rows(tally.measures)
    measures[UNFINISHED] += where(running & (measures[CELLS] < measures[REACHABLE]), 1.0, 0.0)
    _visit(robots, tally, running)
    return count_contact(robots, tally.measures, tally.stop_on_contact, running)


@kernel
def _run(robots: Robots, tally: Coverage, networks: NetworkBlock, job: Job) -> None:
    run_episodes(place, sense, move, _begin, _count, robots, tally, networks, job)


class Exploration(DrivingTask):
    """Fitness is the mean coverage, or Walker's sum of cells and of steps left over."""

    MEASURES = _MEASURES
    run = staticmethod(_run)

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        side, arenas = experiment.exploration.cell, self.khepera.arenas
        cells = [arena.reachable_cells(side) for arena in arenas]
        if sum(own.size for own in cells) > MAX_CELLS:
            raise NeurogenError(f"the worlds have more than the limit of {MAX_CELLS:,} cells")
        self._grids = np.array(
            [grid_row(arena, side, own.shape) for arena, own in zip(arenas, cells, strict=True)],
            np.float32,
        )
        self._reachable = np.zeros((len(cells), max(own.size for own in cells)), np.uint8)
        for row, own in zip(self._reachable, cells, strict=True):
            row[: own.size] = own.ravel()

    def block(self) -> tuple[Robots, Coverage]:
        """Allocate robots and the cells that each has yet to visit."""
        return self.khepera.block(), Coverage(
            measures=allocate(len(_MEASURES)),
            stop_on_contact=self.experiment.khepera.stop_on_contact,
            grids=self._grids,
            reachable=self._reachable,
            grid=allocate(GRID_FIELDS),
            unvisited=np.zeros(WIDTH * self._reachable.shape[1], np.uint8),
            cell=allocate(1, dtype=np.uint32),
        )

    def fitness(self, outcomes: Outcomes) -> Floats:
        """Return the mean coverage, or ``cells + (steps - steps to completion)`` summed."""
        if self.experiment.exploration.fitness == "coverage":
            return _coverage(outcomes)
        complete = outcomes["cells"] == outcomes["reachable"]
        spare = complete * (outcomes.trials.steps - outcomes["unfinished"])
        total: Floats = (outcomes["cells"] + spare).sum(axis=1)
        return total

    def figures(self, outcomes: Outcomes) -> dict[str, Floats]:
        """Add the coverage."""
        return {**super().figures(outcomes), "coverage": _coverage(outcomes)}


def _coverage(outcomes: Outcomes) -> Floats:
    share: Floats = (outcomes["cells"] / outcomes["reachable"]).mean(axis=1)
    return share
