"""The hexagonal torus, and the diffusion of proteins over it (Michel, section 5.1).

Odd rows sit half a hexagon to the east. A field is stored flat, inside a border that copies the
far side, with rows spaced so that each of the six neighbours is a constant distance away.
Diffusion is then one plain loop, which LLVM vectorises.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.cache import inlined

ROW_SPACING = math.sqrt(3) / 2  # in hexagon widths


class Torus(NamedTuple):
    """Where things are in a flat field."""

    places: NDArray[np.uint32]  # [row, column]
    neighbours: NDArray[np.uint32]  # [place, direction]
    border: NDArray[np.uint32]  # [(place outside, place that it copies)]
    diagonal: int  # neighbours lie 1, this and this + 1 places either way


def make_torus(width: int, height: int) -> Torus:
    """Lay out a torus; ``height`` must be even."""
    diagonal = width + 2
    row, column = np.mgrid[-1 : height + 1, -1 : width + 1]
    padded = (row + 1) * diagonal + (row + 1) // 2 + column + 1
    places = padded[1:-1, 1:-1]
    wrapped = np.zeros(padded.max() + 1, np.uint32)
    wrapped[padded] = places[row % height, column % width]
    neighbours = np.zeros((len(wrapped), 6), np.uint32)
    offsets = [1, diagonal + 1, diagonal, -1, -diagonal - 1, -diagonal]  # anticlockwise from east
    neighbours[places] = wrapped[places[..., None] + offsets]
    outside = padded[wrapped[padded] != padded]
    border = np.column_stack([outside, wrapped[outside]]).astype(np.uint32)
    return Torus(places.astype(np.uint32), neighbours, border, diagonal)


def centres(torus: Torus) -> NDArray[np.float64]:
    """Return [place, (x, y)] in hexagon widths."""
    row, column = np.indices(torus.places.shape)
    points = np.zeros((len(torus.neighbours), 2))
    points[torus.places] = np.stack([column + row % 2 / 2, row * ROW_SPACING], axis=-1)
    return points


@inlined
def diffuse(torus: Torus, coefficient: float, field: Any, out: Any) -> None:
    """Write ``C + K / 6 * sum(C_neighbour - C)``, which conserves each protein (equation 2)."""
    for index in range(len(torus.border)):
        field[torus.border[index, 0]] = field[torus.border[index, 1]]
    share, kept = np.float32(coefficient / 6), np.float32(1 - coefficient)
    one, diagonal = np.uint64(1), np.uint64(torus.diagonal)
    for place in range(diagonal + one, np.uint64(len(field)) - diagonal - one):
        level = field[place + one] + field[place - one]
        rising = field[place + diagonal + one] + field[place - diagonal - one]
        falling = field[place + diagonal] + field[place - diagonal]
        out[place] = kept * field[place] + share * (level + (rising + falling))


@inlined
def uphill(torus: Torus, field: Any, sign: int, place: int) -> int:
    """Return the neighbour where ``sign * field`` is highest, or ``place`` if none is higher."""
    best, highest = place, np.float32(sign) * field[place]
    for direction in range(6):
        neighbour = torus.neighbours[place, direction]
        level = np.float32(sign) * field[neighbour]
        if level > highest:
            best, highest = neighbour, level
    return best
