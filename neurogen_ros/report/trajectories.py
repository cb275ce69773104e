"""Pictures of episodes: paths through a world, and the traces of poles."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from neurogen_ros.network.batch import Batch
from neurogen_ros.network.ports import ANGLE, Channel
from neurogen_ros.plants.arena import Arena
from neurogen_ros.plants.base import Floats
from neurogen_ros.report.charts import BLUE, ORANGE, panels, plain
from neurogen_ros.runs.champion import Champion
from neurogen_ros.runs.evaluator import Evaluator
from neurogen_ros.settings.parts import make_task
from neurogen_ros.tasks.base import Cells
from neurogen_ros.tasks.trials import Purpose, Trials

LONGEST = 5000  # steps drawn
_CELL_COLOURS = ListedColormap(["white", "#f6e3d8", "#d7ecd9"])  # out of reach, missed, visited


class Path(NamedTuple):
    """One episode of a robot, and what to draw under it."""

    title: str
    trajectory: Mapping[str, Floats]
    walls: Sequence[Any]  # lines of (x, y)
    arena: Arena | None = None
    cells: Cells | None = None


def champion_paths(
    champion: Champion, wanted: Mapping[Purpose, int], longest: int = LONGEST
) -> list[Path]:
    """Simulate the first few trials of some purposes."""
    simulator = Evaluator(champion.settings).simulator
    network, robot, paths = Batch.of(champion.network).pruned(), simulator.task.plant.robot, []
    for purpose, count in wanted.items():
        usual = simulator.task.trials(purpose)
        trials = Trials(purpose, 0, min(count, usual.count), min(usual.steps, longest))
        for trial in range(trials.count):
            trajectory, cells = simulator.watch(network, trials, trial)
            steps = len(next(iter(trajectory.values()))) - 1
            label = f"{trajectory.world}: {purpose.replace('_', ' ')}, {steps} steps"
            start = simulator.starts(trials)[trial]
            if robot and len(robot.profiles) > 1:
                label += f", {robot.profiles[robot.robot_of(start)].model}"
            arena = robot and robot.arena(start)
            paths.append(Path(label, trajectory, arena.outlines if arena else (), arena, cells))
    return paths


def champion_picture(champion: Champion, wanted: Mapping[Purpose, int]) -> tuple[Figure, str]:
    """Draw the first few trials of some purposes, and say what the picture shows."""
    plant, paths = make_task(champion.settings).plant, champion_paths(champion, wanted)
    if not plant.robot:
        channels = plant.ports.sensors + plant.ports.motors
        traces = traces_picture([path.trajectory for path in paths], plant.period, channels)
        return traces, "Simulated, from the first held-out starts."
    caption = "Simulated. A dot marks the start and a cross each contact."
    if paths[0].cells:
        caption += " Green cells were covered, and pink ones missed."
    if any(path.arena and (path.arena.world.lamps or path.arena.patches) for path in paths):
        caption += " A star is a lamp, and an outlined grey shape a patch on the floor."
    return paths_picture(paths), caption


def paths_picture(paths: Sequence[Path], columns: int = 3, height: float = 3.6) -> Figure:
    """Draw each path in a panel: a dot at the start, and a cross for each contact."""
    figure, axes = panels(len(paths), 2 if len(paths) in (1, 2, 4) else columns, height)
    for panel, path in zip(axes, paths, strict=True):
        draw_path(panel, path)
        title, cells = path.title, path.cells
        if path.arena and cells:
            title += f", {cells.visited.sum() / cells.reachable.sum():.0%}"
        panel.set_title("\n".join(plain(part) for part in title.split(": ", 1)), fontsize=9, pad=2)
        panel.set_xlabel("metres")
        panel.locator_params(nbins=4)
    return figure


def draw_path(panel: Axes, path: Path) -> None:
    """Draw one path in its world."""
    _, trajectory, walls, arena, cells = path
    x, y = trajectory["x"], trajectory["y"]
    if arena and cells:
        _shade_cells(panel, arena, cells)
    if arena:
        solids = [np.array(solid.exterior.coords) for solid in arena.solids]
        panel.add_collection(PolyCollection(solids, facecolor="#c5cad1"))
        _draw_lamps_and_patches(panel, arena)
    panel.add_collection(LineCollection(walls, color="#1c2430", lw=1.4))
    panel.plot(x, y, color=BLUE, lw=0.6)
    panel.plot(x[0], y[0], "o", color=BLUE, ms=6)
    touched = trajectory.get("contact", np.zeros(len(x))) > 0
    panel.plot(x[touched], y[touched], "x", color=ORANGE, ms=4)
    # With no walls round it, a straight path would flatten the panel to a line.
    panel.set_aspect("equal", "box" if len(walls) else "datalim")
    panel.use_sticky_edges = False
    panel.margins(0.03)


def traces_picture(
    trajectories: Sequence[Mapping[str, Floats]], period: float, channels: Sequence[Channel]
) -> Figure:
    """Draw some channels against time, with a colour for each trial."""
    figure, axes = panels(len(channels), 3 if len(channels) == 3 else 2, 2.9)
    for panel, channel in zip(axes, channels, strict=True):
        for trajectory in trajectories:
            values = trajectory[channel.name]
            shown = np.degrees(values) if channel.kind == ANGLE else values
            panel.plot(np.arange(len(shown)) * period, shown, lw=0.8)
        panel.set(title=channel.title or channel.name, xlabel="seconds")
    return figure


def _draw_lamps_and_patches(panel: Axes, arena: Arena) -> None:
    for shape, shade in arena.patches:
        grey = str(0.35 + 0.65 * shade)  # light enough for a path to show on black
        panel.fill(*shape.exterior.xy, facecolor=grey, edgecolor="0.35", lw=0.5)
    for lamp in arena.world.lamps:
        panel.plot(*lamp.centre, "*", color="#f2b705", mec="#1c2430", mew=0.5, ms=12, zorder=3)


def _shade_cells(panel: Axes, arena: Arena, cells: Cells) -> None:
    (rows, columns), (west, south) = cells.reachable.shape, arena.bounds[:2]
    extent = west, west + columns * cells.side, south, south + rows * cells.side
    shades = cells.reachable.astype(int) + cells.visited
    panel.imshow(
        shades,
        _CELL_COLOURS,
        vmin=0,
        vmax=2,
        origin="lower",
        extent=extent,
        interpolation="nearest",
    )
