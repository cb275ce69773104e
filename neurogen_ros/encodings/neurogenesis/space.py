"""The hexagonal torus, and the diffusion of proteins over it (Michel, section 5.1).

Odd rows sit half a hexagon to the east. A field is stored flat, inside a border that copies the
far side, with rows spaced so that each of the six neighbours is a constant distance away.
Diffusion is then one plain loop, with a place in each lane.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.cache import inlined
from neurogen_ros.compiled.lanes import WIDTH, lanes_at, store_at

ROW_SPACING = math.sqrt(3) / 2  # in hexagon widths
NOWHERE = 0  # a place off the torus, where every field is 0
FIRST_PLACE, END_PLACE, FIRST_COPY, END_COPY = range(4)  # of a row


class Torus(NamedTuple):
    """Where things are in a flat field."""

    places: NDArray[np.uint32]  # [row, column]
    neighbours: NDArray[np.uint32]  # [place, direction]
    row_of: NDArray[np.int32]  # [place]
    spans: NDArray[np.uint64]  # [row, FIRST_PLACE to END_COPY]; its places are widened to lanes
    copies: NDArray[np.uint32]  # [copy]: a place in the border
    originals: NDArray[np.uint32]  # [copy]: the place that it copies, in rising order
    diagonal: int  # neighbours lie 1, this and this + 1 places either way


def make_torus(width: int, height: int) -> Torus:
    """Lay out a torus; ``height`` must be even."""
    diagonal = width + 2
    row, column = np.mgrid[-1 : height + 1, -1 : width + 1]
    padded = WIDTH + (row + 1) * diagonal + (row + 1) // 2 + column + 1
    places = padded[1:-1, 1:-1]
    wrapped = np.zeros((padded.max() // WIDTH + 3) * WIDTH, np.uint32)
    wrapped[padded] = places[row % height, column % width]
    neighbours = np.zeros((len(wrapped), 6), np.uint32)
    offsets = [1, diagonal + 1, diagonal, -1, -diagonal - 1, -diagonal]  # anticlockwise from east
    neighbours[places] = wrapped[places[..., None] + offsets]
    row_of = np.zeros(len(wrapped), np.int32)
    row_of[places] = row[1:-1, 1:-1]
    copies = padded[wrapped[padded] != padded].astype(np.uint32)
    copies = copies[np.argsort(wrapped[copies])]
    ends = np.column_stack([places[:, 0], places[:, -1] + 1])
    in_lanes = (ends + [0, WIDTH - 1]) // WIDTH * WIDTH
    spans = np.hstack([in_lanes, np.searchsorted(wrapped[copies], ends)]).astype(np.uint64)
    return Torus(
        places.astype(np.uint32), neighbours, row_of, spans, copies, wrapped[copies], diagonal
    )


def centres(torus: Torus) -> NDArray[np.float64]:
    """Return [place, (x, y)] in hexagon widths."""
    row, column = np.indices(torus.places.shape)
    points = np.zeros((len(torus.neighbours), 2))
    points[torus.places] = np.stack([column + row % 2 / 2, row * ROW_SPACING], axis=-1)
    return points


@inlined
def diffuse(
    torus: Torus, coefficient: float, reached: Any, field: Any, out: Any
) -> tuple[int, int]:
    """Write ``C + K / 6 * sum(C_neighbour - C)``, which conserves each protein (equation 2).

    Both fields must be 0 outside the first and last rows that are ``reached``. Return those now.
    """
    first, last = reached[0] - 1, reached[1] + 1
    if first < 0 or last >= len(torus.spans):
        first, last = 0, len(torus.spans) - 1
    lowest, highest = torus.spans[first], torus.spans[last]
    for copy in range(lowest[FIRST_COPY], highest[END_COPY]):
        field[torus.copies[copy]] = field[torus.originals[copy]]
    share, kept, diagonal = coefficient / 6, 1 - coefficient, torus.diagonal
    for place in range(np.int64(lowest[FIRST_PLACE]), np.int64(highest[END_PLACE]), WIDTH):
        level = lanes_at(field, place + 1) + lanes_at(field, place - 1)
        rising = lanes_at(field, place + diagonal + 1) + lanes_at(field, place - diagonal - 1)
        falling = lanes_at(field, place + diagonal) + lanes_at(field, place - diagonal)
        store_at(out, place, lanes_at(field, place) * kept + (level + (rising + falling)) * share)
    return first, last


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
