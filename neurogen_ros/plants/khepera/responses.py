"""What each kind of sensor reads, with its noise, of what is really there.

Each ``read_`` function takes a table of its sensors, and replaces their true values in place.
"""

import numpy as np

from neurogen_ros.compiled.arithmetic import clip, maximum, minimum, noise_pair
from neurogen_ros.compiled.cache import inlined
from neurogen_ros.compiled.lanes import Lanes, Rows, fma, rint, rows, where

FULLY_LIT = 100.0  # counts above the baseline from which the noise is noise_lit

# What all of a robot's infrared sensors share. The noise grows for each count above the baseline.
NOISE_DARK, NOISE_GROWTH, SATURATION = range(3)
BASELINE, GAIN, FAINTEST, SETBACK = range(4)  # of an infrared sensor
NOISE, LOW, HIGH, SLOPE, OFFSET = range(5)  # of any other

_ONE, _TWO = np.uint64(1), np.uint64(2)  # unsigned indices spare a check for negative ones


@inlined
def draw_noise(keys: Lanes, counter: int, noise: Rows) -> None:
    """Fill an even number of rows with draws, from one counter for each two."""
    for pair in range(np.uint64(len(noise) // 2)):
        first = _TWO * np.uint64(pair)
        rows(noise)[first], rows(noise)[first + _ONE] = noise_pair(keys, counter + np.int64(pair))  # type: ignore[arg-type]


@inlined
def read_infrared(shared: Rows, sensors: Rows, noise: Rows, readings: Rows) -> None:
    """Turn nearness into whole counts."""
    robot = rows(shared)
    for index in range(np.uint64(len(sensors))):
        sensor, nearness = rows(sensors[index]), rows(readings)[index]
        inverse = nearness / fma(-nearness, sensor[SETBACK], 1.0)  # 1 / (gap + offset)
        light = maximum(fma(inverse * inverse, sensor[GAIN], -sensor[FAINTEST]), 0.0)
        deviation = fma(minimum(light, FULLY_LIT), robot[NOISE_GROWTH], robot[NOISE_DARK])
        level = fma(rows(noise)[index], deviation, light + sensor[BASELINE])
        rows(readings)[index] = rint(clip(level, 0.0, robot[SATURATION]))


@inlined
def read_ranges(sensors: Rows, first: int, noise: Rows, readings: Rows) -> None:
    """Turn nearness into metres. With nothing in reach there is no echo, and so no noise."""
    for index in range(np.uint64(len(sensors))):
        sensor = rows(sensors[index])
        metres = fma(1.0 / rows(readings)[np.uint64(first) + index], sensor[SLOPE], sensor[OFFSET])
        noisy = _noisy(sensors, index, metres, rows(noise)[np.uint64(first) + index])
        rows(readings)[np.uint64(first) + index] = where(metres < sensor[HIGH], noisy, sensor[HIGH])


@inlined
def read_photometers(sensors: Rows, first: int, noise: Rows, readings: Rows) -> None:
    """Turn brightness, from 0 to 1, into each sensor's own units."""
    for index in range(np.uint64(len(sensors))):
        sensor = rows(sensors[index])
        level = fma(rows(readings)[np.uint64(first) + index], sensor[SLOPE], sensor[OFFSET])
        rows(readings)[np.uint64(first) + index] = _noisy(
            sensors, index, level, rows(noise)[np.uint64(first) + index]
        )


@inlined
def _noisy(sensors: Rows, index: int, level: Lanes, draw: Lanes) -> Lanes:
    sensor = rows(sensors[index])
    return clip(fma(draw, sensor[NOISE], level), sensor[LOW], sensor[HIGH])
