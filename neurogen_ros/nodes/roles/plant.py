"""What every plant node offers: observations, commands, and the services of an episode."""

import logging
import math
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

from rclpy.qos import ReliabilityPolicy

from neurogen_ros.errors import NeurogenError, say
from neurogen_ros.formats.episodes import Mark, Phase, Position, Status
from neurogen_ros.network.network import Learning
from neurogen_ros.nodes.messages import topics
from neurogen_ros.nodes.messages.commands import commands_for
from neurogen_ros.nodes.messages.requests import Empty, Named, OnTrials, Reset, fingerprint
from neurogen_ros.nodes.messages.services import NotYetError
from neurogen_ros.nodes.roles.base import IDLE, NeurogenNode
from neurogen_ros.nodes.starting.discovery import announce
from neurogen_ros.nodes.starting.graph import VIEWER, claim_namespace, in_graph, namespace_taken
from neurogen_ros.plants.base import Starts
from neurogen_ros.runs.champion import Champion
from neurogen_ros.settings.parts import experiment_keys, make_task
from neurogen_ros.settings.schema import Settings
from neurogen_ros.tasks.live import LiveEpisode
from neurogen_ros.tasks.trials import Trials

_log = logging.getLogger(__name__)

_DISCOVERY_TIME = 1.5  # s to listen for a plant on another host
_INSPECTION_PERIOD = 1.0  # s


@dataclass
class EpisodeState:
    """What was asked for, and how far it has come."""

    request: Reset
    since: int  # ns; no observation of this episode is stamped earlier
    phase: Phase = "ready"
    failure: str = ""
    observations: int = 0
    began: float = field(default_factory=time.monotonic)


