"""Drive and read a real Khepera, and see to it that it stops."""

import contextlib
import math
import threading
import time

from neurogen_ros.formats.profile import STOPPED, Wheels
from neurogen_ros.hardware import protocol
from neurogen_ros.hardware.back_end import BLIND_LIMIT, Reading
from neurogen_ros.hardware.link import Health, LinkError, SerialLink
from neurogen_ros.hardware.protocol import PULSE, SPEED_UNIT

_STOP_REPEAT = 0.1  # s between stops until one is acknowledged
_RECONNECT_PAUSE = 0.3  # s
_COUNTER_SLACK = 0.01  # m that a wheel may seem to roll beyond its top speed


class Driver:
    """A robot that stops on connecting, on closing, and when commands or readings cease.

    The robot has no watchdog of its own. Ours is a thread, so that it also works while the caller
    is waiting for a reply or is stuck elsewhere. Commands use it through ``DetachedDriver``.
    """

    def __init__(self, port: str, baud: int, max_speed: int, command_timeout: float) -> None:
        self.health = Health()
        self._address, self._max_speed, self._timeout = (port, baud), max_speed, command_timeout
        self._link: SerialLink | None = None
        self._may_be_moving = False
        self._commanded_at = self.read_at = self._tried_at = -math.inf
        self._counters: tuple[tuple[int, ...], float, int] | None = None  # with time and reboots
        self._closed = threading.Event()
        self._connect()
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def connected(self) -> bool:
        """Whether the port is open."""
        return self._link is not None

    @property
    def silence(self) -> float:
        """The age of the last reading, in seconds."""
        return time.monotonic() - self.read_at

    def read(self) -> Reading | None:
        """Return fresh values, or None if there are none. This also reconnects."""
        if self._link is None:
            self._reconnect()
        if self._overdue():
            self.stop()
        counters = self._plausible_counters()
        counted_at = time.monotonic()
        proximity = counters and self._ask("N")
        if not (counters and proximity) or time.monotonic() - counted_at > BLIND_LIMIT:
            return None
        travel, seconds = self._travel(counters, counted_at)
        self._counters = counters, counted_at, self.health.reboots
        self.read_at = counted_at  # the sensors were read no earlier
        return Reading(proximity, travel, seconds)

    def drive(self, wheels: Wheels) -> None:
        """Set the wheel speeds, within the limit; or stop, if the robot has been blind too long."""
        self._commanded_at = time.monotonic()
        if wheels == STOPPED or self.silence > BLIND_LIMIT:
            self.stop()
            return
        self._may_be_moving = True
        limited = (max(-self._max_speed, min(self._max_speed, speed)) for speed in wheels)
        self._ask("D", *limited, tries=1)  # a second try could undo the watchdog's stop

    def stop(self) -> None:
        """Stop the wheels. The watchdog goes on trying until the robot acknowledges it."""
        self._commanded_at = -math.inf
        if self._may_be_moving and self._ask("D", *STOPPED) is not None:
            self._may_be_moving = False

    def close(self) -> None:
        """Stop the robot and release the port."""
        self._may_be_moving = True
        self.stop()
        self._closed.set()
        self._disconnect()

    def _overdue(self) -> bool:
        return time.monotonic() - self._commanded_at > self._timeout or self.silence > BLIND_LIMIT

    def _watch(self) -> None:
        while not self._closed.wait(0.01):
            link = self._link
            if link and self._may_be_moving and self._overdue():
                with contextlib.suppress(LinkError):  # the next request will find that out too
                    link.send("D", *STOPPED)
                self._closed.wait(_STOP_REPEAT)

    def _connect(self) -> None:
        self._link, self._counters = SerialLink(*self._address, self.health), None
        self._may_be_moving = True
        self.stop()

    def _reconnect(self) -> None:
        if time.monotonic() - self._tried_at >= _RECONNECT_PAUSE:
            with contextlib.suppress(LinkError):
                self._connect()
                self.health.reconnections += 1
            self._tried_at = time.monotonic()

    def _disconnect(self) -> None:
        link, self._link = self._link, None
        if link:
            link.close()

    def _ask(self, letter: str, *arguments: int, tries: int = 3) -> tuple[int, ...] | None:
        try:
            return self._link.ask(letter, *arguments, tries=tries) if self._link else None
        except LinkError:
            self._disconnect()
            return None

    def _plausible_counters(self) -> tuple[int, ...] | None:
        """Read the counters. A leap is a spoilt reply, unless a second reply bears it out."""
        counters = self._ask("H")
        if counters is None or self._counters is None or self._near(counters, *self._counters[:2]):
            return counters
        asked_at, again = time.monotonic(), self._ask("H")
        if again is not None and self._near(again, *self._counters[:2]):
            self.health.rejected_replies += 1
            return again
        if again is not None and self._near(again, counters, asked_at):
            self._counters = None  # they were reset, or the robot was pushed
            return again
        return None

    def _near(self, counters: tuple[int, ...], earlier: tuple[int, ...], since: float) -> bool:
        seconds = time.monotonic() - since
        limit = 1.5 * self._max_speed * SPEED_UNIT * seconds + _COUNTER_SLACK
        return max(map(abs, _rolled(earlier, counters))) <= limit

    def _travel(self, counters: tuple[int, ...], now: float) -> tuple[tuple[float, float], float]:
        if self._counters is None:
            return (0.0, 0.0), math.inf
        earlier, then, reboots = self._counters
        rebooted = reboots != self.health.reboots  # which zeroes the counters
        return (0.0, 0.0) if rebooted else _rolled(earlier, counters), now - then


def stop_robot(port: str, baud: int) -> None:
    """Connect just long enough to stop the robot, if it can be reached."""
    with contextlib.suppress(LinkError):
        Driver(port, baud, max_speed=0, command_timeout=0).close()


def _rolled(earlier: tuple[int, ...], later: tuple[int, ...]) -> tuple[float, float]:
    left, right = (protocol.wrapped(b - a) * PULSE for a, b in zip(earlier, later, strict=True))
    return left, right
