"""Readings of a flat wall at known gaps and bearings: from a table, or taken by the robot."""

import logging
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.documents import read_bytes
from neurogen_ros.formats.profile import FULL_SCALE, STOPPED, Profile, Wheels
from neurogen_ros.hardware.back_end import Reading
from neurogen_ros.hardware.detached import DetachedDriver
from neurogen_ros.hardware.protocol import SENSORS
from neurogen_ros.plants.kinematics import Odometry

_log = logging.getLogger(__name__)

GAPS = {  # m, over the part of each model's response that changes
    "khepera1": (0.012, 0.02, 0.026, 0.033, 0.05),
    "khepera2": (0.008, 0.016, 0.03, 0.06, 0.13),
}
SAMPLING_SPEED = 4
_HEADER = "sensors, angles, distances, first distance and step"
_GIVE_UP = 20.0  # s for one move


class Samples(NamedTuple):
    """One row for each time that all sensors were read."""

    gaps: NDArray[np.float64]  # m from the rim to the wall
    bearings: NDArray[np.float64]  # of the wall: degrees anticlockwise from straight ahead
    readings: NDArray[np.float64]  # [row, sensor]


def read_table(path: Path) -> Samples:
    """Read an Evorobot sample table, in counts (``.sam``) or in shares (``.sample``)."""
    return parse_table(read_bytes(path).decode("utf-8-sig", "replace"), str(path))


def parse_table(text: str, source: str) -> Samples:
    """Parse a header, then for each distance a line ``TURN k`` and a row for each angle."""
    rows: list[list[float]] = []
    for number, line in enumerate(text.splitlines(), 1):
        words = line.split()
        if not words or words[0] in ("TURN", "END"):
            continue
        expected = f"{SENSORS} readings from 0 to {FULL_SCALE}" if rows else _HEADER
        try:
            values = [float(word) for word in words]
        except ValueError:
            values = []
        if len(values) != (SENSORS if rows else 5) or not all(0 <= v <= FULL_SCALE for v in values):
            raise NeurogenError(f"{source}:{number}: expected {expected}")
        rows.append(values)
    if not rows:
        raise NeurogenError(f"{source}: empty; expected {_HEADER}")
    (sensors, angles, distances, first, step), *body = rows
    if sensors != SENSORS or min(angles, distances) < 3 or angles % 1 or distances % 1:
        raise NeurogenError(
            f"{source}: needs {SENSORS} sensors, and 3 or more angles and distances"
        )
    if len(body) != angles * distances:
        raise NeurogenError(f"{source}: has {len(body)} rows, not {angles * distances:.0f}")
    distance, angle = np.divmod(np.arange(len(body)), angles)
    readings = np.array(body)
    scale = FULL_SCALE if readings.max() <= 1 else 1
    # In a table the wall moves clockwise from row to row.
    return Samples((first + step * distance) / 1000, -360 * angle / angles, readings * scale)


def take_samples(driver: DetachedDriver, profile: Profile) -> Samples:
    """Back away from a wall that the robot touches and faces, with a full turn at each gap."""
    odometry, rows = Odometry(profile.wheel_separation), []

    def read() -> Reading:
        for _ in range(5):
            if reading := driver.read():
                odometry.update(*reading.travel, reading.seconds)
                rows.append(
                    (-odometry.pose.x, -math.degrees(odometry.pose.heading), *reading.sensors)
                )
                return reading
        raise NeurogenError("the robot stopped answering")

    def go(direction: Wheels, remaining: Callable[[], float]) -> None:
        deadline = time.monotonic() + _GIVE_UP
        while remaining() > 0:
            if time.monotonic() > deadline:
                raise NeurogenError("the robot is stuck; clear 20 cm around it, but for the wall")
            speed = SAMPLING_SPEED if remaining() > 0.004 else 1  # so as not to overshoot
            driver.drive((direction[0] * speed, direction[1] * speed))
            read()

    def turned() -> float:  # m by each wheel, anticlockwise
        return (odometry.rolled[1] - odometry.rolled[0]) / 2

    if min(read().sensors[2:4]) < profile.saturation / 2:
        raise NeurogenError("set the robot against a wall, facing it squarely, and try again")
    full_turn = math.pi * profile.wheel_separation
    for number, gap in enumerate(GAPS.get(profile.model, GAPS["khepera1"])):
        _log.info("Turning at %.0f mm from the wall", gap * 1000)
        go((-1, -1), lambda gap=gap: gap + odometry.pose.x)  # type: ignore[misc]
        # Turning each way in turn keeps an error in the wheel separation from adding up.
        if number % 2:
            go((1, -1), turned)
        else:
            go((-1, 1), lambda: full_turn - turned())
    driver.drive(STOPPED)
    table = np.array(rows, np.float64)
    return Samples(table[:, 0], table[:, 1], table[:, 2:])
