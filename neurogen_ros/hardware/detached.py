"""The driver in a process and a session of its own, so that the robot stops whatever befalls ours.

Nothing that is done to a terminal's process group reaches the driver. It stops the robot when its
caller's requests cease, and ends when their pipe closes. Each request and reply is a line of JSON.
"""

import contextlib
import dataclasses
import json
import math
import select
import subprocess
import sys
import time
from typing import Any

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.episodes import Position
from neurogen_ros.formats.profile import Wheels
from neurogen_ros.hardware.back_end import BLIND_LIMIT, Diagnosis, Reading
from neurogen_ros.hardware.driver import Driver, stop_robot
from neurogen_ros.hardware.link import Health
from neurogen_ros.process import run_program

_STARTING_TIME = 120.0  # s
_REPLY_TIME = 10.0  # s; reconnecting takes the longest, at about three


class DetachedDriver:
    """The serial back end: a ``Driver``, through the process that holds it.

    Raises:
        NeurogenError: if the robot cannot be reached, or later if that process dies or hangs.
    """

    is_polled = True
    position: Position = "odometry"

    def __init__(self, port: str, baud: int, max_speed: int, command_timeout: float) -> None:
        self._health, self._connected, self._trouble = Health(), False, 0
        self._address, self._read_at = (port, baud), -math.inf
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
        try:
            self._call("connect", port, baud, max_speed, command_timeout, patience=_STARTING_TIME)
        except BaseException:
            self.close()
            raise

    @property
    def silence(self) -> float:
        """The age of the last reading, in seconds."""
        return time.monotonic() - self._read_at

    def read(self) -> Reading | None:
        """Return the robot's values, or None if there are none."""
        fields = self._call("read")
        return fields and Reading(tuple(fields[0]), tuple(fields[1]), fields[2])

    def drive(self, wheels: Wheels) -> None:
        """Set the wheel speeds."""
        self._call("drive", *wheels)

    def close(self) -> None:
        """Stop the robot and release the port, and do it from here if the driver cannot."""
        try:
            self._process.communicate(timeout=_REPLY_TIME)
        except subprocess.TimeoutExpired:
            self._process.kill()
        if self._process.wait():
            stop_robot(*self._address)

    def diagnose(self) -> Diagnosis:
        """Say how the link has fared since this was last asked."""
        health, earlier = self._health, self._trouble
        self._trouble = health.missing_replies + health.rejected_replies + health.reboots
        values = {"port": self._address[0], **dataclasses.asdict(health)}
        if self.silence > BLIND_LIMIT:
            return Diagnosis("error", "no readings" if self._connected else "disconnected", values)
        if self._trouble > earlier:
            return Diagnosis("warn", "bad replies", values)
        return Diagnosis("ok", "connected", values)

    def _call(self, *request: Any, patience: float = _REPLY_TIME) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests
        assert replies
        with contextlib.suppress(BrokenPipeError):  # then no reply comes either
            requests.write(json.dumps(request).encode() + b"\n")
        line = replies.readline() if select.select([replies], [], [], patience)[0] else b""
        if not line:
            self._process.kill()
            raise NeurogenError("the robot's driver died or hangs")
        reply = json.loads(line)
        if "error" in reply:
            raise NeurogenError(reply["error"])
        self._health, self._connected = Health(**reply["health"]), reply["connected"]
        self._read_at = reply["read_at"]  # on a clock that all processes share
        return reply["reading"]


def _serve() -> None:
    requests = map(json.loads, sys.stdin)
    if (connect := next(requests, None)) is None:
        return
    try:
        driver = Driver(*connect[1:])
    except NeurogenError as error:
        print(json.dumps({"error": str(error)}), flush=True)
        return
    with contextlib.closing(driver):
        _reply(driver, None)
        for name, *wheels in requests:
            if name == "drive":
                driver.drive(tuple(wheels))
            _reply(driver, driver.read() if name == "read" else None)


def _reply(driver: Driver, reading: Reading | None) -> None:
    reply = {
        "reading": reading and dataclasses.astuple(reading),
        "health": dataclasses.asdict(driver.health),
        "connected": driver.connected,
        "read_at": driver.read_at,
    }
    print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    run_program(_serve)
