"""One chromosome on several bodies: what grows on each, and how that drives."""

import contextlib
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from neurogen_ros.encodings.neurogenesis import space
from neurogen_ros.encodings.neurogenesis.embryo import CELLS
from neurogen_ros.encodings.neurogenesis.grown import Grown
from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.profile import Profile, read_profile
from neurogen_ros.formats.shipped import find
from neurogen_ros.network.paths import working_size
from neurogen_ros.report.charts import BLUE, ORANGE, WIDTH, plain
from neurogen_ros.report.graphs import ROLE_COLOURS
from neurogen_ros.report.trajectories import Path, champion_paths, draw_path
from neurogen_ros.runs.champion import Champion
from neurogen_ros.settings.parts import encoding_of

OTHER_BODIES = "epuck", "ring16", "ring48"
STEPS = 1500  # drawn, at most


class Body(NamedTuple):
    """A champion on one robot, and its first held-out trial."""

    champion: Champion
    path: Path


def regrown_bodies(champion: Champion) -> list[Body]:
    """Return a grown champion on its own robot, then on each other that could do its task."""
    robots = champion.settings.robots
    if not robots:
        return []
    champions = [champion]
    for name in OTHER_BODIES:
        other = read_profile(find("robot", name))
        if other.model != robots[0].model and _kinds(other) == _kinds(robots[0]):
            with contextlib.suppress(NeurogenError):  # it may be too slow
                settings = champion.settings.model_copy(update={"robot": other})
                champions.append(champion.regrown(settings))
    bodies = []
    for own in champions if len(champions) > 1 else ():
        with contextlib.suppress(NeurogenError):  # or too wide
            bodies.append(Body(own, *champion_paths(own, {"held_out": 1}, STEPS)))
    return bodies


def bodies_picture(bodies: list[Body]) -> Figure:
    """Draw a column for each: its cells and links from above, and under them its path."""
    figure = Figure((WIDTH, 4.9))
    margins = {"left": 0.01, "right": 0.99, "bottom": 0.01, "top": 0.91}
    grid = figure.add_gridspec(2, len(bodies), wspace=0.05, hspace=0.05, **margins)
    for column, (champion, path) in enumerate(bodies):
        embryo, world = (figure.add_subplot(grid[row, column]) for row in range(2))
        _draw_network(embryo, champion)
        draw_path(world, path)
        robot, (links, _) = champion.settings.robots[0], working_size(champion.network)
        title = f"{plain(robot.model)}\n{len(robot.names)} sensors, {links} links"
        embryo.set_title(title, fontsize=9, y=1)
        embryo.set_axis_off()
        world.set_axis_off()
    return figure


def _draw_network(panel: Axes, champion: Champion) -> None:
    encoding = encoding_of(champion.settings)
    assert isinstance(encoding, Grown)
    assert champion.genome
    batch, embryo = encoding.develop([encoding.parse(champion.genome)], encoding.plan)
    points = space.centres(encoding.plan.torus)[embryo.cells["place"][: embryo.counts[CELLS]]]
    weights = np.zeros((len(points), len(points)))
    np.add.at(weights, (batch.links["source"], batch.links["target"]), batch.links["weight"])
    ends, weights = np.argwhere(weights), weights[weights != 0]
    widths = 2.5 * np.sqrt(np.abs(weights) / np.abs(weights).max(initial=1))
    colours = np.where(weights > 0, BLUE, ORANGE).tolist()
    panel.add_collection(LineCollection([*points[ends]], colors=colours, lw=widths, alpha=0.7))
    roles = ["input"] * len(encoding.frame.inputs) + ["output"] * len(encoding.frame.outputs)
    roles += ["hidden"] * (len(points) - len(roles))
    panel.scatter(
        points[:, 0], points[:, 1], s=36, c=[ROLE_COLOURS[role] for role in roles], zorder=3
    )
    panel.set_aspect("equal")


def _kinds(robot: Profile) -> set[str]:
    return {sensor.kind for sensor in robot.sensors}
