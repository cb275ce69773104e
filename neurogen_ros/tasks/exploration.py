"""Explore: put the robot's centre in every reachable cell of a grid."""

from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.arithmetic import next_lane
from neurogen_ros.compiled.cache import inlined, kernel
from neurogen_ros.compiled.lanes import (
    WIDTH,
    Lanes,
    Rows,
    allocate,
    lane_bits,
    rows,
    splat,
    where,
)
from neurogen_ros.errors import NeurogenError
from neurogen_ros.network.step import NetworkBlock
from neurogen_ros.options import SCORING, TASK_FITNESS, Options, option
from neurogen_ros.plants.arena import MAX_CELLS, Arena
from neurogen_ros.plants.base import Floats, Start
from neurogen_ros.plants.khepera.body import Robots, X, Y, count, move, place, sense
from neurogen_ros.plants.khepera.plant import Khepera
from neurogen_ros.plants.khepera.walls import (
    FIRST_SQUARE,
    GRID_FIELDS,
    enter_grid,
    grid_row,
    square_at,
)
from neurogen_ros.tasks.base import Cells, Unit, mean_over, sum_over
from neurogen_ros.tasks.driving import DRIVING_MEASURES, DrivingTask
from neurogen_ros.tasks.episodes import Job, run_episodes
from neurogen_ros.tasks.trials import Outcomes, Schedule, Trials

# The last is how many steps began with a cell still unvisited.
_MEASURES = (*DRIVING_MEASURES, "cells", "reachable", "unfinished")
CELLS, REACHABLE, UNFINISHED = range(len(DRIVING_MEASURES), len(_MEASURES))


class ExplorationOptions(Options):
    """The exploration task's cells and fitness."""

    SECTION = "exploration"

    cell: float = option(0.1, "Side of a cell, in metres.", ge=0.02, le=10)
    fitness: Literal["coverage", "walker"] = option(
        "coverage",
        "Mean share of cells, or Walker's sum of cells and spare steps.",
        SCORING,
        TASK_FITNESS,
    )


class Coverage(NamedTuple):
    """The tally of a block of explorers."""

    measures: Rows
    grids: NDArray[np.float32]  # [arena, GRID_FIELDS]
    reachable: NDArray[np.uint8]  # [arena, cell]
    grid: Rows  # [GRID_FIELDS]
    unvisited: NDArray[np.uint8]  # [lane x cell]
    cell: Rows  # [1], words: each lane's place in ``unvisited``


@inlined
def begin_coverage(robots: Robots, tally: Coverage) -> None:
    """Mark every reachable cell as unvisited, but the first."""
    for lane in range(WIDTH):
        arena = robots.nearby.arenas[lane]
        enter_grid(tally.grids[arena], tally.grid, lane)
        reachable, total = tally.reachable[arena], 0
        tally.grid[FIRST_SQUARE, lane] = lane * len(reachable)
        unvisited = tally.unvisited[lane * len(reachable) :]
        for cell in range(len(reachable)):
            unvisited[cell] = reachable[cell]
            total += reachable[cell]
        tally.measures[REACHABLE, lane], tally.cell[0, lane] = total, len(tally.unvisited)
    _visit(robots, tally, splat(0.0) == 0.0)


@inlined
def _visit(robots: Robots, tally: Coverage, running: Lanes) -> None:
    state = rows(robots.state)
    cells = square_at(tally.grid, state[X], state[Y])
    lanes = lane_bits(running & ~(cells == rows(tally.cell)[0]))  # few enter another cell
    rows(tally.cell)[0] = cells
    while lanes:
        lane, lanes = next_lane(lanes)
        tally.measures[CELLS, lane] += tally.unvisited[tally.cell[0, lane]]
        tally.unvisited[tally.cell[0, lane]] = 0


@inlined
def count_coverage(robots: Robots, tally: Coverage, step: int, running: Lanes) -> Lanes:
    """Add a step to the measures, and return the lanes that may go on."""
    measures = rows(tally.measures)
    measures[UNFINISHED] += where(running & (measures[CELLS] < measures[REACHABLE]), 1.0, 0.0)
    _visit(robots, tally, running)
    return count(robots, tally.measures, running)


@kernel
def _run(robots: Robots, tally: Coverage, networks: NetworkBlock, job: Job) -> None:
    run_episodes(place, sense, move, begin_coverage, count_coverage, robots, tally, networks, job)


class Exploration(DrivingTask):
    """Fitness is the mean coverage, or Walker's sum of cells and of steps left over."""

    OPTIONS: ClassVar[tuple[type[Options], ...]] = (ExplorationOptions,)
    MEASURES: tuple[str, ...] = _MEASURES
    run = staticmethod(_run)

    def __init__(self, plant: Khepera, schedule: Schedule, options: ExplorationOptions) -> None:
        super().__init__(plant, schedule)
        self._options = options

    def block(self) -> tuple[Robots, Coverage]:
        """Allocate robots and the cells that each has yet to visit."""
        cells, side = self._reachable, self._options.cell
        grids = [grid_row(arena, side, own.shape) for arena, own in cells.items()]
        reachable = np.zeros((len(cells), max(own.size for own in cells.values())), np.uint8)
        for row, own in zip(reachable, cells.values(), strict=True):
            row[: own.size] = own.ravel()
        return self.plant.block(), Coverage(
            measures=allocate(len(self.MEASURES)),
            grids=np.array(grids, np.float32),
            reachable=reachable,
            grid=allocate(GRID_FIELDS),
            unvisited=np.zeros(WIDTH * reachable.shape[1], np.uint8),
            cell=allocate(1, dtype=np.uint32),
        )

    def unit(self, trials: Trials) -> Unit:
        """Return a share of the cells, or Walker's sum."""
        cells = f"cells of {self._options.cell:g} m"
        if self._options.fitness == "coverage":
            return Unit(f"share of {cells}", mean_over(trials))
        return Unit(f"{cells} and spare steps", sum_over(trials))

    def fitness(self, outcomes: Outcomes) -> Floats:
        """Return the mean coverage, or ``cells + (steps - steps to completion)`` summed."""
        if self._options.fitness == "coverage":
            return _coverage(outcomes)
        complete = outcomes["cells"] == outcomes["reachable"]
        spare = complete * (outcomes.trials.steps - outcomes["unfinished"])
        total: Floats = (outcomes["cells"] + spare).sum(axis=1)
        return total

    def figures(self, outcomes: Outcomes) -> dict[str, Floats]:
        """Add the coverage."""
        return {**super().figures(outcomes), "coverage": _coverage(outcomes)}

    def cells(self, start: Start, tally: Coverage) -> Cells:
        """Read them from the tally."""
        arena = self.plant.arena(start)
        reachable, (west, south, _, _) = self._reachable[arena], arena.bounds.tolist()
        unvisited = tally.unvisited[: reachable.size].reshape(reachable.shape)
        return Cells((west, south), self._options.cell, reachable, reachable & (unvisited == 0))

    @cached_property
    def _reachable(self) -> dict[Arena, NDArray[np.bool_]]:
        cells = {arena: arena.reachable_cells(self._options.cell) for arena in self.plant.arenas}
        if sum(own.size for own in cells.values()) > MAX_CELLS:
            raise NeurogenError(f"the worlds have more than the limit of {MAX_CELLS:,} cells")
        return cells


def _coverage(outcomes: Outcomes) -> Floats:
    share: Floats = (outcomes["cells"] / outcomes["reachable"]).mean(axis=1)
    return share
