"""Turn a ROS occupancy map into walls, with map_server's meaning for every key."""

import math
import warnings
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image
from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from neurogen_ros.settings.documents import Document, Model
from neurogen_ros.settings.shipped import user_path

MAX_PIXELS = 25_000_000
MAX_EDGES = 200_000
# Steps finer than this are the raster's, not the wall's, and each would cost time in every step.
SMOOTHING = 0.015  # m

# map_saver writes -nan for a yaw of zero when the map's quaternion was left unset.
Yaw = Annotated[float, BeforeValidator(lambda yaw: 0.0 if yaw in ("nan", "-nan") else yaw)]


class MapDescription(Model):
    """The keys of a map's YAML. Like map_server, this ignores any others."""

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

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.free_thresh > self.occupied_thresh:
            raise ValueError("free_thresh is above occupied_thresh")
        return self


def world_of_map(document: Document, folder: Path) -> Document:
    """Outline the largest free space of a map; occupied and unknown space are solid."""
    description = document.validate(MapDescription)
    image = user_path(description.image, folder)
    try:
        free = _free_pixels(image, description)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        reason = getattr(error, "strerror", None) or error
        raise document.fault("image", f"cannot read {image}: {reason}") from None
    edges = np.concatenate([_level_edges(free), _level_edges(free.T)[..., ::-1]])
    if not 0 < len(edges) <= MAX_EDGES:
        problem = f"more than the limit of {MAX_EDGES:,} wall pieces"
        raise document.fault("image", f"{image} has {problem if len(edges) else 'no free space'}")

    faces = shapely.get_parts(shapely.polygonize(shapely.linestrings(edges)))
    columns, rows = shapely.get_coordinates(shapely.point_on_surface(faces)).astype(int).T
    space = max(faces[free[rows, columns]], key=shapely.area)
    space = space.simplify(min(0.9, SMOOTHING / description.resolution))

    x, y, yaw = description.origin
    axes = np.array([[math.cos(yaw), math.sin(yaw)], [-math.sin(yaw), math.cos(yaw)]])
    space = shapely.transform(space, lambda pixels: pixels * description.resolution @ axes + (x, y))
    walls = [shapely.get_coordinates(ring).round(6).tolist() for ring in shapely.get_rings(space)]
    # polylabel gives the roomiest spot, where the robot fits if it fits anywhere.
    roomiest = shapely.maximum_inscribed_circle(space, description.resolution).coords[0]
    return Document({"walls": walls, "inside": np.round(roomiest, 6).tolist()}, document.source)


def _free_pixels(path: Path, description: MapDescription) -> NDArray[np.bool_]:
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
        occupancy = level / 255 if description.negate else 1 - level / 255
    is_free = (occupancy <= description.free_thresh) & (occupancy < description.occupied_thresh)
    return (is_free[grey] & (alpha == 255))[::-1]


def _level_edges(free: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Return the longest straight borders of free space along rows, as [edge, end, (x, y)]."""
    side = np.diff(np.pad(free, 1).astype(np.int8), axis=0)  # +1: free above; -1: free below
    changes = side[:, 1:] != side[:, :-1]
    rows, firsts = np.nonzero(changes & (side[:, 1:] != 0))
    _, lasts = np.nonzero(changes & (side[:, :-1] != 0))
    return np.stack([firsts, rows, lasts, rows], axis=1).reshape(-1, 2, 2).astype(float)
