"""Requests and checked replies over a serial port."""

import contextlib
import errno
import termios
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

import serial

from neurogen_ros.errors import NeurogenError
from neurogen_ros.hardware import protocol
from neurogen_ros.hardware.protocol import SENSORS

REPLY_SLACK = 0.04  # s beyond the time on the wire: the robot's delay, and a USB adapter's
_QUIET = 0.1  # s of silence that ends a drain
_LONGEST_DRAIN = 1.5  # s
_LONGEST_LINE = 200
_QUESTIONS = "EHN"  # requests that change nothing, the shortest reply first


class LinkError(NeurogenError):
    """The port is gone, or the robot does not answer."""


@dataclass
class Health:
    """What has happened on the link, over all connections."""

    replies: int = 0
    missing_replies: int = 0
    rejected_replies: int = 0
    reboots: int = 0
    reconnections: int = 0


class SerialLink:
    """An open port to a Khepera I or II. A device is locked against others who ask for its lock.

    Replies come in order, but may be lost or late, and carry only the letter of their request.
    So each is taken to answer the oldest request that it could, and counts only if that was sent
    by the present call of ``ask``.

    Raises:
        LinkError: if the port cannot be opened, or nothing answers.
        NeurogenError: if a later model answers.
    """

    def __init__(self, port: str, baud: int, health: Health) -> None:
        self.port, self.health = port, health
        self._character = protocol.BITS_A_CHARACTER / baud  # s
        self._writing = threading.Lock()
        self._pending = b""
        self._unanswered = ""  # the letters of such requests, the oldest first
        try:
            self._serial = serial.serial_for_url(
                port, baud, stopbits=2, timeout=0.005, exclusive=True
            )
        except (OSError, ValueError) as error:
            busy = getattr(error, "errno", None) in (errno.EAGAIN, errno.EBUSY)
            reason = "another program has it open" if busy else error
            raise LinkError(f"port: cannot open {port}: {reason}") from None
        try:
            # A USB adapter otherwise holds each reply back for 16 ms. Other ports lack the switch.
            with contextlib.suppress(AttributeError, ValueError):
                self._serial.set_low_latency_mode(True)
            self._identify(baud)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Release the port."""
        with self._writing:
            self._serial.close()

    def send(self, letter: str, *arguments: int) -> None:
        """Write a request and await nothing. Any thread may."""
        with self._writing, self._port_errors():
            self._unanswered += letter
            self._serial.write(protocol.request(letter, *arguments))

    def ask(self, letter: str, *arguments: int, tries: int = 3) -> tuple[int, ...] | None:
        """Return the numbers of a valid and fresh reply, or None if no try brought one."""
        in_step = letter not in self._unanswered  # then a reply to any of these tries is fresh
        for attempt in range(tries):
            urgent = attempt == 0 and letter not in _QUESTIONS
            if not (in_step or urgent):
                self._ask_once(self._clearing_question())
                in_step = letter not in self._unanswered
                if not in_step:
                    continue
            if (numbers := self._ask_once(letter, *arguments, in_step=in_step)) is not None:
                return numbers
        return None

    def _clearing_question(self) -> str:
        """Return the request whose reply would show the most earlier ones to be over."""
        return max(_QUESTIONS, key=lambda letter: len(self._unanswered.partition(letter)[0]))

    def _ask_once(
        self, letter: str, *arguments: int, in_step: bool = False
    ) -> tuple[int, ...] | None:
        characters = len(protocol.request(letter, *arguments)) + protocol.longest_reply(letter)
        for line in self._exchange(characters, letter, *arguments):
            numbers = protocol.parse_reply(letter, line)
            if numbers is not None and (in_step or letter not in self._unanswered):
                self.health.replies += 1
                return numbers
            self.health.rejected_replies += 1
            if numbers is None and line.startswith(letter.lower().encode() + b","):
                return None  # ours, but spoilt; any other line may be a late answer to another
        self.health.missing_replies += 1
        return None

    def _exchange(self, characters: int, letter: str, *arguments: int) -> Iterator[bytes]:
        """Drop what is waiting, send a request, and yield lines until its reply is overdue."""
        for line in (self._pending + self._read(wait=False)).splitlines(keepends=True):
            self._note(line)
        self._pending = b""
        self.send(letter, *arguments)
        deadline = time.monotonic() + characters * self._character + REPLY_SLACK
        while True:
            overdue = time.monotonic() > deadline  # read once more, in case it was we who slept
            self._pending = (self._pending + self._read(wait=not overdue))[-4 * _LONGEST_LINE :]
            while b"\n" in self._pending:
                line, self._pending = self._pending.split(b"\n", 1)
                self._note(line + b"\n")
                yield line + b"\n"
            if overdue:
                return

    def _read(self, *, wait: bool) -> bytes:
        with self._port_errors():
            data: bytes = self._serial.read(1) if wait else b""
            while self._serial.in_waiting and len(data) < 2**16:
                data += self._serial.read(self._serial.in_waiting)
        return data

    def _note(self, line: bytes) -> None:
        """Count a reboot, or strike off the request that a line answers and all before it."""
        self.health.reboots += protocol.BANNER_MARK in line
        letter = protocol.answered_letter(line)
        with self._writing:
            if letter and letter in self._unanswered:
                self._unanswered = self._unanswered.partition(letter)[2]

    def _identify(self, baud: int) -> None:
        """Use only ``N`` and ``B``, which are safe to send to any Khepera, as ``D`` is not."""
        last_heard = began = time.monotonic()
        while time.monotonic() < min(last_heard + _QUIET, began + _LONGEST_DRAIN):
            if self._read(wait=True):
                last_heard = time.monotonic()
        for _ in range(6):
            for line in self._exchange(_LONGEST_LINE // 2, "N"):
                if protocol.parse_reply("N", line):
                    return
                if line.startswith(b"n,") and line.count(b",") > SENSORS + 2:
                    raise NeurogenError(
                        f"port: {self.port} leads to a {self._later_model()}, which gives the same "
                        "commands other meanings; only the Khepera I and II are supported"
                    )
        raise LinkError(
            f"port: no Khepera answers on {self.port} at {baud} baud; "
            "check the cable, the power, and that the robot's mode gives this rate"
        )

    def _later_model(self) -> str:
        for line in self._exchange(_LONGEST_LINE // 2, "B"):
            if line.startswith(b"b,"):
                return "Khepera IV" if line[2:3].isalpha() else "Khepera III"
        return "Khepera III or IV"

    @contextlib.contextmanager
    def _port_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, TypeError, termios.error) as error:  # pyserial, on a vanished device
            raise LinkError(f"port: lost {self.port}: {error}") from None
