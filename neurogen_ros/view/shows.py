"""The two things that the page can show: a plant as it runs, or a champion in simulation."""

import functools
import math
from collections import deque
from typing import Any, Protocol

import numpy as np

from neurogen_ros.drawing.episode import Episode, Moment, Stage, Values
from neurogen_ros.drawing.film import FRAME_RATE, Camera, Film, FilmFrame, camera_for, steps_a_frame
from neurogen_ros.network.network import Network
from neurogen_ros.runs.replays import Replayer
from neurogen_ros.settings.schema import Settings

_LONGEST_STEP = 1.0  # s over which a movement is spread
_MARGIN = 1.0  # m round a robot that has left its map
_KEPT_MOMENTS = 500
_SHOWN_STEPS = 750  # of each trial
_SHORTEST_SHOW = 3.0  # s that a champion gets before a better one replaces it
_REST = 1.0  # s at the end of a trial


class Show(Protocol):
    """Gives frames by the clock."""

    def frame(self, now: float) -> tuple[Camera, FilmFrame] | None:
        """Return what to show at a time, and the camera that has its still pictures."""


class PlantShow:
    """Follows a plant's topics. It runs one step behind, so that it can move smoothly."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self._values: dict[str, Values] = {}  # by topic
        self._activations: Values = {}
        self._moments: deque[tuple[float, Moment]] = deque(maxlen=2)  # with when each arrived
        self._shown: deque[Moment] = deque(maxlen=_KEPT_MOMENTS)
        self._camera: Camera | None = None
        self._bounds = np.empty((0, 2))

    def restage(self, **changes: Any) -> None:
        """Change some fields of the stage, and begin a new trail."""
        self.stage, self._camera = self.stage._replace(**changes), None
        self._moments.clear()
        self._shown.clear()

    def hear(self, topic: str, values: Values) -> None:
        """Take the latest of what a topic holds."""
        if topic == "activations":
            self._activations = values
        elif all(map(math.isfinite, values.values())):
            self._values[topic] = values

    def step(self, seconds: float, now: float) -> None:
        """The plant has made a step, of which the latest values tell."""
        values = {name: value for own in self._values.values() for name, value in own.items()}
        self._moments.append((now, Moment(seconds, values)))

    def frame(self, now: float) -> tuple[Camera, FilmFrame] | None:
        """Go from the last step but one to the last, in the time that lay between them."""
        if not self._moments:
            return None
        (before, earlier), (arrived, later) = self._moments[0], self._moments[-1]
        share = min(1, (now - arrived) / max(min(arrived - before, _LONGEST_STEP), 1e-6))
        moment = earlier.towards(later, share)._replace(activations=self._activations)
        camera = self._camera_for(moment)
        self._shown.append(moment)
        return camera, camera.frame(moment)

    def _camera_for(self, moment: Moment) -> Camera:
        """Widen the view when a real robot leaves it."""
        if plan := self.stage.plan:
            if self._camera is None:
                self._bounds = plan.walls.reshape(-1, 2)
            place = np.array([moment.values["x"], moment.values["y"]])
            low, high = self._bounds.min(0, initial=np.inf), self._bounds.max(0, initial=-np.inf)
            if (place < low).any() or (place > high).any():
                self._bounds = np.vstack([self._bounds, place - _MARGIN, place + _MARGIN])
                self._camera = None
            self._bounds = np.array([self._bounds.min(axis=0), self._bounds.max(axis=0)])
        if self._camera is None:
            self._camera = Camera(self.stage, self._bounds)
            for earlier in self._shown:  # for the trail
                self._camera.frame(earlier)
        return self._camera


class ChampionShow:
    """Replays the latest champion in one held-out trial after another.

    Attributes:
        latest: Its network, once there is one.
    """

    def __init__(self, settings: Settings) -> None:
        self.latest: Network | None = None
        self._settings = settings
        self._shown: tuple[Network, Episode, Camera] | None = None
        self._trial, self._began = 0, 0.0

    def frame(self, now: float) -> tuple[Camera, FilmFrame] | None:
        """Play at ``speed``, or else as a report's replay does."""
        if self.latest is None:
            return None
        period = self._replayer.task.plant.period
        speed = self._settings.speed or steps_a_frame(period) * period * FRAME_RATE
        if self._shown is None or self._is_over(now, speed):
            self._begin(self.latest, now)
        assert self._shown
        _, episode, camera = self._shown
        last = len(episode.seconds) - 1
        step = min((now - self._began) * speed / period, last)
        moment = episode.moment(int(step)).towards(episode.moment(math.ceil(step)), step % 1)
        return camera, camera.frame(moment, speed)

    def film(self) -> Film | None:
        """Return what a tab goes on playing when the run is over."""
        return self._replayer.film(self.latest) if self.latest else None

    @functools.cached_property
    def _replayer(self) -> Replayer:
        """Loading the kernels takes a second, which is spent only if someone is watching."""
        return Replayer(self._settings)

    def _is_over(self, now: float, speed: float) -> bool:
        assert self._shown
        (network, episode, _), seconds = self._shown, now - self._began
        is_outdone = network is not self.latest and seconds > _SHORTEST_SHOW
        return is_outdone or seconds > episode.seconds[-1] / speed + _REST

    def _begin(self, network: Network, now: float) -> None:
        replayer = self._replayer
        is_same = self._shown is not None and self._shown[0] is network
        self._trial = (self._trial + 1) % replayer.task.trials("held_out").count if is_same else 0
        episode = replayer.with_neurons(network, self._trial, _SHOWN_STEPS)
        self._shown, self._began = (network, episode, camera_for(episode)), now
