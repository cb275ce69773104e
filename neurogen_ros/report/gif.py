"""Save a film as a GIF."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import vl_convert
from PIL import Image, ImageColor

from neurogen_ros.drawing import svg
from neurogen_ros.drawing.film import Film, FilmScene
from neurogen_ros.runs.files import replacing

_CAPTION_HEIGHT = 24
_TINTS = 14  # of each colour


def write_gif(film: Film, path: Path) -> None:
    """Write a film that loops, with a rest at its end."""
    with replacing(path) as file:
        first, *rest = _images(film)
        durations = [round(1000 / film.rate)] * len(rest) + [1500]  # ms
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)


def palette_for(image: Image.Image) -> Image.Image:
    """Return the tints of our own colours, which thin lines need, and an image's commonest."""
    inks = np.array([ImageColor.getrgb(colour) for colour in svg.COLOURS])
    tints = 255 + np.linspace(0, 1, _TINTS)[:, None, None] * (inks - 255)
    own = np.unique(tints.reshape(-1, 3).round().astype(int), axis=0)
    palette = image.quantize(255 - len(own))
    palette.putpalette([*own.ravel().tolist(), *(palette.getpalette() or [])][: 3 * 255])
    return palette


def _images(film: Film) -> Iterator[Image.Image]:
    """Paint each frame whole, since the library gets colours wrong on a clear background."""
    width = svg.WIDTH * max(len(scene.pictures) for scene in film.scenes)
    height = max(own.height for scene in film.scenes for own in scene.pictures) + _CAPTION_HEIGHT

    def painted(scene: FilmScene, frame: int) -> Image.Image:
        paper = svg.tag("rect", width=width, height=round(height), fill="white")
        shown = [svg.moved(own.body, n * svg.WIDTH, 0) for n, own in enumerate(scene.shown(frame))]
        caption = scene.frames[frame].caption
        words = svg.text(width / 2, height - _CAPTION_HEIGHT / 2, caption, "middle")
        picture = svg.Picture("", "", "".join([paper, *shown, words]), height, width)
        return Image.open(io.BytesIO(vl_convert.svg_to_png(picture.svg()))).convert("RGB")

    for scene in film.scenes:
        palette = palette_for(painted(scene, -1))  # with one for all, only what moves is stored
        for frame in range(len(scene.frames)):
            yield painted(scene, frame).quantize(palette=palette, dither=Image.Dither.NONE)
