"""What a plant offers to networks: named channels, from which all else about it follows."""

from dataclasses import dataclass

# The kinds of channel that something treats in a way of its own. A plant may have others.
INFRARED, BUMPER, ANGLE, MEMORY = "infrared", "bumper", "angle", "memory"
WHEEL, FORCE = "wheel", "force"


@dataclass(frozen=True)
class Channel:
    """One number that a plant senses or is commanded by.

    Attributes:
        low, high: Its range. A network sees a reading divided by ``high``.
        bearing: Its place on a robot's body, in degrees anticlockwise from straight ahead.
        title: What a chart calls it, with its unit.
    """

    name: str
    kind: str
    low: float
    high: float
    bearing: float | None = None
    title: str = ""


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
    def signed(self) -> tuple[str, ...]:
        """For each motor, the output whose whole range spans the motor's."""
        return tuple(motor.name for motor in self.motors)

    @property
    def paired(self) -> tuple[tuple[str, str], ...]:
        """For each motor, if all are wheels, two outputs whose difference is its share."""
        if any(motor.kind != WHEEL for motor in self.motors):
            return ()
        return tuple((f"{name}_forward", f"{name}_backward") for name in self.signed)
