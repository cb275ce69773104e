"""How a trial's robot differs from its profile, as real robots do."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.options import SIMULATION, VARIED, Need, Options, Share, option
from neurogen_ros.plants.base import Floats

GAINS = Need("the robot has no infrared, light or floor sensor")
RANGES = Need("the robot has no range sensor or lidar")
BEARINGS = Need("the robot has only floor sensors")

_STREAM = 2000  # keeps these random numbers apart from those of the starts
_STRETCH = 1.25  # so that a fifth of the draws lie at the limits, where robots fail


class VariationOptions(Options):
    """The most by which a varied robot differs."""

    SECTION = "variation"
    NEEDS = (SIMULATION, VARIED)

    resting: float = option(
        100.0,
        "Counts on or off an infrared sensor's resting level; thousandths of the span of a light "
        "or floor sensor.",
        GAINS,
        ge=0,
        le=1000,
    )
    gain: float = option(2.0, "Factor on or off those sensors' gains.", GAINS, ge=1, le=10)
    distance: float = option(0.03, "Share on or off a measured range.", RANGES, ge=0, le=0.5)
    bearing: float = option(5.0, "Degrees on or off a sensor's bearing.", BEARINGS, ge=0, le=45)
    wheel_base: float = option(0.1, "Share on or off the wheels' separation.", ge=0, le=0.2)
    motors: float = option(0.1, "Share off each motor's speed.", ge=0, le=0.5)
    delay: Share = option(0.5, "Share of trials in which commands take effect a step late.")


class Variation(NamedTuple):
    """Of some trials. Those of sensors are [trial, reading]."""

    resting: Floats  # counts
    gain: Floats  # factor
    distance: Floats  # factor
    bearing: Floats  # degrees
    wheel_base: Floats  # [trial]: factor
    motors: Floats  # [trial, wheel]: factor
    delayed: Floats  # [trial]: 0 or 1

    @classmethod
    def none(cls, readings: int) -> Self:
        """Return that of one trial on the robot of the profile."""
        zeros, ones = np.zeros((1, readings)), np.ones((1, readings))
        return cls(zeros, ones, ones, zeros, np.ones(1), np.ones((1, 2)), np.zeros(1))

    @classmethod
    def drawn(
        cls, options: VariationOptions, trials: int, readings: int, seed: Sequence[int]
    ) -> Self:
        """Draw it. In half of the trials all sensors rest and gain alike, as under other light."""
        draws = np.random.default_rng([*seed, _STREAM]).random((trials, 5 + 4 * readings))
        signed = np.clip((2 * draws - 1) * _STRETCH, -1, 1)
        resting, gain, distance, bearing = np.hsplit(signed[:, 5:], 4)
        alike = draws[:, :1] < 0.5
        return cls(
            resting=np.where(alike, resting[:, :1], resting) * options.resting,
            gain=options.gain ** np.where(alike, gain[:, :1], gain),
            distance=1 + distance * options.distance,
            bearing=bearing * options.bearing,
            wheel_base=1 + signed[:, 1] * options.wheel_base,
            # Never faster, since the robot's clearance is set by its longest step.
            motors=1 - (signed[:, 2:4] + 1) / 2 * options.motors,
            delayed=np.where(draws[:, 4] < options.delay, 1.0, 0.0),
        )

    def of(self, trials: NDArray[np.bool_]) -> "Variation":
        """Return that of some of its trials."""
        return Variation(*(values[trials] for values in self))
