"""What a plant offers to networks: named channels, from which all else about it follows."""

from dataclasses import dataclass
from typing import NamedTuple

# The kinds of channel that something treats in a way of its own. A plant may have others.
INFRARED, RANGE, LIGHT, FLOOR, BUMPER = "infrared", "range", "light", "floor", "bumper"
ANGLE, MEMORY, WHEEL, FORCE = "angle", "memory", "wheel", "force"

DISTANCES = (INFRARED, RANGE)


class Scale(NamedTuple):
    """The readings that a network gets as 0 and as 1. Between them it is linear in the reading.

    Attributes:
        shift: A range's input is instead the square of what is linear in ``1 / (reading + shift)``,
            so that one near table leg outweighs a far wall.
    """

    zero: float
    one: float
    shift: float = 0.0


@dataclass(frozen=True)
class Channel:
    """One number that a plant senses or is commanded by.

    Attributes:
        low, high: Its range. The input of its name is a reading divided by ``high``.
        bearing: Its place on a robot's body, in degrees anticlockwise from straight ahead.
        title: What a chart calls it, with its unit.
        scales: One for each robot of the experiment, if it has a ``scaled`` input too.
        length: In metres, of the pole whose angle it is.
    """

    name: str
    kind: str
    low: float
    high: float
    bearing: float | None = None
    title: str = ""
    scales: tuple[Scale, ...] = ()
    length: float = 0.0

    @property
    def scaled(self) -> str | None:
        """The name of the input that gives its reading in terms of the robot's profile."""
        if not self.scales:
            return None
        return f"{self.name}_near" if self.kind in DISTANCES else f"{self.name}_bright"


@dataclass(frozen=True)
class Ports:
    """A plant's channels.

    Attributes:
        plant: Its name, for messages.
        sensors: In the order of an observation.
        motors: In the order of a command. A wheel takes whole numbers.
        withheld: The names of the sensors that evolved networks do not get as inputs.
    """

    plant: str
    sensors: tuple[Channel, ...]
    motors: tuple[Channel, ...]
    withheld: tuple[str, ...] = ()

    @property
    def observations(self) -> dict[str, float]:
        """The full scale of each sensor, by name and in order."""
        return {sensor.name: sensor.high for sensor in self.sensors}

    @property
    def inputs(self) -> dict[str, Channel]:
        """The sensor behind each input that a network may have."""
        names = ((name, own) for own in self.sensors for name in (own.name, own.scaled))
        return {name: sensor for name, sensor in names if name}

    @property
    def signed(self) -> tuple[str, ...]:
        """For each motor, the output whose whole range spans the motor's."""
        return tuple(motor.name for motor in self.motors)

    @property
    def paired(self) -> tuple[tuple[str, str], ...]:
        """For each motor, if all are wheels, two outputs whose difference is its share."""
        if any(motor.kind != WHEEL for motor in self.motors):
            return ()
        return tuple((f"{name}_forward", f"{name}_backward") for name in self.signed)
