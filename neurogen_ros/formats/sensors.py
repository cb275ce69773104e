"""The kinds of sensor that a profile may list. Bearings are degrees anticlockwise from ahead."""

import math
from collections.abc import Set
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_serializer, model_validator

from neurogen_ros.errors import nearest
from neurogen_ros.formats.documents import Model

MAX_READINGS = 64  # of one robot; each sector of a lidar is one
MAX_REACH = 10.0  # m
WIDEST_BEAM, WIDEST_SECTOR = 90, 120  # degrees

Bearing = Annotated[float, Field(ge=-180, le=180)]
Offset = Annotated[float, Field(ge=-1, le=1)]  # m from the middle of the axle
TopicName = Annotated[str, Field(pattern=r"^/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*$", max_length=200)]


class Sparse(Model):
    """A model whose files leave out the keys that are unset, or could have no effect."""

    def _idle_keys(self) -> Set[str]:
        return set()

    @model_serializer(mode="wrap")
    def _without_unset(self, serialise: Any) -> dict[str, Any]:
        values, idle = serialise(self).items(), self._idle_keys()
        return {key: value for key, value in values if value is not None and key not in idle}


class InfraredSensor(Sparse):
    """Looks outwards from the rim, and reads more counts the nearer an obstacle is.

    At a gap ``g`` below ``reach`` it reads ``baseline + gain * (1 / (g + offset)^2 - 1 /
    (reach + offset)^2)``: the inverse-square law, less what is too faint to register.
    """

    kind: Literal["infrared"] = "infrared"
    bearing: Bearing
    baseline: float = Field(ge=-20, le=500)  # counts
    gain: float = Field(gt=0, le=100)  # counts m^2
    offset: float = Field(ge=0.0001, le=0.05)  # m
    reach: float = Field(ge=0.005, le=0.15)  # m
    topic: TopicName | None = None

    def level_at(self, gap: float) -> float:
        """Return the reading at a gap in metres, with no noise and no saturation."""
        light = (min(gap, self.reach) + self.offset) ** -2 - (self.reach + self.offset) ** -2
        return self.baseline + self.gain * light

    def gap_at(self, reading: float) -> float:
        """Return the gap in metres that a reading means; infinity if it is at the baseline."""
        if reading <= self.baseline:
            return math.inf
        inverse_square = (reading - self.baseline) / self.gain + (self.reach + self.offset) ** -2
        return max(0.0, 1 / math.sqrt(inverse_square) - self.offset)


class Ranger(Sparse):
    """Reads metres, from ``nearest`` up to ``reach``, which is also its reading of nothing."""

    kind: str
    bearing: Bearing = 0.0
    reach: float = Field(ge=0.005, le=MAX_REACH)
    nearest: float = Field(0.0, ge=0)
    noise: float = Field(0.0, ge=0, le=1)  # standard deviation
    topic: TopicName | None = None

    def sees(self, reading: float) -> bool:
        """Return whether a reading, which may have been rounded to 32 bits, is of something."""
        return reading < self.reach * (1 - 1e-6)

    def is_too_near(self, reading: float) -> bool:
        """Return whether what it sees could be any nearer than it reads."""
        return reading <= self.nearest * (1 + 1e-6)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.nearest >= self.reach:
            raise ValueError("nearest is not below reach")
        return self


class RangeSensor(Ranger):
    """Reads the gap from the rim to the nearest obstacle on a ray, or in a wedge."""

    kind: Literal["range"]
    beam: float = Field(0.0, ge=0, le=WIDEST_BEAM)  # degrees, the full angle at the robot's centre


class Lidar(Ranger):
    """Reads its distance to the nearest obstacle in each of some equal sectors."""

    kind: Literal["lidar"]
    sectors: int = Field(ge=1, le=MAX_READINGS)
    field: float = Field(360.0, ge=1, le=360)  # degrees, centred on its bearing
    x: Offset = 0.0
    y: Offset = 0.0

    @property
    def width(self) -> float:
        """Of one sector, in degrees."""
        return self.field / self.sectors

    @property
    def angles(self) -> list[float]:
        """The middle of each sector, in degrees from the lidar's bearing, anticlockwise."""
        return [(index + 0.5) * self.width - self.field / 2 for index in range(self.sectors)]

    @model_validator(mode="after")
    def _sound_sectors(self) -> Self:
        if not 1 <= self.width <= WIDEST_SECTOR:
            raise ValueError(f"a sector is from 1 to {WIDEST_SECTOR} degrees wide")
        return self


class Photometer(Sparse):
    """Reads from ``dark`` to ``bright``, which may be the smaller, in units of its own."""

    kind: str
    dark: float = Field(0.0, ge=0, le=1e6)
    bright: float = Field(1.0, ge=0, le=1e6)
    noise: float = Field(0.0, ge=0, le=1e6)  # standard deviation
    topic: TopicName | None = None

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if not math.fabs(self.bright - self.dark) > 1e-6 * max(self.bright, self.dark, 1):
            raise ValueError("dark and bright are the same")
        return self


class LightSensor(Photometer):
    """Reads the light of the lamps that it faces."""

    kind: Literal["light"]
    bearing: Bearing


class FloorSensor(Photometer):
    """Reads the shade of the floor under one point of the body."""

    kind: Literal["floor"]
    x: Offset = 0.0
    y: Offset = 0.0

    @property
    def bearing(self) -> float:
        """Of that point."""
        return math.degrees(math.atan2(self.y, self.x))


# In the order of their readings in an observation.
KINDS: dict[str, type[Sparse]] = {
    "infrared": InfraredSensor,
    "range": RangeSensor,
    "lidar": Lidar,
    "light": LightSensor,
    "floor": FloorSensor,
}


def _of_its_kind(value: Any) -> Any:
    """Choose the model here, so that a mistake is not reported once for each kind."""
    if isinstance(value, Sparse):
        return value
    kind = str(value.get("kind", "infrared") if isinstance(value, dict) else "infrared")
    if kind not in KINDS:
        raise ValueError(f"no kind of sensor {kind!r:.60}; the nearest is {nearest(kind, KINDS)}")
    return KINDS[kind].model_validate(value)


Sensor = Annotated[
    InfraredSensor | RangeSensor | Lidar | LightSensor | FloorSensor, BeforeValidator(_of_its_kind)
]
