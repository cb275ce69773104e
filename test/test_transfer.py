"""Robots that differ: from trial to trial, within a list, and from the one that a champion knew."""

import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import (
    QUIET,
    TINY,
    box,
    kept,
    network_of,
    neurogen,
    profile_of,
    simulator_for,
    steady_driver,
)
from sensor_msgs.msg import Illuminance, LaserScan, Range

import neurogen_ros
from neurogen_ros import NeurogenError
from neurogen_ros.formats.documents import dump_yaml
from neurogen_ros.network.controller import Controller
from neurogen_ros.nodes.messages import topics
from neurogen_ros.settings.loading import load_settings
from neurogen_ros.tasks.trials import Trials

EVERY_KIND = {
    "model": "<every & kind>",
    "diameter": 0.1,
    "wheel_separation": 0.08,
    "sensors": [
        {"kind": "floor", "x": 0.02},
        {"kind": "light", "bearing": 0, "dark": 500, "bright": 10},
        {"kind": "lidar", "sectors": 4, "reach": 1, "bearing": 45},
        {"kind": "range", "bearing": 90, "reach": 2},
        {"bearing": 0, "baseline": 1, "gain": 0.6, "offset": 0.002, "reach": 0.04},
    ],
}
LIT_ROOM = box(
    3,
    1,
    (0.5, 0.4, 0),
    lamps=[{"centre": [0.75, 0.4]}],
    patches=[{"centre": [0.5, 0.4], "radius": 0.1}],
)


def khepera(resting, gain):
    profile = profile_of("khepera1").model_dump(mode="json")
    for sensor in profile["sensors"]:
        sensor.update(baseline=resting, gain=sensor["gain"] * gain)
    return profile


@pytest.mark.parametrize("robot", ["khepera1", "khepera2", khepera(15, 1), khepera(100, 0.5)])
def test_the_shipped_maze_champion_laps_cleanly_on_other_kheperas(robot):
    score = neurogen_ros.load("maze", robot=robot).score()
    assert score["laps"] >= 10
    assert score["contact_free"] >= 0.95


@pytest.mark.slow
def test_the_shipped_roam_keeps_clear_and_keeps_going_in_a_flat_that_it_never_saw():
    score = neurogen_ros.load("roam").score()
    assert score["contact_free"] >= 0.95
    assert score["speed"] >= 0.15


def test_calibrating_gives_the_network_the_same_input_for_the_same_gap():
    network = network_of(["ir2_near"], ["left"], [("ir2_near", "left", 1)])
    seen = []
    for profile in khepera(0, 0.05), khepera(200, 0.1):
        task = simulator_for("maze", robot=profile, khepera={"sensor_noise": 0}).task
        controller = Controller(network, task.ports)
        controller.step([task.plant.profile.sensors[2].level_at(0.012)] * 8 + [0, 0])
        seen.append(controller.activations["ir2_near"])
    assert 0.1 < seen[0] < 0.9
    assert seen[0] == pytest.approx(seen[1], abs=1e-5)


def test_the_papers_keep_raw_readings_on_one_robot():
    for name in "walker", "michel_maze":
        problem = neurogen_ros.Problem(name)
        assert "ir0" in problem.inputs
        assert not problem.settings.varied
    assert "ir0_near" in neurogen_ros.Problem("explore").inputs


def test_trials_vary_as_far_as_they_are_set_to_and_no_further():
    keys = {"world": box(9, 9, (4.5, 4.5, 0)), "starts": "fixed", "robot": khepera(200, 1)}
    simulator = simulator_for("walker", varied=True, khepera=QUIET, **keys)
    trials = Trials("training", 0, 400, 2)
    _, [straight] = simulator.record(steady_driver(1, 1), trials)
    resting = np.array([own["ir3"][0] for own in straight])
    assert (resting.min(), resting.max()) == (100, 300)
    late = np.array([own["x"][1] == own["x"][0] for own in straight])
    assert late.mean() == pytest.approx(0.5, abs=0.08)
    strides = np.array([own["x"][2] - own["x"][1] for own in straight]) / 0.0096
    assert (strides.min(), strides.max()) == pytest.approx((0.9, 1), abs=0.005)
    _, [spinning] = simulator.record(steady_driver(-1, 1), trials)
    turns = np.array([own["heading"][2] - own["heading"][1] for own in spinning])
    bases = 2 * 0.0096 * strides / turns / 0.053
    assert (bases.min(), bases.max()) == pytest.approx((0.9, 1.1), abs=0.005)


