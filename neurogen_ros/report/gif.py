"""Save a film as a GIF."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import vl_convert
from PIL import Image, ImageColor

from neurogen_ros.drawing import svg
from neurogen_ros.drawing.film import Film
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
    """Paint each scene's still pictures once, since they have nearly all of the lines."""
    columns = max(len(scene.pictures) for scene in film.scenes)
    height = max(own.height for scene in film.scenes for own in scene.pictures) + _CAPTION_HEIGHT
    width = columns * svg.WIDTH

    def painted(layers: Iterable[str], more: str = "") -> Image.Image:
        body = "".join(svg.moved(own, n * svg.WIDTH, 0) for n, own in enumerate(layers)) + more
        picture = svg.Picture("", "", body, height, width)
        image = Image.open(io.BytesIO(vl_convert.svg_to_png(picture.svg())))
        # The library leaves its colours multiplied by their opacity.
        return Image.frombytes("RGBa", image.size, image.tobytes()).convert("RGBA")

    for scene in film.scenes:
        still = painted(own.body for own in scene.pictures)
        still = Image.alpha_composite(Image.new("RGBA", still.size, "white"), still)
        palette = None
        for layers, caption in [scene.frames[-1], *scene.frames]:
            words = svg.text(width / 2, height - _CAPTION_HEIGHT / 2, caption, "middle")
            image = Image.alpha_composite(still, painted(layers, words)).convert("RGB")
            if palette is None:  # with one for all, only what moves is stored again
                palette = palette_for(image)
            else:
                yield image.quantize(palette=palette, dither=Image.Dither.NONE)
