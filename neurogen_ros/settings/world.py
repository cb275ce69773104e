"""A world as users write it: walls, polygons and discs, in metres."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from neurogen_ros.settings.documents import Model, read_yaml

MAX_COORDINATE = 1000.0  # m
MAX_POINTS = 200_000

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Point = tuple[Coordinate, Coordinate]


class Disc(Model):
    """A round obstacle."""

    centre: Point
    radius: float = Field(ge=0.001, le=MAX_COORDINATE)


class Start(Model):
    """A pose; the heading is in degrees, anticlockwise from the x axis."""

    x: Coordinate
    y: Coordinate
    heading: float = Field(0.0, ge=-360, le=360)


class World(Model):
    """The obstacles of a world. The robot's arena is a space that they enclose."""

    name: str = "world"
    walls: list[Annotated[list[Point], Field(min_length=2)]] = []
    polygons: list[Annotated[list[Point], Field(min_length=3)]] = []
    discs: list[Disc] = Field([], max_length=5000)
    start: Start | None = None
    inside: Point | None = None

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if sum(map(len, self.walls + self.polygons)) > MAX_POINTS:
            raise ValueError(f"more than the limit of {MAX_POINTS:,} points")
        return self


def read_world(path: Path) -> World:
    """Read a world file, or the YAML of a ROS map."""
    document = read_yaml(path)
    if "image" in document.data or "resolution" in document.data:
        from neurogen_ros.settings.ros_map import world_of_map  # needs NumPy, which --help does not

        document = world_of_map(document, path.parent)
    document.data.setdefault("name", path.stem)
    return document.validate(World)