def test_trials_take_the_robots_of_a_list_in_turn():
    keys = {"world": box(9, 9, (4.5, 4.5, 0)), "starts": "fixed", "khepera": QUIET}
    simulator = simulator_for("walker", robot="[khepera1, khepera2, epuck]", **keys)
    _, [trials] = simulator.record(steady_driver(1, 1), Trials("training", 0, 4, 1))
    assert [own["ir0"][0] for own in trials] == [1, 80, 120, 1]
    strides = [own["x"][1] - 4.5 for own in trials]
    assert strides == pytest.approx([0.0096, 0.0096, 0.0126, 0.0096], abs=1e-6)


def test_a_real_robot_is_the_first_of_a_stored_list_and_a_typed_list_is_refused():
    assert load_settings("maze", {"plant": "ros"}, "launch").robot.model == "khepera1"
    with pytest.raises(NeurogenError, match="say which one this is"):
        load_settings("maze", {"plant": "ros", "robot": "[khepera2, epuck]"}, "launch")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"robot": "[khepera1, turtlebot3]"}, "cannot share a list"),
        ({"robot": EVERY_KIND | {"sensors": [{"kind": "lidr"}]}}, "the nearest is lidar"),
        ({"robot": "turtlebot3", "variation.gain": 3}, "has no effect"),
        ({"robot": "epuck", "khepera.max_speed": 13}, "at most 12"),
        ({"plant": "ros", "port": "/dev/ttyUSB0"}, "has no effect"),
        ({"plant": "ros", "varied": True}, "has no effect"),
    ],
)
def test_what_cannot_be_done_is_refused(keys, words):
    with pytest.raises(NeurogenError, match=words):
        load_settings("maze", keys, "launch")


@pytest.mark.slow
def test_the_routes_agree_on_a_list_of_robots_with_every_kind_of_sensor(namespace):
    other = EVERY_KIND | {"diameter": 0.14, "wheel_separation": 0.12, "speed_unit": 0.013}
    for name, content in ("a", EVERY_KIND), ("b", other), ("room", LIT_ROOM):
        Path(f"{name}.yaml").write_text(dump_yaml(content))
    keys = TINY | {"robot": "[a.yaml, b.yaml]", "world": "room.yaml", "steps": 30, "generations": 2}
    keys |= {"layered.genome": "floats", "layered.initial_weight": 3, "search": "truncation"}
    keys |= {"readings": "profile", "varied": True}
    neurogen_ros.evolve("walker", out="local", **keys | {"report": True})
    routed = {"evaluation": "topics", "namespace": namespace, "record": True, "out": "topics"}
    neurogen("evolve", "walker", **keys, **routed).finish()
    assert kept("topics") == kept("local")
    assert "A star is a lamp" in Path("local/report.html").read_text()
    assert json.loads(Path("local/champion.json").read_text())["settings"]["varied"]
    neurogen("report", "topics/bag").finish()


def test_the_simulator_publishes_each_kind_of_sensor_and_a_description(namespace, spawn, probe):
    for name, content in ("robot", EVERY_KIND), ("room", LIT_ROOM):
        Path(f"{name}.yaml").write_text(dump_yaml(content))
    types = {"scan": LaserScan, "range/range0": Range, "light/light0": Illuminance}
    types |= {"floor/floor0": Range, "range/ir0": Range}
    heard = {name: probe.listen(topics.Topic(name, kind)) for name, kind in types.items()}
    described, world = probe.listen(topics.DESCRIPTION), probe.listen(topics.WORLD)
    keys = "experiment:=walker", "robot:=robot.yaml", "world:=room.yaml", "starts:=fixed"
    spawn("khepera_sim", *keys, f"namespace:={namespace}")
    probe.until(lambda: all(heard.values()) and described and world)
    scan = heard["scan"][0]
    # Its sectors face behind to the right (-90°), ahead, left, and behind.
    assert (scan.header.frame_id, np.degrees(scan.angle_min)) == ("lidar", pytest.approx(-135))
    assert list(scan.ranges) == pytest.approx([0.4, 0.4 * 2**0.5, 0.6, 0.5], abs=1e-3)
    assert heard["range/range0"][0].range == pytest.approx(0.55, abs=1e-4)
    assert heard["light/light0"][0].illuminance == pytest.approx(255, abs=0.1)
    assert (heard["floor/floor0"][0].range, heard["range/ir0"][0].range) == (0, np.inf)
    urdf = ElementTree.fromstring(described[0].data)
    links = {link.get("name") for link in urdf.iter("link")}
    assert urdf.get("name") == EVERY_KIND["model"]
    assert links == {
        "base_link",
        "left_wheel",
        "right_wheel",
        *(m[0].header.frame_id for m in heard.values()),
    }
    assert urdf.find("link/visual/geometry/cylinder").get("radius") == "0.05"
    assert urdf.find("joint[@name='left_wheel']/origin").get("xyz").split()[1] == "0.040000"
    assert [marker.ns for marker in world[0].markers if marker.points] == [
        "walls",
        "lamps",
        "patches",
    ]
