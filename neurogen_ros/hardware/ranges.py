"""Other people's distances as our readings. Each driver has its own way to say "nothing seen"."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurogen_ros.formats.sensors import InfraredSensor, Lidar, RangeSensor

_THYMIO_NOTHING = -1.0
_STILL_THERE = 1.0  # m; a surface this near does not vanish between two scans


class BlindError(Exception):
    """A message says nothing of what is there. Its text follows the name of the topic."""


def infrared_counts(
    sensor: InfraredSensor, saturation: int, metres: float, max_range: float
) -> float:
    """Return the counts that a profile gives at a driver's distance.

    The e-puck's drivers report true distances beyond the limits that they claim, so a distance is
    believed out to the profile's reach.
    """
    if math.isnan(metres):
        raise BlindError("gives NaN")
    nothing = metres == _THYMIO_NOTHING or metres == max_range > 0
    level = sensor.level_at(math.inf if nothing else max(metres, 0.0))
    return float(round(min(max(level, 0), saturation)))


def range_metres(sensor: RangeSensor, metres: float, max_range: float) -> float:
    """Return a driver's distance within a sensor's limits. A sonar with no echo gives zero."""
    if math.isnan(metres):
        raise BlindError("gives NaN")
    nothing = metres in (_THYMIO_NOTHING, 0) or metres >= max_range > 0
    return sensor.reach if nothing else min(max(metres, sensor.nearest), sensor.reach)


class Sectors:
    """Reduces scans, of any number of beams from any angle, to a lidar's readings."""

    def __init__(self, lidar: Lidar) -> None:
        self._lidar = lidar
        self._last = np.full(lidar.sectors, math.inf)

    def read(
        self, ranges: ArrayLike, first: float, step: float, limits: tuple[float, float]
    ) -> list[float]:
        """Return the nearest return in each sector, or the reach if it has none.

        Args:
            ranges: Metres. Zero, NaN, and what is below the lower limit are no return at all.
            first: The angle of the first beam, in radians.
            step: The angle from one beam to the next.
            limits: The scan's ``range_min`` and ``range_max``.

        Raises:
            BlindError: if no beam has a meaning, or a sector has no beam.
        """
        lidar, metres = self._lidar, np.array(ranges, np.float64)
        meant = ((metres > 0) & ~(metres < limits[0])) | (metres == -math.inf)
        if not meant.any():
            raise BlindError("is blind: no beam of it has a return")
        sectors = self._sectors_of(len(metres), first, step)
        if limits[1] > 0:
            metres[metres >= limits[1]] = math.inf
        nearest = np.full(lidar.sectors, math.nan)
        used = meant & (sectors < lidar.sectors)
        np.fmin.at(nearest, sectors[used], metres[used])
        if np.isnan(nearest).all():
            raise BlindError("is blind: no beam in the profile's field has a return")
        filled = np.where(np.isnan(nearest), self._within_a_surface(), nearest)
        self._last = nearest
        readings: list[float] = np.clip(filled, lidar.nearest, lidar.reach).tolist()
        return readings

    def _sectors_of(self, beams: int, first: float, step: float) -> NDArray[np.int64]:
        """Return each beam's sector, which is past the last for one outside the field."""
        lidar = self._lidar
        if not (math.isfinite(first) and math.isfinite(step)):
            raise BlindError("has angles that are not numbers")
        degrees = np.degrees(first + step * np.arange(beams)) + lidar.field / 2
        # The nudge keeps a beam on an edge in one sector, however float32 rounded its angle.
        sectors: NDArray[np.int64] = ((degrees + 1e-3) % 360 // lidar.width).astype(np.int64)
        missed = np.flatnonzero(np.bincount(sectors, minlength=lidar.sectors)[: lidar.sectors] == 0)
        if len(missed):
            where = f"{lidar.angles[missed[0]]:.0f}°"
            raise BlindError(f"has no beam in the sector at {where}; check the profile's field")
        return sectors

    def _within_a_surface(self) -> NDArray[np.float64]:
        """Return the last scan's range where a near surface filled three sectors; else infinity.

        Dropped beams look just like empty space, so this bridges one scan's gap in a near wall.
        """
        near = self._last < _STILL_THERE
        return np.where(near & np.roll(near, 1) & np.roll(near, -1), self._last, math.inf)
