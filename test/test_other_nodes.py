"""Our nodes among other people's: parameters, resets, clocks and what they say while they wait."""

import math
from pathlib import Path

import pytest
import yaml
from helpers import ROOT, box, pairs, profile_of
from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters, SetParameters
from rclpy.parameter import Parameter, parameter_value_to_python

import neurogen_ros
from neurogen_ros.formats.documents import dump_yaml
from neurogen_ros.formats.shipped import shipped
from neurogen_ros.nodes.messages import topics
from neurogen_ros.nodes.messages.requests import fingerprint
from neurogen_ros.nodes.roles.simulator import SimulatorNode
from neurogen_ros.plants.kinematics import Pose
from neurogen_ros.settings.parts import make_task
from neurogen_ros.settings.typed_form import typed_form

OWN_FILES = {"world": "room.yaml", "robot": "robot.yaml"}


@pytest.fixture(autouse=True)
def _own_files(_in_scratch_folder):
    Path("room.yaml").write_text(dump_yaml(box(0.7, 0.5, name="maze")))
    robot = profile_of("khepera1").model_dump(mode="json") | {"diameter": 0.06}
    Path("robot.yaml").write_text(dump_yaml(robot))


@pytest.mark.parametrize(
    "typed",
    [
        *({"experiment": name} for name in shipped("experiment")),
        *({"champion": name} for name in shipped("champion")),
        {"world": "[square, room.yaml]", "target": "null"},
        {"experiment": "walker", "network": "clocks", "world": "ell", "start": "[0.1, 0.1, 45]"},
        {"experiment": "walker", "task": str(ROOT / "examples" / "fetch_goals.py"), **OWN_FILES},
        {"champion": "maze", "steps": "7", "robot": "ring16", "regrow": "true"},
        {"champion": "explore", **OWN_FILES},
    ],
    ids=str,
)
def test_a_plants_parameters_give_the_same_plant(typed, monkeypatch):
    monkeypatch.setattr(SimulatorNode, "check", lambda *_: None)  # which executable it is
    settings, champion = SimulatorNode.load("", dict(typed))
    used = SimulatorNode.used_keys(has_champion=bool(champion)) | {"experiment", "champion"}
    values = typed_form(settings, typed, has_champion=bool(champion))
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    again, _ = SimulatorNode.load("", {k: str(v) for k, v in values.items() if k in used})
    if champion:
        settings, again = (own.for_held_out_trials() for own in (settings, again))
        settings, again = (make_task(own) for own in (settings, again))
        assert settings.plan("held_out") == again.plan("held_out")
        starts = [own.starts(own.trials("held_out")).tobytes() for own in (settings, again)]
        assert starts[0] == starts[1]
    else:
        assert fingerprint(again) == fingerprint(settings)


def test_parameters_are_described_dumped_and_set(namespace, spawn, probe):
    keys = {"experiment": "walker", "seed": 5, **OWN_FILES}
    first = spawn("khepera_sim", *pairs(keys), "--ros-args", "-r", f"__ns:={namespace}")
    commands = f"Waiting for commands on {namespace}/cmd_vel"
    names = probe.request("plant/list_parameters", ListParameters).result.names
    values = probe.request("plant/get_parameters", GetParameters, names=names).values
    dump = dict(zip(names, map(parameter_value_to_python, values), strict=True))
    asked = probe.request("plant/describe_parameters", DescribeParameters, names=["seed", "speed"])
    assert [(own.name, own.type, own.read_only) for own in asked.descriptors] == [
        ("seed", Parameter.Type.INTEGER.value, True),
        ("speed", Parameter.Type.DOUBLE.value, False),
    ]
    assert asked.descriptors[0].description == "Fixes every random choice."

    def set_speed(value):
        speed = Parameter("speed", value=value).to_parameter_msg()
        return probe.request("plant/set_parameters", SetParameters, parameters=[speed]).results[0]

    def steps_in(seconds):
        before = probe.call("plant/status")["steps"]
        probe.idle(seconds)
        return probe.call("plant/status")["steps"] - before

    for speed in 0.5, 2.0:  # as the scorer and the runner ask for theirs
        probe.begin(speed=speed)
        [shown] = probe.request("plant/get_parameters", GetParameters, names=["speed"]).values
        assert shown.double_value == speed
    assert not any(set_speed(value).successful for value in (-1.0, math.nan, "fast"))
    assert set_speed(0.01).successful
    assert steps_in(0.5) <= 1
    assert set_speed(500).successful
    assert steps_in(0.5) > 20
    measures = probe.call("plant/reset", trial=1)["measures"]
    probe.until(lambda: commands in first.stderr)
    assert f"Namespace {namespace}," in first.stderr
    first.ctrl_c()
    first.finish()

    file = {f"{namespace}/plant": {"ros__parameters": dump}, "/**": {"ros__parameters": {"odd": 1}}}
    Path("dump.yaml").write_text(yaml.dump(file))
    Path("room.yaml").unlink()
    second = spawn(
        "khepera_sim", f"namespace:={namespace}", "--ros-args", "--params-file", "dump.yaml"
    )
    probe.until(lambda: "Arena of maze: 0.7 m x 0.5 m" in second.stderr)
    assert probe.call("plant/reset", trial=1)["measures"] == measures


def test_a_reset_repositions_a_running_robot_and_a_stop_ends_it(namespace, spawn, probe):
    poses, beams = probe.listen(topics.POSE), probe.listen(topics.BEAMS)
    world = probe.listen(topics.WORLD)
    run = spawn("run", "speed:=10", "duration:=1000", f"namespace:={namespace}")
    probe.until(lambda: len(poses) > 5)
    assert probe.call("plant/reset", trial=3)["ok"]
    expected = neurogen_ros.load("maze", trials=4, steps=20).trajectories()[3]
    place = expected["x"][-1], expected["y"][-1]
    probe.until(lambda: any(Pose.of(own.pose)[:2] == place for own in poses))
    assert probe.until(lambda: any(own.points for own in beams))
    assert {own.ns for own in world[0].markers if own.frame_locked} == {"body", "nose"}
    assert probe.call("plant/stop")["ok"]
    assert 20 <= run.result()["steps"] < 10_000


@pytest.mark.slow
def test_a_bridge_stamps_by_the_clock_of_a_simulation(namespace, spawn, probe, emulator):
    keys = {"plant": "hardware", "port": emulator().port, "namespace": namespace}
    clock = "-p", "use_sim_time:=true", "-r", f"/clock:={namespace}/clock"
    spawn("khepera_bridge", *pairs(keys), "--ros-args", *clock)
    poses, clock = probe.listen(topics.POSE), probe.speaker(topics.CLOCK)
    tick = topics.CLOCK.type(clock=topics.stamp_of(77 * 10**9))
    assert probe.until(
        lambda: clock.publish(tick) or (poses and poses[-1].header.stamp.sec == 77), 30
    )


def test_nodes_say_what_they_wait_for(namespace, spawn, probe):
    awaited = {
        "controller": f"a network: give champion:=NAME, or call {namespace}/controller/load",
        "runner": f"a node to offer {namespace}/plant/reset",
    }
    nodes = {name: spawn(name, f"namespace:={namespace}") for name in awaited}
    probe.until(lambda: all(f"Waiting for {awaited[name]}" in nodes[name].stderr for name in nodes))
