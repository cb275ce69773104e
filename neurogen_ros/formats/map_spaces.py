"""Pick, among the free spaces of a map, the one that its maker means the robot to be in."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from neurogen_ros.formats.world import NOTABLE

type Mask = NDArray[np.bool_]  # [row, column]
Pixel = tuple[int, int]  # row, column

_WIDEST_DOOR = 1.2  # m
_SURROUNDED = 0.9  # share of the picture's edge that is canvas, at least
_WALLED = 0.6  # share of a drawing's outline that is wall, at least


def space_at(free: Mask, pixel: Pixel, resolution: float) -> Mask:
    """Return the space that holds a free pixel. Indoors, that ends at the doors."""
    indoors = free & ~_canvas(free, resolution)
    labels, _ = ndimage.label(indoors if indoors[pixel] else free)
    return labels == labels[pixel]


def likeliest_space(free: Mask, origin: Pixel | None, resolution: float) -> tuple[Mask, str]:
    """Return a space, and if another could have been meant, the words that tell this one from it.

    Args:
        free: The map's free pixels, of which there is at least one.
        origin: The pixel at (0, 0), where the robot that made the map began.
        resolution: Metres in a pixel.
    """
    canvas = _canvas(free, resolution)
    labels, _ = ndimage.label(free & ~canvas)
    areas = np.bincount(labels.ravel())
    areas[0] = 0
    notable = areas >= NOTABLE * areas.max()
    space, which = labels == areas.argmax(), "the largest"
    if origin and notable[labels[origin]]:
        held = labels == labels[origin]
        if _is_track_round(space, held):
            which = "the track round (0, 0)"
        else:
            space, which = held, "the one that holds (0, 0)"
    if notable.sum() > 1:
        return space, f"{which} among {notable.sum()} separate spaces"
    return space, "the inside of the drawing, not the canvas round it" if canvas.any() else ""


def _canvas(free: Mask, resolution: float) -> Mask:
    """Return the free pixels round a drawing: none, if they lie among obstacles instead."""
    nothing = np.zeros_like(free)
    edge = np.concatenate([free[0], free[-1], free[:, 0], free[:, -1]])
    if edge.mean() < _SURROUNDED or free.all():
        return nothing
    # The outside is where a square as wide as a door can get from beyond the picture.
    [(rows, columns)] = ndimage.find_objects((~free).view(np.uint8))
    width = min(_WIDEST_DOOR / resolution, min(free[rows, columns].shape) / 2)
    door = 2 * int(width / 2) + 1
    blocked = ndimage.maximum_filter(np.pad(~free, door), door)
    labels, _ = ndimage.label(~blocked)
    outside = ndimage.maximum_filter(labels == labels[0, 0], door)[door:-door, door:-door]

    parts, _ = ndimage.label(~outside)
    drawing = parts == 1 + np.bincount(parts.ravel())[1:].argmax()
    outline = drawing & ~ndimage.binary_erosion(drawing)
    alone = 2 * drawing.sum() > (~outside).sum()
    hollow = free[drawing].mean() > NOTABLE
    return outside if alone and hollow and (~free[outline]).mean() >= _WALLED else nothing


def _is_track_round(space: Mask, infield: Mask) -> bool:
    """Return whether a space runs round another, and is the narrower."""
    if (space & infield).any() or not ndimage.binary_fill_holes(space)[infield].all():
        return False
    return bool(_half_width(space) < _half_width(infield))


def _half_width(space: Mask) -> int:
    return int(ndimage.distance_transform_cdt(np.pad(space, 1)).max())
