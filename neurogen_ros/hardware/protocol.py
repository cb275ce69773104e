"""The serial protocol of the Khepera I and II: one line of text each way, with no checksum."""

import re

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.profile import FULL_SCALE, Profile
from neurogen_ros.hardware.back_end import LONGEST_PERIOD

SENSORS = 8
SPEED_UNIT = 0.008  # m/s for each unit of wheel speed
PULSE = 0.00008  # m for each count of a wheel's encoder
BITS_A_CHARACTER = 11  # a start bit, eight of data, and two stop bits
MAX_SPEED = 127
COUNTER_RANGE = 2**32
BANNER_MARK = b"KHEPERA"

_COUNTER = range(-COUNTER_RANGE // 2, COUNTER_RANGE // 2)
# For each request that we send: how many numbers its reply has, and their range.
_REPLIES = {
    "D": (0, range(0)),
    "E": (2, range(-999, 1000)),
    "H": (2, _COUNTER),
    "N": (SENSORS, range(FULL_SCALE + 1)),
}
_NUMBERS = re.compile(rb"([a-z])((?:,(?:0|-?[1-9][0-9]{0,9}))*)\r\n")


def check_profile(profile: Profile) -> None:
    """Raise a NeurogenError if a profile is of a robot that cannot speak this protocol."""
    infrared = [sensor.kind for sensor in profile.sensors] == ["infrared"] * SENSORS
    units = profile.speed_unit == SPEED_UNIT and profile.saturation <= FULL_SCALE
    if not (infrared and units) or profile.period > LONGEST_PERIOD:
        raise NeurogenError(
            f"robot: a serial Khepera has {SENSORS} infrared sensors of up to {FULL_SCALE} counts, "
            f"a speed_unit of {SPEED_UNIT} and a period of at most {LONGEST_PERIOD}; "
            "another robot needs plant:=ros"
        )


def check_baud(profile: Profile, baud: int) -> None:
    """Raise a NeurogenError if a model's port is not so fast."""
    if profile.model == "khepera1" and baud > 38400:
        raise NeurogenError("baud: a Khepera I goes up to 38400; for a II, add robot:=khepera2")


def request(letter: str, *arguments: int) -> bytes:
    """Return a request, such as ``D,5,-5`` and a line feed."""
    return ",".join([letter, *map(str, arguments)]).encode() + b"\n"


def numbers_in(letter: str, line: bytes) -> tuple[int, ...] | None:
    """Return the numbers of a well-formed reply to ``letter``, however many there are."""
    match = _NUMBERS.fullmatch(line)
    if not match or match[1].decode() != letter.lower():
        return None
    return tuple(map(int, match[2].split(b",")[1:]))


def parse_reply(letter: str, line: bytes) -> tuple[int, ...] | None:
    """Return the numbers of a reply, or None unless letter, count and range are all right."""
    numbers, (count, allowed) = numbers_in(letter, line), _REPLIES[letter]
    if numbers is None or len(numbers) != count or not all(n in allowed for n in numbers):
        return None
    return numbers


def answered_letter(line: bytes) -> str | None:
    """Return the request to which a line is a valid reply, if there is one."""
    letter = line[:1].upper().decode("latin-1")
    return letter if letter in _REPLIES and parse_reply(letter, line) is not None else None


def longest_reply(letter: str) -> int:
    """Return the most characters that a valid reply has."""
    count, allowed = _REPLIES[letter]
    return 3 + count * (1 + max(len(str(allowed.start)), len(str(allowed.stop))))


def wrapped(count: int) -> int:
    """Return a count as a signed 32-bit counter holds it."""
    return (count + COUNTER_RANGE // 2) % COUNTER_RANGE - COUNTER_RANGE // 2