class PlantNode(NeurogenNode, ABC):
    """The part of a plant that is the same for simulator and robot."""

    NAME = "plant"
    KEYS: ClassVar[tuple[str, ...]] = (
        "autostart",
        "duration",
        "cmd_vel_timeout",
        "enable_stamped_cmd_vel",
    )
    command_depth = topics.DEPTH

    def __init__(self, settings: Settings, champion: Champion | None) -> None:
        super().__init__(settings, champion)
        self._claim_namespace()
        self.task = make_task(settings)
        self.plant = self.task.plant
        if not in_graph():  # else the leader says it
            say(self.plant.remarks())
        self.episode = EpisodeState(Reset(), 0, "ended")
        self._fingerprint = fingerprint(settings)
        self._commands = commands_for(self.plant, settings)
        self._observation = topics.OBSERVATION.type(name=list(self.task.ports.observations))
        self._observation.header.frame_id = self._commands.FRAME
        self._observations = self.publisher(topics.OBSERVATION)
        self._marks = self.publisher(topics.EPISODE)
        self._inspected_at, self._mismatches = 0.0, set[str]()

    @classmethod
    def used_keys(cls, *, has_champion: bool) -> set[str]:
        """Add the experiment's. It never runs a champion's network."""
        keys = super().used_keys(has_champion=has_champion) | experiment_keys()
        return keys - Learning.declared().keys() if has_champion else keys

    def run(self) -> None:
        """Compile, offer the services, and serve."""
        self.live = LiveEpisode(self.task)
        self._command_topic = replace(self._commands.topic, depth=self.command_depth)
        self._command_subscription = self.subscription(self._command_topic, self._on_command)
        self.serve("reset", Reset, self._reset)
        self.serve("start", Named, self._start)
        self.serve("stop", Named, self._stop)
        self.serve("status", Empty, lambda _: self.status())
        if self.settings.autostart:
            steps, speed = self.settings.steps_of(self.plant.period), self.settings.speed or 1.0
            self._reset(Reset(episode="autostart", steps=steps, speed=speed))
            self.begin()
        super().run()

    def poll(self) -> float:
        """Advance the plant, and now and then look for publishers that cannot reach us."""
        if time.monotonic() - self._inspected_at > _INSPECTION_PERIOD:
            self._inspected_at = time.monotonic()
            self.inspect()
        return min(IDLE, self.advance())

    @abstractmethod
    def now(self) -> int:
        """Return the plant's time in nanoseconds, which never runs backwards."""

    @abstractmethod
    def place(self, start: Starts) -> None:
        """Prepare for an episode from a start, given as an array of one."""

    @abstractmethod
    def obey(self, command: tuple[float, ...], stamp: int | None) -> None:
        """Take a command."""

    @abstractmethod
    def halt(self) -> None:
        """Stop moving."""

    @abstractmethod
    def advance(self) -> float:
        """Step if it is time, and return the seconds until it next may be."""

    def position(self) -> Position:
        """Say where its pose comes from."""
        return "true"

    def awaited(self) -> str:
        """It needs an episode, and then commands."""
        if not self.episode.since:
            return f"calls of {self.service_name('reset')} and {self.service_name('start')}"
        commands = self._command_subscription
        return "" if commands.get_publisher_count() else f"commands on {commands.topic_name}"

    def check_ready(self) -> None:
        """Raise NotYetError if lockstep could lose its first observation, or the answer to it."""
        if not self.episode.request.lockstep:
            return
        listeners = self.settings.controller + self.settings.record
        if self.settings.view:  # the viewer may be listening yet, or not
            others = self.get_subscriptions_info_by_topic(self._observations.topic_name)
            listeners += any(info.node_name == VIEWER for info in others)
        heard = self._command_subscription.get_publisher_count() or not self.settings.controller
        if self._observations.get_subscription_count() < listeners or not heard:
            raise NotYetError("no controller is connected to the plant's topics")

    def begin(self) -> None:
        """Start the episode that is ready."""
        self.episode.phase, self.episode.began = "running", time.monotonic()
        self._mark("start")

    def observe(self, values: list[float], stamp: int) -> None:
        """Publish an observation, unless the episode is complete: then end it."""
        limit = self.episode.request.steps or math.inf
        if self.live.steps >= limit or not self.live.running:
            self.end()
            return
        self._observation.header.stamp, self._observation.position = topics.stamp_of(stamp), values
        self._observations.publish(self._observation)
        self.episode.observations += 1

    def end(self, failure: str = "") -> None:
        """Stop, and mark the end. A failed episode has no measures."""
        self.halt()
        self.episode.phase, self.episode.failure = "failed" if failure else "ended", failure
        self._mark("end")

    def trials_of(self, request: OnTrials) -> Trials:
        """Return the experiment's trials for a request, if it is meant for this experiment."""
        if request.experiment not in ("", self._fingerprint):
            raise NeurogenError(
                "the plant was started with other settings; give it the same experiment"
            )
        return self.task.trials(request.purpose, request.number)

    def status(self) -> Status:
        """Describe the current episode."""
        episode = self.episode
        measures = dict(zip(self.task.MEASURES, self.live.measures, strict=True))
        return Status(
            episode=episode.request.episode,
            label=episode.request.label,
            phase=episode.phase,
            failure=episode.failure,
            since=episode.since,
            stamp=self.now(),
            steps=self.live.steps,
            observations=episode.observations,
            measures=None if episode.failure else measures,
            position=self.position(),
            robot=self._commands.robot,
            **episode.request.model_dump(include={"purpose", "number", "trial"}),
        )

    def inspect(self) -> None:
        """Name each publisher of commands whose type or reliability keeps it from being heard."""
        subscription = self._command_subscription
        if self.count_publishers(subscription.topic_name) == subscription.get_publisher_count():
            return
        expected = self._command_topic.type.__name__
        for info in self.get_publishers_info_by_topic(subscription.topic_name):
            found = info.topic_type.rpartition("/")[2]
            if found != expected:
                problem = f"is {found}, not {expected}; see enable_stamped_cmd_vel"
            elif info.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT:
                problem = "is best effort, not reliable"
            else:
                continue
            if problem not in self._mismatches:
                self._mismatches.add(problem)
                _log.warning(
                    "Ignoring %s from %s: it %s", subscription.topic_name, info.node_name, problem
                )

    def _reset(self, request: Reset) -> Status:
        if not request.episode or request.episode != self.episode.request.episode:
            if request.lockstep and not self._commands.stamped:
                raise NeurogenError("lockstep needs stamped commands; set enable_stamped_cmd_vel")
            usual = self.trials_of(request)
            count = max(request.trials or usual.count, request.trial + 1)
            starts = self.task.starts(Trials(usual.purpose, usual.number, count, usual.steps))
            if self.episode.phase == "running":
                self.end("it was reset")
            self._commands.robot = self.plant.robot_of(starts[request.trial])
            self.place(starts[request.trial : request.trial + 1])
            self.episode = EpisodeState(request, self.now())
        return self.status()

    def _start(self, request: Named) -> Status:
        self._expect(request)
        if self.episode.phase == "ready":
            self.check_ready()
            self.begin()
        return self.status()

    def _stop(self, request: Named) -> Status:
        self._expect(request)
        if self.episode.phase in ("ready", "running"):
            self.end("it was stopped" if self.episode.request.scored else "")
        return self.status()

    def _expect(self, request: Named) -> None:
        if request.episode not in ("", self.episode.request.episode):
            raise NeurogenError(f"the plant was not reset for the episode {request.episode}")

    def _on_command(self, message: Any) -> None:
        if self.episode.phase == "running":
            self.obey(*self._commands.read(message))

    def _mark(self, event: Literal["start", "end"]) -> None:
        mark = Mark(event=event, **dict(self.status()))
        self._marks.publish(topics.EPISODE.type(data=mark.model_dump_json()))

    def _claim_namespace(self) -> None:
        namespace = self.get_namespace()
        if not in_graph():  # else the graph holds it, and the leader announces
            self._claim = claim_namespace(namespace)
            announce(self.settings, namespace)
        if self.settings.discovery == "subnet":
            time.sleep(_DISCOVERY_TIME)
            if self.count_publishers(topics.OBSERVATION.name):
                raise namespace_taken(namespace)
