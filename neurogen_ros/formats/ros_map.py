"""Turn a ROS occupancy map into walls, with map_server's meaning for its keys."""

import math
import os
import warnings
from pathlib import Path, PureWindowsPath
from typing import Annotated, Literal, Self

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image
from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from neurogen_ros.formats.documents import Document
from neurogen_ros.formats.map_spaces import Mask, Pixel, likeliest_space, space_at
from neurogen_ros.formats.shipped import user_path
from neurogen_ros.formats.world import Lamps, Patches, Placing, Point, World

MAX_PIXELS = 25_000_000
MAX_EDGES = 200_000
# Steps finer than this are the raster's, not the wall's, and each would cost time in every step.
SMOOTHING = 0.015  # m
_UNKNOWN = 205  # the grey in which map_saver draws unknown space
_WHITE = 240  # and lighter

# map_saver writes -nan for a yaw of zero when the map's quaternion was left unset, and a
# YAML library writes that again as .nan.
Yaw = Annotated[
    float, BeforeValidator(lambda yaw: 0.0 if str(yaw).lower().lstrip("+-.") == "nan" else yaw)
]


class MapDescription(Placing):
    """The keys of a map's YAML, and our own. Like map_server, this ignores any others."""

    model_config = ConfigDict(extra="ignore")

    image: str
    resolution: float = Field(gt=0, le=10)
    origin: tuple[float, float, Yaw]
    negate: bool
    occupied_thresh: float = Field(ge=0, le=1)
    free_thresh: float = Field(ge=0, le=1)
    mode: Annotated[
        Literal["trinary", "scale", "raw"], BeforeValidator(lambda mode: str(mode).lower())
    ] = "trinary"
    lamps: Lamps = []
    patches: Patches = []

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.free_thresh > self.occupied_thresh:
            raise ValueError("free_thresh is above occupied_thresh")
        return self

    @property
    def axes(self) -> NDArray[np.float64]:
        """The directions in the world of the image's rows and of its columns."""
        cos, sin = math.cos(self.origin[2]), math.sin(self.origin[2])
        return np.array([[cos, sin], [-sin, cos]])


def world_of_map(document: Document, path: Path) -> World:
    """Outline one free space of a map; occupied and unknown space are solid."""
    description = document.validate(MapDescription)
    image = _find_image(description.image, path.parent)
    try:
        free = _free_pixels(image, description)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        reason = getattr(error, "strerror", None) or error
        raise document.fault("image", f"cannot read {image}: {reason}") from None
    if not free.any():
        raise document.fault("image", f"{image} has no free space")

    if point := description.point:
        pixel = _pixel_at(point, description, free)
        if pixel is None or not free[pixel]:
            key = "start" if description.start else "inside"
            raise document.fault(key, f"{point} is not in the map's free space")
        space, choice = space_at(free, pixel, description.resolution), ""
    else:
        origin = _pixel_at((0, 0), description, free)
        space, choice = likeliest_space(free, origin, description.resolution)

    edges = np.concatenate([_level_edges(space), _level_edges(space.T)[..., ::-1]])
    if len(edges) > MAX_EDGES:
        problem = f"{image} has more than the limit of {MAX_EDGES:,} wall pieces"
        raise document.fault("image", problem)
    outline = _outline(space, edges, description)
    walls = [shapely.get_coordinates(ring).round(6).tolist() for ring in shapely.get_rings(outline)]
    # polylabel gives the roomiest spot, where the robot fits if it fits anywhere.
    roomiest = shapely.maximum_inscribed_circle(outline, description.resolution).coords[0]
    inside = point or np.round(roomiest, 6).tolist()
    data = {"name": path.stem, "walls": walls, "start": description.start, "inside": inside}
    data |= {"lamps": description.lamps, "patches": description.patches}
    world = Document(data, document.source).validate(World)
    world._choice = choice
    return world


def _find_image(name: str, folder: Path) -> Path:
    """Return the named image, or else the one of that name in the map's own folder.

    Some savers write the whole path, which is wrong once the pair of files has been copied.
    """
    named, beside = user_path(name, folder), folder / PureWindowsPath(name).name
    return beside if beside.is_file() and not os.path.exists(named) else named


def _free_pixels(path: Path, description: MapDescription) -> Mask:
    """Return [row, column], with row 0 at the bottom of the image."""
    with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
        if image.width * image.height > MAX_PIXELS:
            raise ValueError(f"more than the limit of {MAX_PIXELS:,} pixels")
        deep = image.mode.startswith("I")  # 16 bits a pixel, which convert() would clip
        eight_bit = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8)) if deep else image
        grey, alpha = map(np.asarray, eight_bit.convert("RGBA").convert("LA").split())
    level = np.arange(256)
    if description.mode == "raw":
        occupancy = level / 100  # the level is a percentage; above 100 it means unknown
    else:
        grey = 255 - grey if description.negate else grey
        occupancy = 1 - level / 255
        for unknown in _unknown_greys(grey):
            occupancy[abs(level - unknown) <= 2] = 1  # saving it as a JPEG blurs it so much
    is_free = (occupancy <= description.free_thresh) & (occupancy < description.occupied_thresh)
    return (is_free[grey] & (alpha == 255))[::-1]


def _unknown_greys(grey: NDArray[np.uint8]) -> list[int]:
    """Return the levels that stand for unknown space, although many maps' thresholds free them.

    One is map_saver's. A map that was retouched has another round its white floor.
    """
    background = int(np.median(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])))
    return [_UNKNOWN, background] if background < _WHITE <= grey.max() else [_UNKNOWN]


def _pixel_at(point: Point, description: MapDescription, free: Mask) -> Pixel | None:
    offset = description.axes @ np.subtract(point, description.origin[:2])
    column, row = offset // description.resolution
    within = 0 <= row < free.shape[0] and 0 <= column < free.shape[1]
    return (int(row), int(column)) if within else None


def _outline(
    space: Mask, edges: NDArray[np.float64], description: MapDescription
) -> shapely.Polygon:
    """Return a connected space as a smoothed polygon, in the world's frame."""
    faces = shapely.get_parts(shapely.polygonize(shapely.linestrings(edges)))
    columns, rows = shapely.get_coordinates(shapely.point_on_surface(faces)).astype(int).T
    [face] = faces[space[rows, columns]]
    resolution, axes, corner = description.resolution, description.axes, description.origin[:2]
    smoothed = face.simplify(min(0.9, SMOOTHING / resolution))
    return shapely.transform(smoothed, lambda pixels: pixels * resolution @ axes + corner)


def _level_edges(free: Mask) -> NDArray[np.float64]:
    """Return the longest straight borders of free space along rows, as [edge, end, (x, y)]."""
    side = np.diff(np.pad(free, 1).astype(np.int8), axis=0)  # +1: free above; -1: free below
    changes = side[:, 1:] != side[:, :-1]
    rows, firsts = np.nonzero(changes & (side[:, 1:] != 0))
    _, lasts = np.nonzero(changes & (side[:, :-1] != 0))
    return np.stack([firsts, rows, lasts, rows], axis=1).reshape(-1, 2, 2).astype(float)
