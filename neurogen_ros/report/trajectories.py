"""Pictures of episodes: paths through a world, and the traces of poles."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from numpy.typing import NDArray

from neurogen_ros.compiled.workers import Workers
from neurogen_ros.network.batch import Batch
from neurogen_ros.plants.khepera.arena import Arena
from neurogen_ros.report.charts import BLUE, ORANGE, panels, plain
from neurogen_ros.runs.champion import Champion
from neurogen_ros.tasks import make_task
from neurogen_ros.tasks.base import Purpose, Trajectory, Trials
from neurogen_ros.tasks.driving import DrivingTask
from neurogen_ros.tasks.simulator import Simulator

LONGEST = 5000  # steps drawn
_CELL_COLOURS = ListedColormap(["white", "#f6e3d8", "#d7ecd9"])  # out of reach, missed, visited


class Path(NamedTuple):
    """One episode of a robot, and what to draw under it."""

    title: str
    trajectory: Trajectory
    walls: Sequence[Any]  # lines of (x, y)
    arena: Arena | None = None
    cell: float | None = None  # m; with an arena, shades the cells that were covered


def champion_picture(
    champion: Champion, wanted: Sequence[tuple[Purpose, int]], name: str = ""
) -> Figure:
    """Simulate and draw the first few trials of some purposes."""
    task = make_task(champion.settings)
    simulator, (network, _) = Simulator(task, Workers(1)), Batch.of(champion.network).pruned()
    cell = champion.settings.exploration.cell if champion.settings.task == "exploration" else None
    paths = []
    for purpose, count in wanted:
        usual = task.trials(purpose)
        trials = Trials(purpose, 0, min(count, usual.count), min(usual.steps, LONGEST))
        for start, trajectory in zip(
            task.starts(trials), simulator.record(network, trials)[0], strict=True
        ):
            label = f"{name or purpose.replace('_', ' ')}, {len(trajectory['x']) - 1} steps"
            if isinstance(task, DrivingTask):
                arena = task.khepera.arenas[start["arena"]]
                paths.append(
                    Path(f"{arena.world.name}: {label}", trajectory, arena.outlines, arena, cell)
                )
            else:
                paths.append(Path(label, trajectory, ()))
    if isinstance(task, DrivingTask):
        return paths_picture(paths)
    return traces_picture([path.trajectory for path in paths], task.period)


def paths_picture(paths: Sequence[Path], columns: int = 3, height: float = 3.6) -> Figure:
    """Draw each path in a panel: a dot at the start, and a cross for each contact."""
    figure, axes = panels(len(paths), 2 if len(paths) in (1, 2, 4) else columns, height)
    for panel, (title, trajectory, walls, arena, cell) in zip(axes, paths, strict=True):
        x, y = trajectory["x"], trajectory["y"]
        if arena and cell:
            title += f", {_shade_cells(panel, arena, cell, x, y):.0%}"
        if arena:
            solids = [np.array(solid.exterior.coords) for solid in arena.solids]
            panel.add_collection(PolyCollection(solids, facecolor="#c5cad1"))
        panel.add_collection(LineCollection(walls, color="#1c2430", lw=1.4))
        panel.plot(x, y, color=BLUE, lw=0.6)
        panel.plot(x[0], y[0], "o", color=BLUE, ms=6)
        touched = trajectory.get("contact", np.zeros(len(x))) > 0
        panel.plot(x[touched], y[touched], "x", color=ORANGE, ms=4)
        panel.set_title("\n".join(plain(part) for part in title.split(": ", 1)), fontsize=9, pad=2)
        # With no walls round it, a straight path would flatten the panel to a line.
        panel.set_aspect("equal", "box" if len(walls) else "datalim")
        panel.set_xlabel("metres")
        panel.locator_params(nbins=4)
        panel.use_sticky_edges = False
        panel.margins(0.03)
    return figure


def traces_picture(trajectories: Sequence[Trajectory], period: float) -> Figure:
    """Draw the cart, the poles and the force against time, with a colour for each trial."""
    titles = {
        "x": "Cart, m",
        "theta": "Pole, degrees",
        "theta2": "Short pole, degrees",
        "force": "Force, N",
    }
    names = [name for name in titles if name in trajectories[0]]
    figure, axes = panels(len(names), 3 if len(names) == 3 else 2, 2.9)
    for panel, name in zip(axes, names, strict=True):
        for trajectory in trajectories:
            values = np.degrees(trajectory[name]) if "theta" in name else trajectory[name]
            panel.plot(np.arange(len(values)) * period, values, lw=0.8)
        panel.set(title=titles[name], xlabel="seconds")
    return figure


def _shade_cells(panel: Axes, arena: Arena, side: float, x: NDArray[Any], y: NDArray[Any]) -> float:
    """Colour the reachable cells, and return the share of them that the path entered."""
    cells = arena.reachable_cells(side).astype(int)
    (rows, columns), (west, south) = cells.shape, arena.bounds[:2]
    row = np.clip((y - south) // side, 0, rows - 1).astype(int)
    column = np.clip((x - west) // side, 0, columns - 1).astype(int)
    cells[row, column] = 2 * cells[row, column]
    extent = west, west + columns * side, south, south + rows * side
    panel.imshow(
        cells, _CELL_COLOURS, vmin=0, vmax=2, origin="lower", extent=extent, interpolation="nearest"
    )
    return float(np.mean(cells[cells > 0] == 2))
