"""Simulator and bridge offer the same topics and services, and behave alike."""

import json
import math

import numpy as np
import pytest
from geometry_msgs.msg import Twist, TwistStamped
from helpers import pairs
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import Range

from neurogen_ros.nodes.messages import topics
from neurogen_ros.plants.kinematics import Pose

CMD_VEL = topics.Topic("cmd_vel", TwistStamped)
UNSTAMPED = topics.Topic("cmd_vel", Twist)


def twist(linear, angular=0.0, stamp=None):
    message = TwistStamped()
    message.twist.linear.x, message.twist.angular.z = linear, angular
    message.header.stamp = stamp or message.header.stamp
    return message


@pytest.fixture(params=["khepera_sim", "khepera_bridge"])
def plant(request, namespace, spawn, emulator):
    keys = {"experiment": "michel_maze", "world": "unfamiliar", "namespace": namespace}
    if request.param == "khepera_sim":
        keys["controller"] = False
    else:
        keys |= {
            "plant": "hardware",
            "port": emulator(world="unfamiliar", baud=38400).port,
            "baud": 38400,
        }
    return spawn(request.param, *pairs(keys), "autostart:=false")


def test_the_contract(plant, probe, namespace):
    heard = {
        t.name: probe.listen(t)
        for t in (
            topics.OBSERVATION,
            topics.ODOM,
            topics.POSE,
            topics.JOINT_STATES,
            topics.WORLD,
            topics.EPISODE,
            topics.DIAGNOSTICS,
            topics.Topic("range/ir2", Range),
        )
    }
    commands = probe.speaker(CMD_VEL)
    probe.until(lambda: heard["diagnostics"])
    assert heard["observation"] == []

    def drive(linear, steps):
        for _ in range(steps):
            count = len(heard["odom"])
            commands.publish(twist(linear))
            probe.until(lambda: len(heard["odom"]) > count)  # noqa: B023
        return np.median([message.twist.twist.linear.x for message in heard["odom"][-3:]])

    def settled_speed():
        probe.idle(1.0)
        probe.until(lambda: heard["odom"][-1].twist.twist.linear.x == 0, 5)
        return heard["odom"][-1].twist.twist.linear.x

    # An episode, driven by cmd_vel alone: SI units, a speed limit, a timeout, and NaN.
    probe.begin(episode="a", purpose="training")
    assert drive(0.04, 7) == pytest.approx(0.04, abs=0.008)
    assert drive(50.0, 7) == pytest.approx(0.096, abs=0.015)
    assert settled_speed() == 0
    drive(0.04, 3)
    assert drive(math.nan, 6) == 0
    assert probe.call("plant/reset", episode="a")["phase"] == "running"  # a repeat is harmless
    status = probe.call("plant/stop", episode="a")
    assert status["phase"] == "ended"

    observation, pose = heard["observation"][-1], Pose.of(heard["pose"][-1].pose)
    assert observation.name == [*(f"ir{n}" for n in range(8)), "bumper_left", "bumper_right"]
    assert all(value == int(value) and 0 <= value < 30 for value in observation.position)
    assert heard["range/ir2"][-1].range == math.inf
    odom = heard["odom"][-1]
    assert (odom.header.frame_id, odom.child_frame_id) == ("odom", "base_link")
    assert pose.x == pytest.approx(0.6 + odom.pose.pose.position.x, abs=1e-3)  # from the start
    assert math.sqrt(status["measures"]["furthest_squared"]) == pytest.approx(
        pose.x - 0.6, abs=2e-3
    )
    wheels = np.array(heard["joint_states"][-1].position)
    assert wheels.mean() * 0.0076 == pytest.approx(pose.x - 0.6, abs=2e-3)
    shapes = [marker.ns for marker in heard["world"][0].markers]
    assert shapes == ["walls", "body", "nose", "lamps", "patches", "solids"]

    # An episode of so many steps has that many observations, and time never runs backwards.
    probe.begin(episode="b", steps=4)
    probe.until(lambda: len(heard["episode"]) == 4)
    marks = [json.loads(mark.data) for mark in heard["episode"]]
    assert [(mark["episode"], mark["event"]) for mark in marks] == [
        (e, v) for e in "ab" for v in ("start", "end")
    ]
    assert (marks[3]["steps"], marks[3]["observations"]) == (4, 4)
    assert (
        np.diff([topics.nanoseconds_of(m.header.stamp) for m in heard["observation"]]) > 0
    ).all()

    # A malformed request gets an error, and the node lives on.
    for service, values, error in [
        ("reset", {"stepz": 1}, "the nearest is steps"),
        ("reset", {"speed": math.nan}, "finite"),
        ("reset", {"steps": [1.5]}, "the type must be"),
        ("reset", {"experiment": "another"}, "other settings"),
        ("start", {"episode": "never reset"}, "was not reset"),
    ]:
        reply = probe.call(f"plant/{service}", **values)
        assert not reply["ok"]
        assert error in reply["error"]
    [value] = probe.request("plant/get_parameters", GetParameters, names=["cmd_vel_timeout"]).values
    assert value.double_value == 0.5
    plant.process.terminate()
    plant.finish()


def test_lockstep_steps_only_on_the_answer_to_the_last_observation(namespace, spawn, probe):
    spawn("khepera_sim", f"namespace:={namespace}", "autostart:=false")
    observations, commands = probe.listen(topics.OBSERVATION), probe.speaker(CMD_VEL)
    probe.begin(lockstep=True, speed=0)
    first = probe.until(lambda: observations)[0].header.stamp
    commands.publish(twist(0.05))
    for _ in range(3):
        commands.publish(twist(0.05, stamp=first))
    probe.until(lambda: len(observations) == 2)
    probe.idle(0.4)
    assert probe.call("plant/status")["steps"] == 1


def test_ros_parameters_and_unstamped_commands(namespace, spawn, probe):
    parameters = ["-p", "enable_stamped_cmd_vel:=false", "-p", "speed:=5", "-p", "world:=square"]
    spawn("khepera_sim", "--ros-args", *parameters, "-r", f"__ns:={namespace}")
    odom, commands = probe.listen(topics.ODOM), probe.speaker(UNSTAMPED)
    assert probe.until(
        lambda: (
            commands.publish(twist(0.0, 1.0).twist)
            or (odom and odom[-1].twist.twist.angular.z > 0.5)
        )
    )
    assert "lockstep needs stamped commands" in probe.call("plant/reset", lockstep=True)["error"]


def test_a_mismatched_command_type_is_named(namespace, spawn, probe):
    plant = spawn("khepera_sim", f"namespace:={namespace}")
    probe.node.create_publisher(Twist, "cmd_vel", 1)
    assert probe.until(lambda: "it is Twist, not TwistStamped" in plant.stderr)


def test_lone_nodes_drive_a_champion(namespace, spawn, probe):
    spawn("cartpole_sim", "champion:=cartpole", f"namespace:={namespace}", "autostart:=false")
    spawn("controller", "champion:=cartpole", f"namespace:={namespace}")
    activations = probe.listen(topics.ACTIVATIONS)
    assert probe.call("controller/status")["ok"]  # so it has discovered our subscription too
    probe.begin(lockstep=True, speed=2, steps=300)
    probe.until(lambda: probe.call("plant/status")["phase"] == "ended")
    assert probe.call("plant/status")["measures"]["running"] == 1
    assert probe.until(lambda: activations)[0].name[:3] == ["x", "theta", "force"]
    assert "not valid JSON" in probe.call("controller/load", network="{")["error"]
