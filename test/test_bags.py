"""Bags, read back with the mcap library and rclpy's own deserialiser."""

import csv
import json
import math
import resource
import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
import yaml
from drawing_helpers import films
from helpers import FIXTURES, TINY, neurogen, path_of, wait_until
from mcap.reader import make_reader
from rclpy.serialization import deserialize_message
from ros_helpers import command_topic, values_of
from rosbags.typesys import Stores, get_typestore

import neurogen_ros
from neurogen_ros.nodes.messages import topics
from neurogen_ros.plants.kinematics import Pose
from neurogen_ros.report import write_report
from neurogen_ros.report.exporting import export
from neurogen_ros.runs.replays import Replayer

STORE = get_typestore(Stores.ROS2_JAZZY)


def contents(bag):
    messages = defaultdict(list)
    with Path(bag, "bag_0.mcap").open("rb") as file:
        for _, channel, message in make_reader(file, validate_crcs=True).iter_messages():
            messages[channel.topic.split("/", 2)[2]].append(message.data)
    return messages


def decoded(messages, topic):
    return [deserialize_message(data, topic.type) for data in messages[topic.name]]


def stamps(messages):
    return [topics.nanoseconds_of(message.header.stamp) for message in messages]


def test_a_lockstep_bag_holds_every_step_once_and_the_local_routes_poses(namespace):
    neurogen("run", duration=120, speed=0, record=True, out="run", namespace=namespace).finish()
    messages = contents("run/bag")
    command = command_topic(neurogen_ros.load("maze").settings)
    observations, commands = decoded(messages, topics.OBSERVATION), decoded(messages, command)
    assert stamps(observations) == stamps(commands) == stamps(decoded(messages, topics.ACTIVATIONS))
    assert np.diff(stamps(observations)).tolist() == [10**8] * 1199

    [local] = neurogen_ros.load("maze", trials=1, steps=1200).trajectories()
    poses = [Pose.of(message.pose) for message in decoded(messages, topics.POSE)]
    assert np.array_equal(np.array(poses)[:, :2], path_of(local))
    assert [message.position[2] for message in observations] == local["ir2"][:-1].tolist()
    for name in "odom", "joint_states", "clock", "tf", "range/ir0", "range/ir7":
        assert len(messages[name]) == 1201
    assert [json.loads(m.data)["event"] for m in decoded(messages, topics.EPISODE)] == [
        "start",
        "end",
    ]
    assert (len(messages["world"]), len(messages["tf_static"])) == (1, 1)

    chain = Pose()
    for link in STORE.deserialize_cdr(messages["tf"][-1], "tf2_msgs/msg/TFMessage").transforms:
        move, turn = link.transform.translation, link.transform.rotation
        chain = chain.then(Pose(move.x, move.y, 2 * math.atan2(turn.z, turn.w)))
    assert chain == pytest.approx(poses[-1])

    # The keys that rosbag2_storage's YAML reader requires of version 9.
    metadata = yaml.safe_load(Path("run/bag/metadata.yaml").read_text())[
        "rosbag2_bagfile_information"
    ]
    assert (metadata["version"], metadata["storage_identifier"]) == (9, "mcap")
    assert metadata["relative_file_paths"] == ["bag_0.mcap"]  # as `ros2 bag reindex` seeks it
    assert metadata["message_count"] == sum(map(len, messages.values()))
    assert {
        "duration",
        "starting_time",
        "files",
        "custom_data",
        "ros_distro",
        "relative_file_paths",
    } <= metadata.keys()
    latched = {
        entry["topic_metadata"]["name"].split("/", 2)[2]
        for entry in metadata["topics_with_message_count"]
        if entry["topic_metadata"]["offered_qos_profiles"][0]["durability"] == "transient_local"
    }
    assert latched == {"world", "episode", "tf_static", "robot_description", "profile", "network"}
    page = write_report(Path("run/bag")).read_text()
    assert "1 of 1 episodes, from the true state" in page

    # The bag's replay is the champion's, at every second step so that it fits.
    champion = neurogen_ros.load("maze", trials=1)
    [simulated] = Replayer(champion.settings).film(champion.network, 41).scenes
    [recorded] = films(page)[0]["scenes"]
    for step in 0, 40:
        (robot, neurons), _ = recorded["frames"][step // 2]
        own_robot, own_neurons = simulated.frames[step].layers
        assert (robot.partition("<g")[2], neurons) == (own_robot.partition("<g")[2], own_neurons)

    with export("run/bag", {"out": "bag.csv"}).open() as file:
        rows = list(csv.DictReader(file))
    for name in "x", "y", "heading", "ir2":
        assert [float(row[name]) for row in rows[:-1]] == pytest.approx(local[name][:-1], abs=1e-6)
    assert (rows[-1]["seconds"], rows[-1]["ir2"]) == ("120", "")  # no observation follows the end


@pytest.mark.slow
@pytest.mark.parametrize("experiment", ["walker", "michel_cartpole"])
def test_an_evolve_run_records_its_improving_champions(namespace, experiment):
    keys = TINY | {"generations": 8, "population": 30, "validation.every": 1, "out": "run"}
    neurogen("evolve", experiment, **keys, record=True, namespace=namespace).finish()
    marks = [json.loads(mark.data) for mark in decoded(contents("run/bag"), topics.EPISODE)]
    generations = [int(mark["label"].split()[-1]) for mark in marks if mark["event"] == "end"]
    assert generations == sorted(set(generations))
    assert generations[0] == 1
    assert (
        generations[-1] == json.loads(Path("run/summary.json").read_text())["champion_generation"]
    )
    messages = contents("run/bag")
    champions = [values_of(own) for own in decoded(messages, topics.CHAMPION)]
    assert [int(own["generation"]) for own in champions] == generations
    last = values_of(decoded(messages, topics.PROGRESS)[-1])
    assert (last["phase"], last["generation"]) == ("finished", "8")
    assert "champion of generation 1" in write_report(Path("run/bag")).read_text()


@pytest.mark.slow
def test_a_killed_recorders_bag_can_be_drawn(namespace, spawn):
    run = spawn("run", "speed:=3", "record:=true", "out:=run", f"namespace:={namespace}")
    file = Path("run/bag/bag_0.mcap")
    wait_until(lambda: file.exists() and file.stat().st_size > 100_000)
    run.node("recorder").kill()
    assert "recorder was killed" in run.refusal()
    assert not Path("run/bag/metadata.yaml").exists()
    with file.open("ab") as tail:
        tail.write(b"\x06\xff\xff\x00\x00\x00\x00\x00\x00half a chunk")
    assert "from the true state" in write_report(Path("run/bag")).read_text()


@pytest.mark.slow
def test_a_full_disk_names_the_bags_file(namespace, spawn):
    def cap_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))

    keys = "speed:=0", "record:=true", "out:=run", f"namespace:={namespace}"
    run = spawn("run", *keys, preexec_fn=cap_files).finish(1)
    assert "error: cannot write run/bag/bag_0.mcap: File too large" in run.stderr


def test_a_bag_of_format_1_is_still_drawn():
    shutil.copytree(FIXTURES / "format1" / "bag", "bag")
    page = write_report(Path("bag")).read_text()
    assert "1 of 1 episodes, from the true state" in page
    assert "<td>4</td><td>0.3</td>" in page


def test_ctrl_c_closes_the_bag(namespace, spawn):
    run = spawn("run", "speed:=3", "record:=true", "out:=run", f"namespace:={namespace}")
    file = Path("run/bag/bag_0.mcap")
    wait_until(lambda: file.exists() and file.stat().st_size > 100_000)
    run.ctrl_c()
    run.finish()
    assert len(contents("run/bag")["observation"]) > 10
