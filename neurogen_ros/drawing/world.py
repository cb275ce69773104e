"""A world from above, and a path through it."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import NDArray

from neurogen_ros.drawing import charts, svg
from neurogen_ros.drawing.charts import RIGHT, TOP, Axis
from neurogen_ros.drawing.episode import Episode, FloorPlan, Values
from neurogen_ros.drawing.svg import BLUE, INK, ORANGE, PALE, YELLOW, Picture
from neurogen_ros.plants.base import LAMP, Floats
from neurogen_ros.tasks.base import Cells

_TALLEST, _SHORTEST = 380, 120  # pixels
_MOST_WALLS = 15_000  # drawn; a larger map is drawn on a coarser grid
_MOST_CELLS = 120  # along a side
_STAR = "M0-8 1.9-2.6 7.6-2.5 3 1 4.7 6.5 0 3.2-4.7 6.5-3 1-7.6-2.5-1.9-2.6z"
_COVERED, _MISSED = "#d7ecd9", "#f6e3d8"


class Map:
    """A floor plan on equal axes, which also hold some [point, (x, y)].

    Attributes:
        scale: Pixels in a metre.
    """

    def __init__(self, plan: FloorPlan, holding: Floats) -> None:
        self._plan = plan
        points = np.concatenate([plan.walls.reshape(-1, 2), holding])
        low, high = points.min(axis=0), points.max(axis=0)
        self._bounds = *low, *high
        middle, size = (low + high) / 2, 1.06 * np.maximum(high - low, 0.1)
        left = charts.room_for_labels(Axis(low[1], low[1] + size.max(), _TALLEST, 0))
        self.scale = float(min((RIGHT - left) / size[0], _TALLEST / size[1]))
        self._bottom = TOP + max(_SHORTEST, float(size[1]) * self.scale)
        half = np.array([RIGHT - left, self._bottom - TOP]) / self.scale / 2
        (west, south), (east, north) = (middle - half).tolist(), (middle + half).tolist()
        self._x, self._y = Axis(west, east, left, RIGHT), Axis(south, north, self._bottom, TOP)

    def pixels(self, points: Floats) -> Floats:
        """Return where some [point, (x, y)] are drawn."""
        return np.column_stack([self._x(points[:, 0]), self._y(points[:, 1])])

    def pixel(self, x: float, y: float) -> tuple[float, float]:
        """Do the same for one."""
        across, down = (x - self._x.low) * self.scale, (self._y.high - y) * self.scale
        return self._x.first + across, TOP + down

    def picture(self, name: str, title: str, cells: Cells | None = None) -> Picture:
        """Draw all but the lamps."""
        left = self._x.first
        parts = [
            svg.heading(title),
            charts.left_axis(self._y, left, left + 4),
            charts.bottom_axis(self._x, self._bottom, "metres"),
            self._cells(cells) if cells else "",
            self._floor(),
            self._walls(),
        ]
        return Picture(name, title, "".join(parts), self._bottom + 42)

    def lamps(self, values: Values) -> str:
        """Draw each lamp as a star, which is hollow if the values say that it is out."""
        stars, levels = [], [level for name, level in values.items() if name.startswith(LAMP)]
        for number, (x, y) in enumerate(self._plan.lamps.tolist()):
            is_out = number < len(levels) and levels[number] <= 0
            star = svg.tag("path", d=_STAR, fill="white" if is_out else YELLOW, stroke=INK)
            glow = "" if is_out else svg.dots([0, 0], YELLOW, 30, opacity=0.3)
            stars.append(svg.moved(glow + star, *self.pixel(x, y)))
        return "".join(stars)

    def _floor(self) -> str:
        plan, parts = self._plan, []
        for shade in dict.fromkeys(shade for _, shade in plan.patches):
            shapes = [shapely.Polygon(outline) for outline, own in plan.patches if own == shade]
            pieces = shapely.get_parts(shapely.clip_by_rect(shapes, *self._bounds))
            outlines = list(map(shapely.get_coordinates, pieces))
            level = round(255 * (0.35 + 0.63 * shade))  # light enough for a path to show on black
            parts.append(self._filled(outlines, f"rgb({level},{level},{level})"))
        if sum(map(len, plan.solids)) <= _MOST_WALLS:
            parts.append(self._filled(plan.solids, PALE))
        return "".join(parts)

    def _filled(self, outlines: Sequence[Floats], colour: str) -> str:
        lines = "".join(svg.line_through(self.pixels(outline)) for outline in outlines)
        return svg.tag("path", d=lines, fill=colour) if lines else ""

    def _walls(self) -> str:
        exact = walls = self.pixels(self._plan.walls.reshape(-1, 2)).reshape(-1, 4)
        grid = 1.0
        while len(walls) > _MOST_WALLS:
            walls, grid = np.unique(np.round(exact / grid) * grid, axis=0), grid * 1.6
        return svg.stroke(svg.segments(walls), INK, 1.6 if len(walls) < 2000 else 1)

    def _cells(self, cells: Cells) -> str:
        stride = math.ceil(max(cells.reachable.shape) / _MOST_CELLS)
        side, (left, bottom) = cells.side * stride * self.scale, self.pixel(*cells.corner)

        def squares(chosen: NDArray[np.bool_], colour: str) -> str:
            edges = np.diff(chosen[::stride, ::stride], prepend=False, append=False)
            rows, columns = np.nonzero(edges)  # in pairs: where a run begins, and ends
            ends = np.column_stack([left + columns * side, bottom - (rows + 0.5) * side])
            style = {"stroke_linecap": "butt", "shape_rendering": "crispEdges"}
            return svg.stroke(svg.segments(ends), colour, side, **style)

        return squares(cells.reachable, _MISSED) + squares(cells.visited, _COVERED)


def path_picture(name: str, episode: Episode) -> Picture:
    """Draw a robot's path, with a dot at its start and a cross at each contact."""
    assert episode.stage.plan
    world = Map(episode.stage.plan, episode.path)
    path = world.pixels(episode.path)
    touched = np.unique(
        path[episode.series.get("contact", np.zeros(len(path))) > 0].round(), axis=0
    )
    crosses = "".join(f"M{x - 3:g} {y - 3:g}l6 6m0-6l-6 6" for x, y in touched.tolist())
    highest = {key: float(np.fmax.reduce(own)) for key, own in episode.series.items()}
    return world.picture(name, episode.stage.title, episode.cells).under(
        world.lamps(highest)
        + svg.stroke(svg.line_through(path), BLUE, 0.9)
        + svg.dots(path[0], BLUE, 9)
        + svg.stroke(crosses, ORANGE, 1.4)
    )
