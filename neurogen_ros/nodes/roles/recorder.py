"""The recorder node: writes every topic of a run to a bag, and says how far it has come."""

import contextlib
import logging
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.episodes import read_mark
from neurogen_ros.nodes.messages import frames, topics
from neurogen_ros.nodes.messages.bag import BagWriter, new_bag_path, storage_file
from neurogen_ros.nodes.messages.commands import commands_for
from neurogen_ros.nodes.messages.requests import Named
from neurogen_ros.nodes.messages.sensors import driver_odometry, driver_topics, sensor_topics
from neurogen_ros.nodes.messages.services import NotYetError
from neurogen_ros.nodes.roles.base import NeurogenNode
from neurogen_ros.plants.base import Plant
from neurogen_ros.plants.kinematics import Pose
from neurogen_ros.process import deferred_signals
from neurogen_ros.runs.champion import Champion
from neurogen_ros.runs.files import writing
from neurogen_ros.settings.parts import make_task
from neurogen_ros.settings.schema import Settings

_log = logging.getLogger(__name__)

_TF = "tf2_msgs/msg/TFMessage"
_GATHERING_PERIOD = 0.01  # s between sweeps of the topics
_QUIET = 0.15  # s without a message after which no more are on their way
_LONGEST_DRAIN = 0.8  # s


