"""A world as users write it: walls, polygons, discs, lamps and floor patches, in metres."""

import json
from typing import Annotated, Any, Self

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from neurogen_ros.formats.documents import Model, parse_json

MAX_COORDINATE = 1e8  # m; enough for a map in UTM
MAX_POINTS = 200_000
MAX_POINTS_IN_ALL = 1_500_000  # of one experiment's worlds
MAX_LAMPS = 32
MAX_PATCHES = 200
MAX_PATCH_POINTS = 5000  # of one world
NOTABLE = 0.05  # of the largest space's area; a smaller one is a cupboard or a speck

_LISTS = ("walls", "polygons", "discs", "patches")
_LEGIBLE_POINTS = 500

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Point = tuple[Coordinate, Coordinate]


class Disc(Model):
    """A round obstacle."""

    centre: Point
    radius: float = Field(ge=0.001, le=1000)


class Lamp(Model):
    """A light that walls shade. A task file can switch it by its name."""

    centre: Point
    name: str | None = Field(None, pattern=r"^[A-Za-z]\w*$", max_length=100)
    brightness: float = Field(1.0, ge=0, le=1000)  # 1 saturates a sensor that is at the lamp
    radius: float = Field(0.25, ge=0.001, le=1000)  # m at which its light has fallen to half


class Patch(Model):
    """A disc or a polygon on the floor, which is otherwise white."""

    centre: Point | None = None
    radius: float | None = Field(None, ge=0.001, le=1000)
    points: Annotated[list[Point], Field(min_length=3, max_length=MAX_PATCH_POINTS)] | None = None
    shade: float = Field(0.0, ge=0, le=1)  # from black to white

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if not (self.centre is None) == (self.radius is None) == (self.points is not None):
            raise ValueError("a patch has either a centre and a radius, or points")
        return self


Lamps = Annotated[list[Lamp], Field(max_length=MAX_LAMPS)]
Patches = Annotated[list[Patch], Field(max_length=MAX_PATCHES)]


class Start(Model):
    """A pose; the heading is in degrees, anticlockwise from the x axis."""

    x: Coordinate
    y: Coordinate
    heading: float = Field(0.0, ge=-360, le=360)


class Placing(Model):
    """The keys that say where in a world the robot is."""

    start: Start | None = Field(
        None,
        description="`[x, y, degrees]`: where every trial starts, in place of the world's own.",
    )
    inside: Point | None = Field(
        None,
        description="`[x, y]`: a point of the space that the robot is in, if there are several.",
    )

    @property
    def point(self) -> Point | None:
        """The point that picks the robot's space, if one is given."""
        return (self.start.x, self.start.y) if self.start else self.inside


class World(Model):
    """The obstacles of a world. The robot's arena is a space that they enclose."""

    name: str = "world"
    walls: list[Annotated[list[Point], Field(min_length=2)]] = []
    polygons: list[Annotated[list[Point], Field(min_length=3)]] = []
    discs: list[Disc] = Field([], max_length=5000)
    lamps: Lamps = []
    patches: Patches = []
    start: Start | None = None
    inside: Point | None = None
    _choice: str = PrivateAttr("")

    @property
    def choice(self) -> str:
        """Which of a map's spaces this outlines, if another could have been meant."""
        return self._choice

    @property
    def named_lamps(self) -> dict[str, Lamp]:
        """Its lamps. One with no name of its own is ``lamp`` and its place in the list."""
        return {lamp.name or f"lamp{number}": lamp for number, lamp in enumerate(self.lamps)}

    @property
    def points(self) -> int:
        """Its size when it is stored, in which a disc takes as much as two points."""
        patches = sum(len(patch.points or ()) for patch in self.patches)
        return sum(map(len, self.walls + self.polygons)) + 2 * len(self.discs) + patches

    def for_yaml(self) -> dict[str, Any]:
        """Return it as plain data. Long lists become JSON text, which is far quicker to read."""
        data = self.model_dump(mode="json")
        long = _LISTS if self.points > _LEGIBLE_POINTS else ()
        return data | {key: json.dumps(data[key]) for key in long if data[key]}

    @field_validator(*_LISTS, mode="before")
    @classmethod
    def _from_text(cls, value: Any, info: ValidationInfo) -> Any:
        return parse_json(value, str(info.field_name)) if isinstance(value, str) else value

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if sum(map(len, self.walls + self.polygons)) > MAX_POINTS:
            raise ValueError(f"more than the limit of {MAX_POINTS:,} points")
        if sum(len(patch.points or ()) for patch in self.patches) > MAX_PATCH_POINTS:
            raise ValueError(f"patches: more than the limit of {MAX_PATCH_POINTS:,} points")
        if len(self.named_lamps) < len(self.lamps):
            raise ValueError("lamps: two have the same name")
        return self
