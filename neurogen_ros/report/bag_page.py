"""The page of a bag: the trajectory of each episode."""

import bisect
import logging
from collections import defaultdict
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path as FilePath
from typing import Any

import numpy as np

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.episodes import read_mark
from neurogen_ros.network.ports import Channel
from neurogen_ros.plants import PLANTS
from neurogen_ros.report.bag_reading import BagReader
from neurogen_ros.report.page import Page, Section, picture, table
from neurogen_ros.report.trajectories import Path, paths_picture, traces_picture

_MOST_EPISODES = 12
_MOST_POINTS = 20_000  # of each
_WANTED = {
    "pose": "geometry_msgs/msg/PoseStamped",
    "joint_states": "sensor_msgs/msg/JointState",
    "world": "visualization_msgs/msg/MarkerArray",
    "episode": "std_msgs/msg/String",
}
_ODOMETRY = "nav_msgs/msg/Odometry"  # under any name

Samples = list[tuple[float, ...]]  # each is a stamp, then values


@dataclass
class _Robot:
    """What a bag holds of one namespace."""

    poses: Samples = field(default_factory=list)
    joints: dict[tuple[Channel, ...], Samples] = field(default_factory=lambda: defaultdict(list))
    odometry: dict[str, Samples] = field(default_factory=lambda: defaultdict(list))  # by topic
    starts: list[tuple[int, str]] = field(default_factory=list)  # (stamp, label)
    worlds: list[tuple[int, Any]] = field(default_factory=list)  # (stamp, walls)
    position: str = "true"


def bag_page(source: FilePath) -> Page:
    """Draw the true pose where the bag has it, or else odometry, or else a plant's joints."""
    if (source / "bag").is_dir():
        source = source / "bag"
    bag, robots = BagReader(source), defaultdict[str, _Robot](_Robot)
    for topic, type_name, message in bag.messages(_is_wanted):
        namespace, _, name = topic.rpartition("/")
        if type_name == _ODOMETRY:
            robots[namespace].odometry[topic].append(_place(message.header, message.pose.pose))
        else:
            _keep(robots[namespace], name, message)
    sections = [part for name, robot in robots.items() for part in _sections(name or "/", robot)]
    if not sections:
        nothing = "the bag has no pose, odometry or known joints to draw"
        raise NeurogenError(f"{source}: {next(iter(bag.damage), nothing)}")
    if bag.damage:
        warning = f"{'; '.join(bag.damage)}. Only what could be read is drawn."
        logging.getLogger(__name__).warning("%s", warning)
        sections.insert(0, Section("The bag is not whole", warning))
    return Page(f"Bag: {source.resolve().name}", sections)


def _is_wanted(topic: str, type_name: str) -> bool:
    return type_name in (_ODOMETRY, _WANTED.get(topic.rpartition("/")[2]))


def _stamp(header: Any) -> int:
    return int(header.stamp.sec) * 10**9 + int(header.stamp.nanosec)


def _keep(robot: _Robot, name: str, message: Any) -> None:
    if name == "episode":
        if (mark := read_mark(message.data)) and mark.event == "start":
            robot.starts.append((mark.since, mark.label))
            robot.position = mark.position
    elif name == "world":
        for marker in (marker for marker in message.markers if marker.ns == "walls"):
            ends = [(point.x, point.y) for point in marker.points]
            robot.worlds.append(
                (_stamp(marker.header), list(zip(ends[::2], ends[1::2], strict=False)))
            )
    elif name == "joint_states":
        for joints in {plant.JOINTS for plant in PLANTS.values() if plant.JOINTS}:
            named = list(message.name) == [joint.name for joint in joints]
            if named and len(message.position) == len(joints):
                robot.joints[joints].append((_stamp(message.header), *message.position))
    else:
        robot.poses.append(_place(message.header, message.pose))


def _place(header: Any, pose: Any) -> tuple[float, ...]:
    return _stamp(header), pose.position.x, pose.position.y


def _sections(namespace: str, robot: _Robot) -> list[Section]:
    title = f"Namespace {namespace}"
    if robot.poses:
        return [_section(title, robot.poses, robot)]
    paths = [_section(topic, samples, robot) for topic, samples in robot.odometry.items()]
    return paths or [_section(title, own, robot, joints) for joints, own in robot.joints.items()]


def _section(
    title: str, samples: Samples, robot: _Robot, joints: tuple[Channel, ...] = ()
) -> Section:
    samples = sorted(samples, key=itemgetter(0))  # those of one stamp stay as they were recorded
    starts = sorted(start for start in set(robot.starts) if start[0] <= samples[-1][0])
    if not starts or starts[0][0] > samples[0][0]:
        starts.insert(0, (int(samples[0][0]), "recording"))
    cuts = [bisect.bisect_left(samples, stamp, key=itemgetter(0)) for stamp, _ in starts]
    cuts.append(len(samples))
    episodes = [
        (f"{number + 1}. {label}", stamp, np.array(samples[first:end], float))
        for number, ((stamp, label), first, end) in enumerate(
            zip(starts, cuts, cuts[1:], strict=False)
        )
        if end > first
    ]
    chosen = np.unique(np.linspace(0, len(episodes) - 1, _MOST_EPISODES).round().astype(int))
    shown = [episodes[index] for index in chosen]
    thinned = [values[:: -(-len(values) // _MOST_POINTS)] for _, _, values in shown]
    if joints:
        period, names = float(np.ptp(thinned[0][:2, 0])) / 1e9, [joint.name for joint in joints]
        traces = [dict(zip(names, values.T[1:], strict=True)) for values in thinned]
        drawing = traces_picture(traces, period, joints)
    else:
        paths = [
            Path(label, {"x": values[:, 1], "y": values[:, 2]}, _walls(robot, stamp))
            for (label, stamp, _), values in zip(shown, thinned, strict=True)
        ]
        drawing = paths_picture(paths)
    is_true = robot.position == "true" and (robot.poses or joints)
    source = "the true state" if is_true else "odometry"
    if robot.poses and robot.position == "commands":
        source = "the commands, for want of odometry"
    rows = [(label, len(values), np.ptp(values[:, 0]) / 1e9) for label, _, values in shown]
    return Section(
        title,
        f"{len(shown)} of {len(episodes)} episodes, from {source}.",
        [table(("episode", "samples", "seconds"), rows)],
        [picture(drawing)],
    )


def _walls(robot: _Robot, stamp: int) -> Any:
    """Return the walls that were up at a time. Odometry is not in their frame, so it gets none."""
    earlier = [walls for shown, walls in robot.worlds if shown <= stamp]
    return earlier[-1] if earlier and robot.poses else ()
