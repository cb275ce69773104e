"""Tell from a driver's stamps which messages are news, and when a control step is due."""

import math
import time

from neurogen_ros.hardware.back_end import BLIND_LIMIT
from neurogen_ros.hardware.ranges import BlindError

_WALL_TIME = 1e9  # s; a later stamp is a date, and an earlier one a simulator's
_DRIFT = 0.002  # by which two hosts' clocks may differ in rate
_RESTART = 1.0  # s by which stamps go back when a driver's clock was reset


class Freshness:
    """Of one topic. The driver's clock need not agree with ours.

    Attributes:
        stamp: Of the latest news, in the driver's seconds.
        arrived: When that came, in monotonic seconds.
    """

    def __init__(self) -> None:
        self.stamp = self.arrived = -math.inf
        self._least_lag = math.inf

    def check(self, stamp: float, arrived: float) -> None:
        """Raise a BlindError if a message is a repeat, or was held up on its way."""
        # A simulator began again, or a host's clock was put right. Other old dates are old news.
        is_credible = stamp < _WALL_TIME or abs(stamp - time.time()) < BLIND_LIMIT
        if stamp < self.stamp - _RESTART and is_credible:
            self.stamp, self._least_lag = -math.inf, math.inf
        if stamp <= self.stamp:
            raise BlindError("repeats an old stamp")
        if self._lateness(stamp, arrived) > BLIND_LIMIT:
            raise BlindError(f"arrives more than {BLIND_LIMIT} s late")

    def accept(self, stamp: float, arrived: float) -> None:
        """Note a message that was news, and could be read."""
        self._least_lag = arrived - stamp - self._lateness(stamp, arrived)
        self.stamp, self.arrived = stamp, arrived

    def _lateness(self, stamp: float, arrived: float) -> float:
        """Return by how much it took longer than the quickest. Simulators may run at any pace."""
        usual = self._least_lag + _DRIFT * (arrived - self.arrived)
        return max(0.0, arrived - stamp - usual) if stamp > _WALL_TIME else 0.0


class Pace:
    """Makes a step of every reading that comes about a period after the last, by their stamps."""

    def __init__(self, period: float) -> None:
        self._period = period
        self._due = self._seen = self._stepped = -math.inf

    def step(self, stamp: float) -> float | None:
        """Return the seconds since the last step, if one is due at this stamp."""
        if stamp == self._seen:
            return None
        if stamp < self._seen:
            self._due = self._seen = self._stepped = -math.inf
        # A reading that is a little early is nearer to its time than the next would be.
        slack, self._seen = min((stamp - self._seen) / 2, self._period / 4), stamp
        if stamp < self._due - slack:
            return None
        period, seconds = self._period, stamp - self._stepped
        on_time = self._due + period if math.isfinite(seconds) else math.inf
        self._due, self._stepped = min(max(on_time, stamp + period / 2), stamp + period), stamp
        return seconds
