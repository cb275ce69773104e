"""The simulated robot behind a pseudo-terminal, at a baud rate's pace and with chosen faults."""

import contextlib
import json
import math
import os
import random
import re
import select
import tempfile
import time
import tty
from collections import deque
from pathlib import Path
from typing import IO

from neurogen_ros.formats.shipped import user_path
from neurogen_ros.hardware import protocol
from neurogen_ros.hardware.firmware import TICK, Firmware
from neurogen_ros.process import deferred_signals
from neurogen_ros.runs.files import writing
from neurogen_ros.settings.tools import Emulation, Faults

_LONGEST_REQUEST = 256
_NOISE = bytes(byte for byte in range(256) if byte not in b"0123456789,-\n")


class Terminal:
    """Our end of a pseudo-terminal, whose other end is at ``path``."""

    def __init__(self) -> None:
        # Holding the other end open lets clients come and go.
        self._ours, self._theirs = os.openpty()
        tty.setraw(self._theirs)
        os.set_blocking(self._ours, False)
        self.path = os.ttyname(self._theirs)

    def read(self, timeout: float) -> bytes:
        """Return what arrives within a time."""
        ready, _, _ = select.select([self._ours], [], [], max(0.0, timeout))
        return os.read(self._ours, 4096) if ready else b""

    def write(self, data: bytes) -> None:
        """Send bytes. Like a wire, this loses what nobody takes."""
        with contextlib.suppress(BlockingIOError):
            os.write(self._ours, data)

    def close(self) -> None:
        """Hang up."""
        os.close(self._ours)
        os.close(self._theirs)


class Emulator:
    """Moves bytes and the robot through real time.

    Attributes:
        path: What a client opens. If the cable is to be pulled, it is a link in ``folder`` that
            follows the terminal, as udev's names do.
    """

    def __init__(self, settings: Emulation, folder: Path, log: IO[str] | None = None) -> None:
        self.firmware, self.faults, self._log = Firmware(settings), settings.faults, log
        self._character = protocol.BITS_A_CHARACTER / settings.baud  # s
        self._rng = random.Random(settings.seed)
        self._link = folder / "khepera"
        self._terminal: Terminal | None = None
        self._partial = b""
        self._requests: deque[tuple[float, bytes]] = deque()  # with when each will have crossed
        self._replies: deque[tuple[float, bytes]] = deque()
        self._plug_in()
        self.path = str(self._link if self.faults.unplug_at is not None else self._link.readlink())
        self._ticked = began = time.monotonic()
        self._send(began, self.firmware.reboot())
        self._events = []
        if self.faults.banner_at is not None:
            self._events.append((began + self.faults.banner_at, self.reboot))
        if self.faults.mute_at is not None:
            self._events.append((began + self.faults.mute_at, self._mute))
        if self.faults.unplug_at is not None:
            out = began + self.faults.unplug_at
            self._events += [(out, self.unplug), (out + self.faults.unplug_for, self._plug_in)]
        self._events.sort(key=lambda event: event[0])

    def poll(self) -> None:
        """Wait for a request or for the next thing that is due, and deal with it."""
        queues = self._requests, self._replies
        wait = min([self._ticked + TICK, *(q[0][0] for q in queues if q)]) - time.monotonic()
        if self._terminal:
            self._receive(self._terminal.read(wait))
        else:
            time.sleep(max(0.0, wait))
        now = time.monotonic()
        while self._ticked + TICK <= now:
            self._ticked += TICK
            self.firmware.tick()
        while self._events and self._events[0][0] <= now:
            self._events.pop(0)[1]()
        while self._requests and self._requests[0][0] <= now:
            self._answer(*self._requests.popleft())
        while self._terminal and self._replies and self._replies[0][0] <= now:
            self._terminal.write(self._replies.popleft()[1])

    def reboot(self) -> None:
        """Reset the robot, as a dip in its power does."""
        self._send(time.monotonic(), self.firmware.reboot())

    def unplug(self) -> None:
        """Pull the cable. The robot drives on."""
        if self._terminal:
            self._link.unlink()
            self._terminal.close()
        self._terminal = None

    def _mute(self) -> None:
        self.faults = self.faults.model_copy(update={"drop": 1.0})

    def _plug_in(self) -> None:
        self._replies.clear()
        self._terminal = Terminal()
        self._link.symlink_to(self._terminal.path)

    def _receive(self, data: bytes) -> None:
        *lines, partial = re.split(rb"[\r\n]", self._partial + data)
        self._partial = partial[-_LONGEST_REQUEST:]
        for line in filter(None, lines):
            start = max(time.monotonic(), self._requests[-1][0] if self._requests else 0)
            self._requests.append((start + (len(line) + 1) * self._character, line))

    def _answer(self, now: float, request: bytes) -> None:
        reply = self.firmware.answer(request)
        if self._log:
            entry = {"request": request.decode("latin-1"), "reply": reply.decode().strip()}
            print(json.dumps({"time": now, **entry}), file=self._log, flush=True)
        late = self._rng.random() < self.faults.late
        self._send(now + late * self.faults.late_by, _spoilt(reply, self.faults, self._rng))

    def _send(self, now: float, reply: bytes) -> None:
        start = max(now, self._replies[-1][0] if self._replies else 0)
        self._replies.append((start + len(reply) * self._character, reply))


def emulate(settings: Emulation) -> None:
    """Print the path, serve until the time is up or Ctrl-C, and print how the robot fared."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="neurogen_ros-")))
        log = None
        if settings.log:
            stack.enter_context(writing(user_path(settings.log)))
            log = stack.enter_context(user_path(settings.log).open("x"))
        emulator = Emulator(settings, folder, log)
        end = time.monotonic() + (settings.duration or math.inf)
        stopping = deferred_signals()
        print(emulator.path, flush=True)
        while time.monotonic() < end and not stopping.raised:
            emulator.poll()
        robot = emulator.firmware.robot
        metres = float(robot.travel.mean())
        print(json.dumps({"contacts": robot.contacts, "metres": metres, "pose": robot.pose}))


def _spoilt(reply: bytes, faults: Faults, rng: random.Random) -> bytes:
    """Lose a reply, cut it short, or turn one byte into noise, as framing errors do."""
    draw, place = rng.random(), rng.randrange(len(reply) - 2)
    if draw < faults.drop:
        return b""
    if draw < faults.drop + faults.garble / 2:
        return reply[:place]
    if draw < faults.drop + faults.garble:
        return reply[:place] + bytes([rng.choice(_NOISE)]) + reply[place + 1 :]
    return reply