class Recorder(NeurogenNode):
    """Messages are stored as they came, under the time at which they were published."""

    NAME = "recorder"
    KEYS = ("out", "plant", "task", "robot", "controller", "enable_stamped_cmd_vel")

    def __init__(self, settings: Settings, champion: Champion | None) -> None:
        if not settings.out:
            raise NeurogenError("the recorder needs out:=FOLDER")
        super().__init__(settings, champion)
        self._folder = Path(settings.out)
        plant = make_task(settings).plant
        wanted, unsure = _topics_of(settings, plant)
        from_controller = [commands_for(plant, settings).topic, topics.ACTIVATIONS, topics.NETWORK]
        unsure += [] if champion else [topics.PROGRESS, topics.CHAMPION]
        self._awaited = wanted + from_controller if settings.controller else wanted
        self._inbox: list[tuple[int, topics.Topic, bytes]] = []
        self._sources = {topic: self._listen(topic) for topic in wanted + unsure + from_controller}
        self._recorded = self.publisher(topics.RECORDED)
        self._ended, self._heard_at, self._connected_at = "", 0.0, 0.0
        self._unpaired: dict[int, dict[topics.Topic, Pose]] = {}  # by stamp
        self._has_frames = plant.robot is not None and settings.plant != "ros"  # else its driver's
        self._described: int | None = None  # the robot whose fixed frames were last written

    def run(self) -> None:
        """Record until interrupted, then take in what is still on its way and close the bag."""
        path = new_bag_path(self._folder)
        with writing(storage_file(path)), contextlib.closing(BagWriter(path)) as self._bag:
            _log.info("Recording to %s", path)
            for topic, subscription in self._sources.items():
                self._bag.add(subscription.topic_name, topic.type_name, latched=topic.latched)
            if self._has_frames:
                self._add_transforms()
            self.serve("sync", Named, self._sync)
            # An exception in the middle of a record would spoil the file, so only note a signal.
            stopping = deferred_signals()
            while not stopping.raised:
                self._sweep()
                self.spin(0)
                self.say_what_is_awaited()
                time.sleep(_GATHERING_PERIOD)
            self._heard_at = stopped_at = time.monotonic()
            while time.monotonic() < min(self._heard_at + _QUIET, stopped_at + _LONGEST_DRAIN):
                self._sweep()
                time.sleep(_GATHERING_PERIOD)

    def awaited(self) -> str:
        """It needs a plant."""
        source = self._sources[topics.OBSERVATION]
        return "" if source.get_publisher_count() else f"a plant to publish {source.topic_name}"

    def _listen(self, topic: topics.Topic) -> Any:
        def keep(data: bytes, info: dict[str, int]) -> None:
            # Another host's clock need not agree with ours.
            moment = info["received_timestamp"] if topic.best_effort else 0
            self._inbox.append((moment or info["source_timestamp"], topic, data))

        return self.subscription(replace(topic, depth=topics.DEPTH), keep, raw=True)

    def _sweep(self) -> None:
        """Write all that has arrived."""
        self.take_all()
        arrived, self._inbox = sorted(self._inbox, key=lambda item: item[0]), []
        for published, topic, data in arrived:
            self._bag.write(self._sources[topic].topic_name, published, data)
            if self._has_frames and topic in (topics.POSE, topics.ODOM):
                self._write_transforms(published, topic, data)
            elif topic == topics.EPISODE:
                mark = read_mark(self._bag.decode(data, topic.type_name).data)
                self._ended = mark.episode if mark and mark.event == "end" else ""
                if mark and self._has_frames:
                    self._write_fixed_frames(published, mark.robot)
        observations = [data for _, topic, data in arrived if topic == topics.OBSERVATION]
        if observations:
            stamp = self._bag.decode(observations[-1], topics.OBSERVATION.type_name).header.stamp
            self._recorded.publish(topics.stamp_of(topics.nanoseconds_of(stamp)))
            self._heard_at = time.monotonic()
        self._bag.flush_if_due()

    def _add_transforms(self) -> None:
        self._tf, self._static_tf = map(self.resolve_topic_name, ("tf", "tf_static"))
        self._bag.add(self._tf, _TF, latched=False)
        self._bag.add(self._static_tf, _TF, latched=True)
        self._write_fixed_frames(time.time_ns(), 0)

    def _write_fixed_frames(self, published: int, robot: int) -> None:
        if robot != self._described and robot in range(len(self.settings.robots)):
            self._described, fixed = robot, frames.fixed_frames(self.settings.robots[robot])
            zero = self._bag.types("builtin_interfaces/msg/Time")(sec=0, nanosec=0)
            message = frames.tf_message(self._bag.types, zero, fixed)
            self._bag.write(self._static_tf, published, self._bag.encode(message))

    def _write_transforms(self, published: int, topic: topics.Topic, data: bytes) -> None:
        """Derive ``tf`` from each pair of pose and odometry, which needs no ``tf2_msgs``."""
        message = self._bag.decode(data, topic.type_name)
        stamp = message.header.stamp
        pair = self._unpaired.setdefault(topics.nanoseconds_of(stamp), {})
        pair[topic] = Pose.of(message.pose.pose if topic == topics.ODOM else message.pose)
        if len(pair) == 2:
            del self._unpaired[topics.nanoseconds_of(stamp)]
            moving = frames.moving_frames(pair[topics.POSE], pair[topics.ODOM])
            transforms = frames.tf_message(self._bag.types, stamp, moving)
            self._bag.write(self._tf, published, self._bag.encode(transforms))

    def _sync(self, request: Named) -> None:
        """Succeed once every publisher is connected, and the named episode is all in the bag."""
        now = time.monotonic()
        for topic in self._awaited:
            if not self._sources[topic].get_publisher_count():
                self._connected_at = 0.0
                raise NotYetError(f"nothing publishes {topic.name} to the recorder")
        self._connected_at = self._connected_at or now
        if now - self._connected_at < _QUIET:  # publishers learn of a match a little after we do
            raise NotYetError("the recorder is connecting")
        if request.episode and request.episode != self._ended:
            raise NotYetError("the recorder has not seen the episode end")


def _topics_of(settings: Settings, plant: Plant) -> tuple[list[topics.Topic], list[topics.Topic]]:
    """Return the plant's topics, and those that its driver may or may not have."""
    own = [topics.EPISODE, topics.OBSERVATION, *([] if settings.on_hardware else [topics.CLOCK])]
    if not plant.robot:
        return [*own, topics.JOINT_STATES], []
    own += [topics.WORLD, topics.POSE, topics.DIAGNOSTICS, topics.PROFILE]
    own += [topics.LAMPS] if plant.switches() and not settings.on_hardware else []
    profile = plant.robot.profile
    if settings.plant == "ros":
        return own + [sensor.topic for sensor in driver_topics(profile)], [driver_odometry(profile)]
    own += [topics.JOINT_STATES, topics.ODOM, topics.DESCRIPTION]
    return own + [sensor.topic for sensor in sensor_topics(profile)], []
