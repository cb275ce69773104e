"""Where the input and output cells start, and their types (Michel, figure 10)."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.encodings.neurogenesis.space import ROW_SPACING, Torus, centres
from neurogen_ros.errors import NeurogenError
from neurogen_ros.network.batch import Frame
from neurogen_ros.network.ports import BUMPER, DISTANCES, FLOOR, LIGHT, MEMORY, Ports
from neurogen_ros.network.wiring import BIAS

Spot = tuple[int, int]  # rows north and columns east of the middle

# A body is seen from above, with its front to the north. Distances are in hexagons.
_RIM = 6
_INSIDE = {LIGHT: 5, BUMPER: 4, FLOOR: 1}  # by kind, for sensors that are not on the rim
_INNER_CELLS = {BIAS: (0, 0), "clock0": (0, 2), "clock1": (180, 2)}  # bearing and distance
_FORWARD, _BACKWARD, _FURTHER_BACK = 3, 4, 35  # the last is in degrees
_ROW_GAP = 4
_INNER_RING, _AHEAD, _BEHIND = 4, 45, 75  # the last two are in degrees, from a wheel
_WIDEST_ARC = 30  # degrees that one distance sensor can stand for
_SHARED_TYPES = dict.fromkeys(DISTANCES, "distance") | {LIGHT: LIGHT, FLOOR: FLOOR}


def cell_types(frame: Frame, ports: Ports) -> tuple[list[str], list[int]]:
    """Return the names of the types, and the type of each input and output.

    All distance sensors share one, as do all light sensors and all floor sensors. A task's memory
    comes last, so that a chromosome keeps its meaning when it is carried to such a task.
    """
    kinds = {name: sensor.kind for name, sensor in ports.inputs.items()}
    labels = [_SHARED_TYPES.get(kinds.get(name, ""), name) for name in frame.inputs + frame.outputs]
    names = sorted(dict.fromkeys(labels), key=lambda label: kinds.get(label) == MEMORY)
    return names, [names.index(label) for label in labels]


def cell_sizes(frame: Frame, ports: Ports) -> NDArray[np.float64]:
    """Return 1 for each input and output, or less for a distance sensor that has close neighbours.

    Crowded sensors thus share their weight, and a gene pulls as hard on a ring of 48 as of 16.
    """
    sizes = np.ones(frame.terminals)
    sensors = {cell: ports.inputs.get(name) for cell, name in enumerate(frame.inputs)}
    ring = sorted(
        (own.bearing % 360, cell)
        for cell, own in sensors.items()
        if own and own.kind in DISTANCES and own.bearing is not None
    )
    if ring:
        bearings, cells = zip(*ring, strict=True)
        gaps = np.minimum(np.diff(bearings, append=bearings[0] + 360), _WIDEST_ARC)
        sizes[list(cells)] = (gaps + np.roll(gaps, 1)) / 2 / _WIDEST_ARC
    return sizes


def has_body(ports: Ports) -> bool:
    """Return whether the motors have places on a body, as a cart-pole's do not."""
    return bool(ports.paired) and all(motor.bearing is not None for motor in ports.motors)


def body_spots(
    frame: Frame, ports: Ports, bearings: Sequence[float] | None, *, rings: bool
) -> list[Spot]:
    """Put each cell at its channel's bearing, or a distance sensor's at one of ``bearings``.

    With ``rings`` the bias and the motors are spread round a ring inside the sensors, so that what
    each secretes marks out another part of the rim. None lies just behind a wheel, where few robots
    have a sensor: evolution could not see what such a gene does on a body that has.
    """
    polar: dict[str, tuple[float, float]] = dict(_INNER_CELLS)
    for sensor in ports.sensors:
        on_body = sensor.bearing is not None
        polar[sensor.name] = (
            sensor.bearing or 0,
            _INSIDE.get(sensor.kind, _RIM) if on_body else 0,
        )
    if bearings is not None:
        names = [sensor.name for sensor in ports.sensors if sensor.kind in DISTANCES]
        if len(bearings) != len(names):
            raise NeurogenError(f"growth.bearings: the robot has {len(names)} distance sensors")
        polar |= {name: (bearing, _RIM) for name, bearing in zip(names, bearings, strict=True)}
    polar |= {name: polar[sensor.name] for name, sensor in ports.inputs.items()}
    for motor, (forward, backward) in zip(ports.motors, ports.paired, strict=True):
        bearing = motor.bearing or 0
        if rings:
            polar[forward] = bearing - math.copysign(_AHEAD, bearing), _INNER_RING
            polar[backward] = bearing + math.copysign(_BEHIND, bearing), _INNER_RING
            polar[BIAS] = 0, _INNER_RING
        else:
            polar[forward] = bearing, _FORWARD
            polar[backward] = bearing + math.copysign(_FURTHER_BACK, bearing), _BACKWARD
    return [_on_the_body(*polar[name]) for name in frame.inputs + frame.outputs]


def row_spots(frame: Frame, torus: Torus, *, far: bool) -> list[Spot]:
    """Put the inputs in one row, and the outputs in another."""
    height, width = torus.places.shape
    half_gap = (height // 2 - 2 if far else _ROW_GAP) // 2
    return _in_a_row(half_gap, frame.inputs, width) + _in_a_row(-half_gap, frame.outputs, width)


def first_places(spots: Sequence[Spot], types: Sequence[int], torus: Torus) -> NDArray[np.uint32]:
    """Return the place of each spot, or the nearest free one if an earlier type has taken it."""
    height, width = torus.places.shape
    middle = height // 4 * 2  # an even row, so that the layout is the same on any torus
    row, column = np.array(spots).T
    places: NDArray[np.uint32] = torus.places[
        (middle + row) % height, (width // 2 + column) % width
    ]
    if len(set(places.tolist())) < len(places):
        points, free = centres(torus), torus.places.ravel()
        for cell in np.argsort(types, kind="stable"):
            places[cell] = free[np.hypot(*(points[free] - points[places[cell]]).T).argmin()]
            free = free[free != places[cell]]
    return places


def on_the_rim(bearing: float) -> Spot:
    """Return the spot of a distance sensor's cell."""
    return _on_the_body(bearing, _RIM)


def _on_the_body(bearing: float, distance: float) -> Spot:
    x, y = -distance * math.sin(math.radians(bearing)), distance * math.cos(math.radians(bearing))
    row = round(y / ROW_SPACING)
    return row, round(x - row % 2 / 2)


def _in_a_row(row: int, names: tuple[str, ...], width: int) -> list[Spot]:
    spacing = min(2, width // len(names))
    return [(row, spacing * index - spacing * (len(names) - 1) // 2) for index in range(len(names))]
