"""The episodes that a bag holds of each robot."""

import bisect
import itertools
import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from neurogen_ros.drawing import messages
from neurogen_ros.drawing.episode import Episode, FloorPlan, Series, Stage
from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.episodes import read_mark
from neurogen_ros.formats.world import MAX_COORDINATE
from neurogen_ros.network.ports import Channel
from neurogen_ros.plants import PLANTS
from neurogen_ros.report.bag_reading import BagReader, Message

_JOINT_STATE, _STRING = "sensor_msgs/msg/JointState", "std_msgs/msg/String"
_ODOMETRY = "nav_msgs/msg/Odometry"  # under any name
_WANTED = {
    "pose": "geometry_msgs/msg/PoseStamped",
    "world": "visualization_msgs/msg/MarkerArray",
    **dict.fromkeys(("episode", "profile", "network"), _STRING),
    **dict.fromkeys(("joint_states", "observation", "lamps", "activations"), _JOINT_STATE),
}
_JOINTS = {tuple(own.name for own in plant.JOINTS): plant.JOINTS for plant in PLANTS.values()}

type _Samples = list[tuple[int, Message]]  # by stamp; only those that are shown get decoded


@dataclass
class _Namespace:
    """What a bag holds of one namespace. Of what is latched, it keeps the time of recording."""

    tracks: dict[str, _Samples] = field(default_factory=lambda: defaultdict(list))
    odometry: dict[str, _Samples] = field(default_factory=lambda: defaultdict(list))  # by topic
    latched: dict[str, _Samples] = field(default_factory=lambda: defaultdict(list))
    starts: set[tuple[int, str]] = field(default_factory=set)  # (stamp, label)
    position: str = "true"


class Span(NamedTuple):
    """The samples of one episode."""

    title: str
    samples: _Samples

    @property
    def seconds(self) -> float:
        """From the first to the last."""
        return (self.samples[-1][0] - self.samples[0][0]) / 1e9


