"""Readings in terms of a robot's profile: from 0 to 1, whatever the robot's own units."""

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.arithmetic import clip
from neurogen_ros.compiled.cache import inlined
from neurogen_ros.compiled.lanes import Lanes, Rows, rows
from neurogen_ros.network.ports import RANGE, Ports

SCALE_FIELDS = 3
SHIFT, ZERO, SLOPE = range(SCALE_FIELDS)


def scale_table(ports: Ports, robot: int) -> NDArray[np.float32]:
    """Return [sensor, SCALE_FIELDS] for one robot. The sensors that have scales come first."""
    table = []
    for sensor in (own for own in ports.sensors if own.scales):
        # In the kernel's own precision, so that seeing nothing gives exactly 0.
        zero, one, shift = map(np.float32, sensor.scales[robot])
        if sensor.kind == RANGE:
            zero, one = np.reciprocal(zero + shift), np.reciprocal(one + shift)
        table.append((shift, zero, 1 / (one - zero)))
    return np.array(table, np.float32).reshape(-1, SCALE_FIELDS)


@inlined
def scaled(observation: Rows, scales: Rows, sensor: int, is_range: bool) -> Lanes:
    """Return one reading on its scale."""
    reading, scale = rows(observation)[sensor], rows(scales[sensor])
    if is_range:
        reading = 1.0 / (reading + scale[SHIFT])
    share = clip((reading - scale[ZERO]) * scale[SLOPE], 0.0, 1.0)
    return share * share if is_range else share
