"""Where the input and output cells start, and their types (Michel, figure 10)."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.encodings.neurogenesis.space import ROW_SPACING, Torus
from neurogen_ros.formats.profile import INFRARED
from neurogen_ros.network.batch import Frame

# Seen from above with the front to the north: bearing in degrees, and distance in hexagons.
_ON_THE_BODY = {
    **{
        name: (bearing, 6)
        for name, bearing in zip(INFRARED, (73, 44, 12, -12, -44, -73, -168, 168), strict=True)
    },
    "bumper_left": (30, 4),
    "bumper_right": (-30, 4),
    "bias": (0, 0),
    "clock0": (0, 2),
    "clock1": (180, 2),
    "left_forward": (90, 3),
    "right_forward": (-90, 3),
    "left_backward": (125, 4),
    "right_backward": (-125, 4),
}
_ROW_GAP = 4


def cell_types(frame: Frame) -> NDArray[np.int32]:
    """Return a type for each input and output: one for all distance sensors, else one each."""
    kinds = ["ir" if name in INFRARED else name for name in frame.inputs + frame.outputs]
    distinct = list(dict.fromkeys(kinds))
    return np.array([distinct.index(kind) for kind in kinds], np.int32)


def first_places(frame: Frame, layout: str, torus: Torus) -> NDArray[Any]:
    """Return a place for each input and output. A cart-pole has no body plan, so it gets rows."""
    height, width = torus.places.shape
    middle = height // 4 * 2  # an even row, so that the layout is the same on any torus
    names = frame.inputs + frame.outputs
    if layout == "body" and all(name in _ON_THE_BODY for name in names):
        spots = [_on_the_body(*_ON_THE_BODY[name]) for name in names]
    else:
        half_gap = (height // 2 - 2 if layout == "far_rows" else _ROW_GAP) // 2
        spots = _in_a_row(half_gap, frame.inputs, width) + _in_a_row(
            -half_gap, frame.outputs, width
        )
    row, column = np.array(spots).T
    places: NDArray[Any] = torus.places[(middle + row) % height, (width // 2 + column) % width]
    return places


def _on_the_body(bearing: float, distance: float) -> tuple[int, int]:
    x, y = -distance * math.sin(math.radians(bearing)), distance * math.cos(math.radians(bearing))
    row = round(y / ROW_SPACING)
    return row, round(x - row % 2 / 2)


def _in_a_row(row: int, names: tuple[str, ...], width: int) -> list[tuple[int, int]]:
    spacing = min(2, width // len(names))
    return [(row, spacing * index - spacing * (len(names) - 1) // 2) for index in range(len(names))]