class Recording:
    """One robot's poses, one topic of odometry, or the joints of another plant.

    Attributes:
        source: Where its positions come from, in words.
        spans: Its episodes.
    """

    def __init__(
        self, title: str, samples: _Samples, within: _Namespace, joints: Sequence[Channel] = ()
    ) -> None:
        self.title, self._within, self._joints = title, within, joints
        self._is_placed = samples is within.tracks["pose"]  # odometry is not in the map's frame
        self.source = "the true state" if joints or self._is_placed else "odometry"
        if self._is_placed and within.position != "true":
            commands = "the commands, for want of odometry"
            self.source = commands if within.position == "commands" else "odometry"
        self.spans = _spans(sorted(samples, key=itemgetter(0)), sorted(within.starts))
        others = ("observation", "lamps", "activations")
        self._others = {name: dict(within.tracks[name]) for name in others}
        self._plans: dict[int, FloorPlan] = {}

    def episode(self, span: Span, stride: int = 1, *, detailed: bool = False) -> Episode:
        """Return every ``stride`` samples. With detail, it has the readings and the neurons."""
        read = messages.named_values if self._joints else messages.pose_values
        rows = [(stamp, read(message.decoded())) for stamp, message in span.samples[::stride]]
        rows = [(stamp, row) for stamp, row in rows if all(map(_is_sound, row.values()))]
        if not rows:
            raise NeurogenError(f"{self.title}: no position of '{span.title}' is a number")
        stamps, series = [stamp for stamp, _ in rows], _columns([row for _, row in rows])
        if detailed:
            readings = self._at(stamps, "observation", messages.named_values)
            series = {**series, **{n: own for n, own in readings.items() if n not in series}}
        series = {**series, **self._at(stamps, "lamps", messages.lamp_values)}
        activations = self._at(stamps, "activations", messages.named_values) if detailed else {}
        seconds = (np.array(stamps) - stamps[0]) / 1e9
        return Episode(self._stage(span, bool(activations)), seconds, series, activations)

    def _at(self, stamps: list[int], topic: str, read: Any) -> Series:
        heard = self._others[topic]
        return _columns([read(heard[own].decoded()) if own in heard else {} for own in stamps])

    def _stage(self, span: Span, has_neurons: bool) -> Stage:
        # What a node latches for an episode can be recorded a moment after its first sample.
        middle = span.samples[len(span.samples) // 2][1].recorded
        world, profile, network = (
            next((own for at, own in self._within.latched[name][::-1] if at <= middle), None)
            for name in ("world", "profile", "network")
        )
        stage = Stage(span.title, channels=self._joints)
        if network and has_neurons:
            stage = stage._replace(network=messages.network_of(network.decoded()))
        if self._joints:
            return stage
        plan = FloorPlan()
        if world and self._is_placed:
            if world.recorded not in self._plans:
                self._plans[world.recorded] = messages.floor_plan(world.decoded())
            plan = self._plans[world.recorded]
        return stage._replace(plan=plan, robot=profile and messages.profile_of(profile.decoded()))


def bag_in(source: Path) -> Path:
    """Return the bag that a path means, which for a run's folder is the one inside."""
    return source / "bag" if (source / "bag").is_dir() else source


def read_recordings(source: Path) -> tuple[list[Recording], str]:
    """Return the true poses where the bag has them, or else odometry, or else a plant's joints.

    Also return, and log, what is to be said of any damage.
    """
    bag, namespaces = BagReader(source), defaultdict[str, _Namespace](_Namespace)
    for message in bag.messages(_is_wanted):
        namespace, _, name = message.topic.rpartition("/")
        _keep(namespaces[namespace], name, message)
    found = [own for name, held in namespaces.items() for own in _recordings(name or "/", held)]
    if not found:
        nothing = "the bag has no pose, odometry or known joints to draw"
        raise NeurogenError(f"{source}: {next(iter(bag.damage), nothing)}")
    warning = f"{'; '.join(bag.damage)}. Only what could be read is shown." if bag.damage else ""
    if warning:
        logging.getLogger(__name__).warning("%s", warning)
    return found, warning


def _is_wanted(topic: str, type_name: str) -> bool:
    return type_name in (_ODOMETRY, _WANTED.get(topic.rpartition("/")[2]))


def _keep(namespace: _Namespace, name: str, message: Message) -> None:
    if message.type_name == _ODOMETRY:
        namespace.odometry[message.topic].append((message.stamp, message))
    elif name == "episode":
        if (mark := read_mark(message.decoded().data)) and mark.event == "start":
            namespace.starts.add((mark.since, mark.label))
            namespace.position = mark.position
    elif name in ("world", "profile", "network"):
        namespace.latched[name].append((message.recorded, message))
    else:
        namespace.tracks[name].append((message.stamp, message))


def _recordings(name: str, held: _Namespace) -> list[Recording]:
    title = f"Namespace {name}"
    if poses := held.tracks["pose"]:
        return [Recording(title, poses, held)]
    if held.odometry:
        return [Recording(topic, samples, held) for topic, samples in held.odometry.items()]
    by_joints = defaultdict(list)
    for stamp, message in held.tracks["joint_states"]:
        if joints := _JOINTS.get(tuple(messages.named_values(message.decoded()))):
            by_joints[joints].append((stamp, message))
    return [Recording(title, samples, held, joints) for joints, samples in by_joints.items()]


def _spans(samples: _Samples, starts: list[tuple[int, str]]) -> list[Span]:
    starts = [start for start in starts if start[0] <= samples[-1][0]]
    if not starts or starts[0][0] > samples[0][0]:
        starts.insert(0, (samples[0][0], "recording"))
    cuts = [bisect.bisect_left(samples, stamp, key=itemgetter(0)) for stamp, _ in starts]
    bounds = itertools.pairwise([*cuts, len(samples)])
    return [
        Span(f"{number}. {label}", samples[first:end])
        for number, ((_, label), (first, end)) in enumerate(zip(starts, bounds, strict=True), 1)
        if end > first
    ]


def _is_sound(number: float) -> bool:
    """A filter that has diverged publishes NaN, or worse."""
    return abs(number) <= MAX_COORDINATE


def _columns(rows: list[dict[str, float]]) -> Series:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: np.array([row.get(name, np.nan) for row in rows]) for name in names}
