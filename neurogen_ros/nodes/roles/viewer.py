"""The viewer node, which serves the live page. It only listens, and no node waits for it."""

import asyncio
import functools
import itertools
import logging
import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from neurogen_ros.drawing import messages
from neurogen_ros.drawing.episode import FloorPlan, Stage
from neurogen_ros.drawing.film import FRAME_RATE, Camera, Film, stills_of
from neurogen_ros.formats.episodes import Mark, read_mark
from neurogen_ros.network.network import Network
from neurogen_ros.nodes.messages import topics
from neurogen_ros.nodes.messages.replies import Viewing
from neurogen_ros.nodes.messages.requests import Empty
from neurogen_ros.nodes.roles.base import NeurogenNode
from neurogen_ros.nodes.starting.graph import VIEWER
from neurogen_ros.plants.base import Plant
from neurogen_ros.process import deferred_signals
from neurogen_ros.runs.champion import Champion
from neurogen_ros.settings.parts import experiment_keys, make_task
from neurogen_ros.settings.schema import Settings
from neurogen_ros.view.curve import LiveCurve
from neurogen_ros.view.server import END, Server
from neurogen_ros.view.shows import ChampionShow, PlantShow, Show

_log = logging.getLogger(__name__)

_RATE_IN_A_SEARCH = 21  # frames a second; a browser draws them on the cores that the search needs
_FRAMES_BETWEEN_NEWS = 10  # which is the curve and the words
_NICENESS = 5
_STARTING = "Starting. The first start compiles for up to half a minute."
_PLANTS = {"sim": "In simulation", "hardware": "On the robot", "ros": "Through the robot's driver"}
_VALUES = (  # the one that marks a step comes after the others
    (topics.ACTIVATIONS, messages.named_values),
    (topics.LAMPS, messages.lamp_values),
    (topics.OBSERVATION, messages.named_values),
    (topics.POSE, messages.pose_values),
)


