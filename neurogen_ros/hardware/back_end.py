"""What the bridge needs of a real robot, however it is reached."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from neurogen_ros.formats.episodes import Position
from neurogen_ros.formats.profile import Wheels

BLIND_LIMIT = 0.45  # s without a reading after which the robot may not move
LONGEST_PERIOD = 0.2  # s; a robot that is read less often would be stopped as blind


@dataclass(frozen=True)
class Reading:
    """What the robot reported, and nothing else."""

    sensors: tuple[float, ...]  # in the order of its profile's readings
    travel: tuple[float, float]  # m by each wheel since the last reading
    seconds: float  # since the last reading
    measured: bool = True  # if not, the travel tells nothing of a stall


class Diagnosis(NamedTuple):
    """The state of a link, as ``diagnostics`` gives it."""

    level: Literal["ok", "warn", "error"]
    message: str
    values: dict[str, Any]


class BackEnd(Protocol):
    """A robot that stops by itself when commands or readings cease.

    Attributes:
        is_polled: Whether ``read`` asks the robot, once a period. If not, it keeps the pace itself.
    """

    is_polled: bool

    @property
    def position(self) -> Position:
        """Where the travel of a reading comes from."""

    @property
    def silence(self) -> float:
        """The age of the last reading, in seconds."""

    def read(self) -> Reading | None:
        """Return fresh values, or None if there are none."""

    def drive(self, wheels: Wheels) -> None:
        """Set the wheel speeds."""

    def close(self) -> None:
        """Stop the robot, and let go of it."""

    def diagnose(self) -> Diagnosis:
        """Say how the link has fared since this was last asked."""
