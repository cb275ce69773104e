"""A world as users write it: walls, polygons and discs, in metres."""

import json
from typing import Annotated, Any, Self

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from neurogen_ros.formats.documents import Model, parse_json

MAX_COORDINATE = 1e8  # m; enough for a map in UTM
MAX_POINTS = 200_000
MAX_POINTS_IN_ALL = 1_500_000  # of one experiment's worlds
NOTABLE = 0.05  # of the largest space's area; a smaller one is a cupboard or a speck

_OBSTACLES = ("walls", "polygons", "discs")
_LEGIBLE_POINTS = 500

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Point = tuple[Coordinate, Coordinate]


class Disc(Model):
    """A round obstacle."""

    centre: Point
    radius: float = Field(ge=0.001, le=1000)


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
    start: Start | None = None
    inside: Point | None = None
    _choice: str = PrivateAttr("")

    @property
    def choice(self) -> str:
        """Which of a map's spaces this outlines, if another could have been meant."""
        return self._choice

    @property
    def points(self) -> int:
        """Its size when it is stored, in which a disc takes as much as two points."""
        return sum(map(len, self.walls + self.polygons)) + 2 * len(self.discs)

    def for_yaml(self) -> dict[str, Any]:
        """Return it as plain data. Long lists become JSON text, which is far quicker to read."""
        data = self.model_dump(mode="json")
        long = _OBSTACLES if self.points > _LEGIBLE_POINTS else ()
        return data | {key: json.dumps(data[key]) for key in long if data[key]}

    @field_validator(*_OBSTACLES, mode="before")
    @classmethod
    def _from_text(cls, value: Any, info: ValidationInfo) -> Any:
        return parse_json(value, str(info.field_name)) if isinstance(value, str) else value

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if sum(map(len, self.walls + self.polygons)) > MAX_POINTS:
            raise ValueError(f"more than the limit of {MAX_POINTS:,} points")
        return self