class Viewer(NeurogenNode):
    """Shows the plant; or while a simulated one evolves, the latest champion, simulated here."""

    NAME = VIEWER
    KEYS = ("view_port", "speed")

    def __init__(self, settings: Settings, champion: Champion | None) -> None:
        super().__init__(settings, champion)
        self._server = Server(settings.view_port)
        _log.info("Live page: %s", self._server.address)
        self._curve = LiveCurve(Path(settings.out) if settings.out else None)
        self._lines: dict[str, str] = {}  # under the title, by topic
        self._phase, self._since = "", 0
        self._camera: Camera | None = None
        self._has_ended = False
        self._replay = None if champion or settings.on_hardware else ChampionShow(settings)
        self._show: Show = self._replay or self._follow_plant()
        if not champion:
            self.subscription(replace(topics.PROGRESS, depth=topics.DEPTH), self._on_progress)
            self.subscription(topics.CHAMPION, self._on_champion)
        self.serve("status", Empty, self._status)

    @classmethod
    def used_keys(cls, *, has_champion: bool) -> set[str]:
        """Add the experiment's."""
        return super().used_keys(has_champion=has_champion) | experiment_keys()

    def run(self) -> None:
        """Serve until interrupted, at a lower priority than the work that it shows."""
        os.nice(_NICENESS)
        asyncio.run(self._serve())

    async def _serve(self) -> None:
        stopping, due, ticks = deferred_signals(), time.monotonic(), itertools.count()
        doing, rate = ("Running", FRAME_RATE) if self.champion else ("Evolving", _RATE_IN_A_SEARCH)
        where = "" if self.get_namespace() == "/" else f" in {self.get_namespace()}"
        self._server.post("title", f"{doing} {self.settings.task}{where}")
        async with self._server.serving():
            while not stopping.raised:
                self.take_all()
                if is_news_due := next(ticks) % _FRAMES_BETWEEN_NEWS == 0:
                    self.spin(0)  # for the services; it takes longer than drawing a frame
                if self._server.has_tabs and not self._has_ended:
                    self._draw(with_news=is_news_due)
                due = max(due + 1 / rate, time.monotonic())
                await asyncio.sleep(due - time.monotonic())
            if not self._has_ended:
                self._end("The run has ended.")
            await asyncio.sleep(0)

    def _draw(self, *, with_news: bool) -> None:
        if self._phase in ("finished", "stopped") and topics.CHAMPION.name in self._lines:
            self._curve.read_folder()
            film = self._replay.film() if self._replay else None
            self._end(f"The run has ended. Its results are in {self.settings.out}.", film)
            return
        if with_news:
            self._post_news()
        if shot := self._show.frame(time.monotonic()):
            camera, frame = shot
            if camera is not self._camera:
                self._camera = camera
                self._server.post("stills", stills_of(camera.pictures))
            self._server.post("frame", frame)

    def _post_news(self) -> None:
        self._server.post("status", list(self._lines.values()) or [_STARTING])
        if chart := self._curve.chart():
            self._server.post("curve", chart.svg())

    def _end(self, words: str, film: Film | None = None) -> None:
        self._lines[END], self._has_ended = words, True
        self._post_news()
        self._server.post(END, film and film.packed())

    def _status(self, _: Empty) -> Viewing:
        server, showing = self._server, self._server.has_tabs and not self._has_ended
        return Viewing(address=server.address, opened=server.was_opened, showing=showing)

    def _on_progress(self, message: Any) -> None:
        values = {pair.key: pair.value for pair in message.values}
        self._phase = values["phase"]
        self._lines[topics.PROGRESS.name] = message.message[:1].upper() + message.message[1:]
        self._curve.add(values)

    def _on_champion(self, message: Any) -> None:
        self._lines[topics.CHAMPION.name] = f"Champion: {message.message}"
        if self._replay:
            [network] = (pair.value for pair in message.values if pair.key == "network")
            self._replay.latest = Network.model_validate_json(network)

    def _follow_plant(self) -> PlantShow:
        plant = make_task(self.settings).plant
        stage = Stage("", FloorPlan()) if plant.robot else Stage("", channels=plant.ports.sensors)
        show = PlantShow(stage)
        stepping = topics.POSE if plant.robot else topics.OBSERVATION

        def on_values(topic: topics.Topic, read: Callable[[Any], Any], message: Any) -> None:
            show.hear(topic.name, read(message))
            seconds = (topics.nanoseconds_of(message.header.stamp) - self._since) / 1e9
            if topic is stepping and self._since and seconds >= 0:
                show.step(seconds, time.monotonic())

        def on_mark(message: Any) -> None:
            if (mark := read_mark(message.data)) and mark.event == "start":
                self._since = mark.since
                show.restage(title=_episode_title(mark, plant))
                self._lines.setdefault(topics.EPISODE.name, _PLANTS[self.settings.plant])

        def restage(field: str, read: Callable[[Any], Any], message: Any) -> None:
            show.restage(**{field: read(message)})

        self.subscription(topics.EPISODE, on_mark)
        latched: list[Any] = [("network", topics.NETWORK, messages.network_of)]
        if plant.robot:
            latched.append(("robot", topics.PROFILE, messages.profile_of))
        if plant.robot and self.settings.plant != "ros":  # whose surroundings we do not know
            latched.append(("plan", topics.WORLD, messages.floor_plan))
        for field, topic, read in latched:
            self.subscription(topic, functools.partial(restage, field, read))
        for topic, read_values in _VALUES:
            # Best effort, so that no publisher ever waits for us.
            lossy = replace(topic, best_effort=True, depth=1)
            self.subscription(lossy, functools.partial(on_values, topic, read_values))
        return show


def _episode_title(mark: Mark, plant: Plant) -> str:
    title = mark.label.replace("_", "-").capitalize()
    if mark.label == "run":
        title = "The robot" if plant.robot else f"The {plant.ports.plant}"
    return title if mark.position == "true" else f"{title}, placed by its {mark.position}"
