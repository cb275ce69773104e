"""A network growing: protein fields and cells, then the axons on their way."""

import colorsys
import itertools
import math
from collections import defaultdict

import numpy as np

from neurogen_ros.drawing import svg
from neurogen_ros.drawing.charts import TOP
from neurogen_ros.drawing.film import Film, FilmFrame, FilmScene
from neurogen_ros.drawing.graphs import ROLE_COLOURS
from neurogen_ros.drawing.svg import BLUE, INK, ORANGE, WIDTH, Picture
from neurogen_ros.encodings.neurogenesis import space
from neurogen_ros.encodings.neurogenesis.chromosome import Genes
from neurogen_ros.encodings.neurogenesis.embryo import CELLS, Embryo
from neurogen_ros.encodings.neurogenesis.fields import PROTEINS
from neurogen_ros.encodings.neurogenesis.grown import Grown
from neurogen_ros.plants.base import Floats

_RATE = 4.5  # frames a second
_MOST_STEPS, _MOST_AXON_FRAMES = 20, 8
_MOST_HEXAGONS = 64  # along a side; of a larger torus, a sample is drawn
_MOST_AXONS = 1000
_DECADES = 5  # of concentration that the colours span
_BLANK = 0.955  # the brightness of a hexagon with no protein


class _Sheet:
    """The torus in pixels.

    Attributes:
        size: Across a hexagon.
        points: [place, (x, y)].
    """

    def __init__(self, torus: space.Torus) -> None:
        rows, columns = torus.places.shape
        extent = np.array([columns + 0.5, rows * space.ROW_SPACING + 0.3])
        self.size = float(WIDTH / extent.max())
        self.height = TOP + float(extent[1]) * self.size
        self.points = self._pixels(space.centres(torus))
        stride = math.ceil(max(rows, columns) / _MOST_HEXAGONS)
        self._places = torus.places[::stride, ::stride].ravel()
        row, column = np.indices(torus.places[::stride, ::stride].shape).reshape(2, -1)
        coarse = np.column_stack([column + row % 2 / 2, row * space.ROW_SPACING]) * stride
        a, b = stride * self.size * 0.47, stride * self.size * 0.47 / math.sqrt(3)
        sides = f"l{a:.1f} {b:.1f}v{2 * b:.1f}l-{a:.1f} {b:.1f}-{a:.1f}-{b:.1f}v-{2 * b:.1f}z"
        self._hexagons = [f"M{x:.1f} {y - 2 * b:.1f}{sides}" for x, y in self._pixels(coarse)]

    def blank(self) -> str:
        """Draw every hexagon."""
        return svg.tag("path", d="".join(self._hexagons), fill=f"hsl(0,0%,{_BLANK:.1%})")

    def fields(self, embryo: Embryo) -> str:
        """Give each protein a hue, as deep as the logarithm of its concentration."""
        fields = embryo.fields
        secreted = fields.field_of[fields.proteins[: fields.counts[PROTEINS]]]
        levels = np.abs(fields.levels[secreted][:, self._places])
        depth = np.clip(1 + np.log10(levels + 1e-30) / _DECADES, 0, 1)
        inks = [colorsys.hls_to_rgb(0.12 + 0.618 * n, 0.62, 0.85) for n in range(len(levels))]
        ink = (levels / (levels.sum(axis=0) + 1e-30)).T @ np.reshape(inks, (-1, 3))
        cover = depth.max(axis=0, initial=0)[:, None] * 0.9
        # Sixteen levels for each of red, green and blue, so that many hexagons share a colour.
        colours = np.rint(15 * (_BLANK * (1 - cover) + ink * cover)).astype(int) @ [256, 16, 1]
        alike = defaultdict(list)
        for index in np.flatnonzero(cover > 0.04).tolist():
            alike[colours[index]].append(self._hexagons[index])
        return "".join(f'<path d="{"".join(own)}" fill="#{c:03x}"/>' for c, own in alike.items())

    def axons(self, paths: list[list[int]]) -> str:
        """Draw each a little to one side, so that those on one path can be told apart."""
        pieces = []
        for number, path in enumerate(list(dict.fromkeys(map(tuple, paths)))[:_MOST_AXONS]):
            aside = (np.array([number % 5, number // 5 % 5]) - 2) * self.size / 14
            points = self.points[[*path]] + aside
            wraps = np.flatnonzero(np.hypot(*np.diff(points, axis=0).T) > 2 * self.size)
            ends = itertools.pairwise([0, *(wraps + 1), len(points)])
            pieces += [svg.line_through(points[first:end]) for first, end in ends]
        return svg.stroke("".join(pieces), INK, 1.1)

    def _pixels(self, centres: Floats) -> Floats:
        return (centres + [0.5, 0.58]) * [self.size, -self.size] + [0, self.height]  # north is up


def growth_film(encoding: Grown, genes: Genes) -> Film:
    """Return the film. Each frame comes from the real kernel, stopped early."""
    plan, sheet, frames = encoding.plan, _Sheet(encoding.plan.torus), []
    for steps in np.unique(
        np.linspace(0, plan.steps, _MOST_STEPS + 1).round().astype(int)
    ).tolist():
        network, embryo = encoding.develop([genes], plan._replace(steps=steps))
        fields = sheet.fields(embryo)
        cells = _cells(encoding, sheet.points[_places(embryo)], max(0.55 * sheet.size, 2))
        counts = f"{embryo.counts[CELLS]} cells, {embryo.fields.counts[PROTEINS]} proteins secreted"
        frames.append(FilmFrame([fields + cells], f"Step {steps}: {counts}"))

    paths = encoding.axon_paths(genes)
    longest = max((len(path) for path, _ in paths), default=1)
    for length in np.unique(np.linspace(1, longest, _MOST_AXON_FRAMES + 1).round()[1:]).astype(int):
        over = length == longest
        axons = sheet.axons([path[:length] for path, linked in paths if linked or not over])
        caption = (
            f"{len(network.links)} axons have connected" if over else f"{len(paths)} axons travel"
        )
        frames.append(FilmFrame([fields + axons + cells], caption))
    still = Picture("growth", "Growth", svg.heading("Growth") + sheet.blank(), sheet.height)
    return Film([FilmScene([still], frames)], _RATE)


def grown_picture(name: str, title: str, encoding: Grown, genes: Genes) -> Picture:
    """Draw the cells and the links that a chromosome grows into, from above."""
    batch, embryo = encoding.develop([genes], encoding.plan)
    points = space.centres(encoding.plan.torus)[_places(embryo)] * [1, -1]
    low, high = points.min(axis=0), points.max(axis=0)
    points = (points - (low + high) / 2) * 340 / (high - low).max() + [WIDTH / 2, TOP + 185]
    weights = np.zeros((len(points), len(points)))
    np.add.at(weights, (batch.links["source"], batch.links["target"]), batch.links["weight"])
    largest = np.abs(weights).max() or 1
    links = [
        svg.stroke(
            svg.line_through(points[[source, target]]),
            BLUE if weights[source, target] > 0 else ORANGE,
            3.5 * math.sqrt(abs(weights[source, target]) / largest),
            opacity=0.7,
        )
        for source, target in np.argwhere(weights)[:_MOST_AXONS]
    ]
    body = svg.heading(title) + "".join(links) + _cells(encoding, points, 9)
    return Picture(name, title, body, TOP + 370)


def _places(embryo: Embryo) -> list[int]:
    return embryo.places[: embryo.counts[CELLS]].tolist()


def _cells(encoding: Grown, points: Floats, radius: float) -> str:
    inputs, names = len(encoding.frame.inputs), encoding.frame.inputs + encoding.frame.outputs
    groups = np.split(points, [inputs, len(names)])
    parts = [
        svg.dots(own, colour, 2 * radius)
        for own, colour in zip(groups, ROLE_COLOURS.values(), strict=True)
    ]
    if radius > 4:
        style = {"fill": "white", "font_size": 1.1 * radius}
        parts += [
            svg.text(x, y - 4 + 0.4 * radius, _initials(name), "middle", **style)
            for name, (x, y) in zip(names, points.tolist(), strict=False)
        ]
    return "".join(parts)


def _initials(name: str) -> str:
    """Shorten ``ir3_near`` to 3, ``light0_bright`` to L0 and ``left_forward`` to LF."""
    if number := "".join(filter(str.isdigit, name)):
        return number if name.startswith("ir") else name[0].upper() + number
    return "".join(word[:1] for word in name.split("_")).upper()
