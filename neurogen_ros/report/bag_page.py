"""The page of a bag: the trajectory of each episode."""

import bisect
import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path as FilePath
from typing import Any

import numpy as np

from neurogen_ros.errors import NeurogenError
from neurogen_ros.report.bag_reading import read_messages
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


@dataclass
class _Robot:
    """What a bag holds of one namespace. Samples are (stamp, values...)."""

    samples: dict[str, list[tuple[float, ...]]] = field(default_factory=lambda: defaultdict(list))
    starts: list[tuple[int, str]] = field(default_factory=list)  # (stamp, label)
    worlds: list[tuple[int, Any]] = field(default_factory=list)  # (stamp, walls)
    position: str = "true"


def bag_page(source: FilePath) -> Page:
    """Draw the true pose where the bag has it, or else odometry, or else a cart-pole's joints."""
    if (source / "bag").is_dir():
        source = source / "bag"
    robots: dict[str, _Robot] = defaultdict(_Robot)
    for topic, type_name, message in read_messages(source, _is_wanted):
        namespace, _, name = topic.rpartition("/")
        _keep(robots[namespace], "odom" if type_name == _ODOMETRY else name, message)
    sections = [_section(name or "/", robot) for name, robot in robots.items() if robot.samples]
    if not sections:
        raise NeurogenError(f"{source}: the bag has no pose, odometry or cart-pole joints to draw")
    return Page(f"Bag: {source.resolve().name}", sections)


def _is_wanted(topic: str, type_name: str) -> bool:
    return type_name in (_ODOMETRY, _WANTED.get(topic.rpartition("/")[2]))


def _stamp(header: Any) -> int:
    return int(header.stamp.sec) * 10**9 + int(header.stamp.nanosec)


def _keep(robot: _Robot, name: str, message: Any) -> None:
    if name == "episode":
        try:
            mark = json.loads(message.data)
            if mark["event"] == "start":
                robot.starts.append((int(mark["since"]), str(mark["label"])))
                robot.position = str(mark["position"])
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            pass  # someone else's topic of the same name
    elif name == "world":
        for marker in (marker for marker in message.markers if marker.ns == "walls"):
            ends = [(point.x, point.y) for point in marker.points]
            robot.worlds.append(
                (_stamp(marker.header), list(zip(ends[::2], ends[1::2], strict=False)))
            )
    elif name == "joint_states":
        if list(message.name[:2]) == ["x", "theta"] and len(message.position) >= 2:
            robot.samples["poles"].append((_stamp(message.header), *message.position[:2]))
    else:
        position = (message.pose.pose if name == "odom" else message.pose).position
        robot.samples[name].append((_stamp(message.header), position.x, position.y))


def _section(namespace: str, robot: _Robot) -> Section:
    kind = next(kind for kind in ("pose", "odom", "poles") if kind in robot.samples)
    samples = sorted(robot.samples[kind])
    starts = sorted(start for start in set(robot.starts) if start[0] <= samples[-1][0])
    if not starts or starts[0][0] > samples[0][0]:
        starts.insert(0, (int(samples[0][0]), "recording"))
    cuts = [bisect.bisect_left(samples, (stamp,)) for stamp, _ in starts] + [len(samples)]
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
    if kind == "poles":
        period = float(np.ptp(thinned[0][:2, 0])) / 1e9
        drawing = traces_picture(
            [{"x": values[:, 1], "theta": values[:, 2]} for values in thinned], period
        )
    else:
        drawing = paths_picture(
            [
                Path(
                    label,
                    {"x": values[:, 1], "y": values[:, 2]},
                    _walls(robot, stamp) if kind == "pose" else (),
                )
                for (label, stamp, _), values in zip(shown, thinned, strict=True)
            ]
        )
    source = "odometry" if kind == "odom" or robot.position != "true" else "the true state"
    rows = [(label, len(values), np.ptp(values[:, 0]) / 1e9) for label, _, values in shown]
    return Section(
        f"Namespace {namespace}",
        f"{len(shown)} of {len(episodes)} episodes, from {source}.",
        [table(("episode", "samples", "seconds"), rows)],
        [picture(drawing)],
    )


def _walls(robot: _Robot, stamp: int) -> Any:
    """Return the walls that were up at a time."""
    earlier = [walls for shown, walls in robot.worlds if shown <= stamp]
    return earlier[-1] if earlier else ()
