"""A film of a network growing: protein fields and cells, then the axons on their way."""

import colorsys
import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from neurogen_ros.encodings.neurogenesis import space
from neurogen_ros.encodings.neurogenesis.chromosome import Genes
from neurogen_ros.encodings.neurogenesis.embryo import CELLS, FIELDS, Embryo
from neurogen_ros.encodings.neurogenesis.grown import Grown
from neurogen_ros.report.graphs import ROLE_COLOURS

_LONGER_SIDE = 760  # pixels
_MOST_STEPS, _MOST_AXON_FRAMES = 20, 8
_DECADES = 5  # of concentration that the colours span
_SHADES = 200  # the palette's other entries are for what is drawn on top
_FONT = ImageFont.load_default(10)


class _Sheet(NamedTuple):
    """The torus as pixels."""

    hexagons: Image.Image  # each pixel's place, or 0 on the lines between
    points: NDArray[np.float64]  # [place, (x, y)]
    size: float  # pixels across a hexagon


def growth_frames(encoding: Grown, genes: Genes) -> list[tuple[Image.Image, str]]:
    """Return pictures with captions. Each comes from the real kernel, stopped early."""
    plan, frame = encoding.plan, encoding.frame
    sheet, names = _lay_out(plan.torus), frame.inputs + frame.outputs
    film = []
    for steps in (
        np.unique(np.linspace(0, plan.steps, _MOST_STEPS + 1).round()).astype(int).tolist()
    ):
        network, embryo = encoding.develop([genes], plan._replace(steps=steps))
        fields = _paint_fields(sheet, embryo, steps)
        cells, proteins = embryo.counts[CELLS], embryo.counts[FIELDS] - 1
        image = _with_cells(fields.copy(), sheet, embryo, names, plan.inputs)
        film.append((image, f"Step {steps}: {cells} cells, {proteins} proteins secreted"))

    paths = encoding.axon_paths(genes)
    longest = max((len(path) for path, _ in paths), default=1)
    for length in np.unique(np.linspace(1, longest, _MOST_AXON_FRAMES + 1).round()[1:]).astype(int):
        image, over = fields.copy(), length == longest
        _draw_axons(
            image, sheet, [(path[:length], linked) for path, linked in paths if linked or not over]
        )
        caption = (
            f"{len(network.links)} axons have connected" if over else f"{len(paths)} axons travel"
        )
        film.append((_with_cells(image, sheet, embryo, names, plan.inputs), caption))
    return film


def _lay_out(torus: space.Torus) -> _Sheet:
    rows, columns = torus.places.shape
    extent = np.array([columns + 0.5, rows * space.ROW_SPACING + 0.3])
    size = _LONGER_SIDE / extent.max()
    points = (space.centres(torus) + [0.5, 0.58]) * size
    width, height = (extent * size).astype(int).tolist()
    points[:, 1] = height - points[:, 1]  # north is up
    angles = np.radians(np.arange(30, 390, 60))
    corners = np.column_stack([np.cos(angles), np.sin(angles)]) * (size / 3**0.5 - 0.6 * (size > 8))
    hexagons = Image.new("I", (width, height))
    draw = ImageDraw.Draw(hexagons)
    for place in torus.places.ravel().tolist():
        draw.polygon((points[place] + corners).ravel().tolist(), fill=place)
    return _Sheet(hexagons, points, size)


def _paint_fields(sheet: _Sheet, embryo: Embryo, steps: int) -> Image.Image:
    """Give each protein a hue, as deep as the logarithm of its concentration."""
    levels = np.abs(embryo.fields[steps % 2, 1 : embryo.counts[FIELDS]])
    depth = np.clip(1 + np.log10(levels + 1e-30) / _DECADES, 0, 1)
    inks = [colorsys.hls_to_rgb(0.12 + 0.618 * index, 0.62, 0.85) for index in range(len(levels))]
    share = levels / (levels.sum(axis=0) + 1e-30)
    ink = share.T @ np.reshape(inks, (-1, 3))
    cover = depth.max(axis=0, initial=0)[:, None] * 0.9
    colours = (255 * (0.955 * (1 - cover) + ink * cover)).astype(np.uint8)
    colours[0] = 255
    # A palette keeps the film small, and is far quicker to find for places than for pixels.
    strip = Image.fromarray(colours[None]).quantize(_SHADES, Image.Quantize.FASTOCTREE)
    image = Image.fromarray(np.asarray(strip)[0][np.asarray(sheet.hexagons)])
    image.putpalette((strip.getpalette() or [])[: 3 * _SHADES])
    return image


def _draw_axons(image: Image.Image, sheet: _Sheet, paths: list[tuple[list[int], bool]]) -> None:
    draw = ImageDraw.Draw(image)
    for number, path in enumerate(dict.fromkeys(tuple(path) for path, _ in paths)):
        points = (
            sheet.points[[*path]] + (np.array([number % 5, number // 5 % 5]) - 2) * sheet.size / 14
        )
        for start, end in itertools.pairwise(points):
            if np.hypot(*(end - start)) < 2 * sheet.size:  # else it wraps round the torus
                draw.line([*start, *end], fill="#1c2430", width=2)


def _with_cells(
    image: Image.Image, sheet: _Sheet, embryo: Embryo, names: tuple[str, ...], inputs: int
) -> Image.Image:
    draw, radius = ImageDraw.Draw(image), max(0.42 * sheet.size, 2)
    for cell, place in enumerate(embryo.cells["place"][: embryo.counts[CELLS]].tolist()):
        role = "input" if cell < inputs else "output" if cell < len(names) else "hidden"
        x, y = sheet.points[place]
        draw.ellipse([x - radius, y - radius, x + radius, y + radius], ROLE_COLOURS[role], "white")
        if cell < len(names) and radius > 6:
            draw.text((x, y), _initials(names[cell]), fill="white", font=_FONT, anchor="mm")
    return image


def _initials(name: str) -> str:
    """Shorten ``ir3_near`` to 3, ``light0_bright`` to L0 and ``left_forward`` to LF."""
    if number := "".join(filter(str.isdigit, name)):
        return number if name.startswith("ir") else name[0].upper() + number
    return "".join(word[:1] for word in name.split("_")).upper()
