"""Reports of other people's bags, whole or not."""

import math
from pathlib import Path

import numpy as np
import pytest
from drawing_helpers import charted
from rclpy.serialization import serialize_message
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from neurogen_ros.errors import NeurogenError
from neurogen_ros.nodes.messages import topics
from neurogen_ros.report import bag_page, write_report
from neurogen_ros.report.exporting import export

STORE = get_typestore(Stores.ROS2_JAZZY)
WHOLE = "<td>50</td><td>4.9</td>"  # samples and seconds


def odometry_bag(
    name, storage=StoragePlugin.SQLITE3, mode=None, names=("/base/wheel_odom",), place=float
):
    writer = Writer(name, version=8, storage_plugin=storage)
    if mode:
        writer.set_compression(mode, CompressionFormat.ZSTD)
    with writer:
        for topic in names:
            connection = writer.add_connection(topic, "nav_msgs/msg/Odometry", typestore=STORE)
            for step in range(50):
                message = topics.ODOM.type()
                message.header.stamp = topics.stamp_of(step * 10**8)
                message.pose.pose.position.x = place(step) / 50
                writer.write(connection, step, serialize_message(message))
    [file] = set(Path(name).iterdir()) - {Path(name, "metadata.yaml")}
    return file


def cut_short(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


@pytest.mark.parametrize("storage", [StoragePlugin.MCAP, StoragePlugin.SQLITE3])
@pytest.mark.parametrize("mode", [None, CompressionMode.FILE, CompressionMode.MESSAGE])
@pytest.mark.parametrize("metadata", ["right", "missing", "out of date"])
def test_a_bag_of_odometry_is_drawn_whatever_its_metadata(storage, mode, metadata):
    file = odometry_bag("theirs", storage, mode)
    if metadata == "missing":
        Path("theirs/metadata.yaml").unlink()
    elif metadata == "out of date":
        file.rename(file.with_name(f"renamed_{file.name}"))
    page = write_report(Path("theirs")).read_text()
    assert "from odometry" in page
    assert WHOLE in page


def test_each_topic_of_odometry_has_a_path_of_its_own():
    odometry_bag("theirs", names=("/odom", "/odom_ekf"))
    page = write_report(Path("theirs")).read_text()
    assert page.count(WHOLE) == page.count("data-film=") == 2
    assert "<h2>/odom_ekf</h2>" in page


def test_positions_that_are_not_numbers_are_left_out():
    odometry_bag("theirs", place=lambda step: [step, math.nan, math.inf][step % 3])
    assert len(export("theirs", {"out": "a.csv"}).read_text().splitlines()) == 1 + 17
    assert (
        "nan"
        not in write_report(Path("theirs"))
        .with_name("figures")
        .joinpath("episode_1.svg")
        .read_text()
    )


def test_the_whole_parts_of_a_split_bag_are_drawn_and_the_other_is_named():
    odometry_bag("theirs")
    cut_short(odometry_bag("later").rename("theirs/theirs_1.db3"))
    page = write_report(Path("theirs")).read_text()
    assert WHOLE in page
    assert "theirs_1.db3 is cut short or damaged" in page


@pytest.mark.parametrize("mode", [None, CompressionMode.FILE])
def test_a_bag_with_nothing_whole_is_refused_by_its_file(mode):
    cut_short(file := odometry_bag("theirs", mode=mode))
    with pytest.raises(NeurogenError, match=f"^theirs: {file.name} is cut short or damaged$"):
        write_report(Path("theirs"))


@pytest.mark.parametrize(
    ("name", "message"), [("notes.mcap", "cut short or damaged"), ("old.bag", "a ROS 1 bag")]
)
def test_a_file_that_is_no_ros_2_bag_is_refused(name, message):
    Path(name).write_text("#ROSBAG V2.0\n")
    with pytest.raises(NeurogenError, match=message):
        write_report(Path(name))


@pytest.mark.parametrize("names", [["x", "theta"], ["x", "theta", "theta2"]])
def test_each_joint_of_a_plant_gets_a_trace(names):
    with Writer("poles", version=8) as writer:
        joints = writer.add_connection(
            "/joint_states", "sensor_msgs/msg/JointState", typestore=STORE
        )
        for step in range(3):
            message = topics.JOINT_STATES.type(name=names, position=[step / 10] * len(names))
            message.header.stamp = topics.stamp_of(step * 10**8)
            writer.write(joints, step, serialize_message(message))
    [section] = bag_page.bag_page(Path("poles")).sections
    assert [picture.name for picture in section.pictures] == [f"episode_{name}" for name in names]
    ends = [charted(picture)[0][-1] for picture in section.pictures]
    expected = [(0.2, 0.2), (0.2, 11.459), (0.2, 11.459)]  # seconds, and metres or degrees
    assert np.allclose(ends, expected[: len(names)], rtol=0.005)


@pytest.mark.parametrize("data", [b"", b"text", b"\0\1\0\0" + b"\xff" * 40])
def test_a_message_that_is_not_of_its_type_is_named(data):
    with Writer("junk", version=8) as writer:
        writer.write(
            writer.add_connection("/odom", "nav_msgs/msg/Odometry", typestore=STORE), 0, data
        )
    with pytest.raises(NeurogenError, match="a message on /odom is not a valid"):
        write_report(Path("junk"))
