"""Films: still pictures, and for each frame the layers that lie on them."""

import base64
import gzip
import json
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from neurogen_ros.drawing.episode import Episode, Moment, Stage
from neurogen_ros.drawing.graphs import NetworkPanel
from neurogen_ros.drawing.plants import CartPanel, GaugePanel, RobotPanel, is_cart
from neurogen_ros.drawing.svg import Picture
from neurogen_ros.plants.base import Floats

FRAME_RATE = 25  # a second
MOST_FRAMES = 500


class FilmFrame(NamedTuple):
    """A layer for each picture of a scene, and a caption."""

    layers: list[str]
    caption: str


class FilmScene(NamedTuple):
    """Frames that share their still pictures."""

    pictures: list[Picture]
    frames: list[FilmFrame]

    def shown(self, frame: int) -> list[Picture]:
        """Return the pictures as they look in one frame."""
        layers = self.frames[frame].layers
        return [own.under(layer) for own, layer in zip(self.pictures, layers, strict=True)]


class Film(NamedTuple):
    """Scenes that play one after another, at ``rate`` frames a second."""

    scenes: list[FilmScene]
    rate: float = FRAME_RATE

    def packed(self) -> str:
        """Return what ``player.js`` plays: JSON, compressed, in base64."""
        scenes = [{"stills": stills_of(own.pictures), "frames": own.frames} for own in self.scenes]
        data = json.dumps({"rate": self.rate, "scenes": scenes}).encode()
        return base64.b64encode(gzip.compress(data, 4, mtime=0)).decode()


class Panel(Protocol):
    """A still picture, and what moves on it."""

    @property
    def picture(self) -> Picture:
        """The part that does not move."""

    def draw(self, moment: Moment) -> str:
        """Return the layer of the next frame."""


class Camera:
    """Draws a plant and its network, frame by frame. A robot's map also holds the places given."""

    def __init__(self, stage: Stage, holding: Floats) -> None:
        self._panels: list[Panel] = []
        if stage.plan:
            self._panels.append(RobotPanel(stage, holding))
        else:
            self._panels.append(CartPanel(stage) if is_cart(stage.channels) else GaugePanel(stage))
        if stage.network:
            self._panels.append(NetworkPanel(stage.network))
        self.pictures = [panel.picture for panel in self._panels]

    def frame(self, moment: Moment, speed: float | None = None) -> FilmFrame:
        """Return the next frame. ``speed`` is that of a replay, in multiples of real time."""
        caption = f"{moment.seconds:.1f} s"
        if speed:
            caption += ", in real time" if speed == 1 else f", at {speed:.3g} times real time"
        return FilmFrame([panel.draw(moment) for panel in self._panels], caption)


def stills_of(pictures: Iterable[Picture]) -> list[Any]:
    """Return each picture for ``player.js``, with an empty one of its size for the layers."""
    return [[own.svg(), own._replace(body="").svg(aria_hidden="true")] for own in pictures]


def camera_for(episode: Episode) -> Camera:
    """Return one that has the whole of an episode in view."""
    return Camera(episode.stage, episode.path if episode.stage.plan else np.empty((0, 2)))


def steps_a_frame(period: float) -> int:
    """Return how many steps of some length a replay makes in a frame: one, or real time's."""
    return max(1, round(1 / (FRAME_RATE * period)))


def replay(episodes: Sequence[Episode], stride: int) -> Film:
    """Return a film of some episodes, with a frame for every ``stride`` steps."""
    scenes = []
    for episode in episodes:
        camera, last = camera_for(episode), len(episode.seconds) - 1
        speed = float(f"{episode.seconds[last] / max(last, 1) * stride * FRAME_RATE:.3g}")
        steps = (min(frame * stride, last) for frame in range(math.ceil(last / stride) + 1))
        frames = [camera.frame(episode.moment(step), speed) for step in steps]
        scenes.append(FilmScene(camera.pictures, frames))
    return Film(scenes)
