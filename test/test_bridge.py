"""The bridge node against the emulator. Times here are generous: the benchmark measures them."""

import json
import os
import signal
import time
from pathlib import Path

import pytest
from helpers import box, gone, pairs, wait_until
from mcap.reader import make_reader
from rclpy.serialization import deserialize_message
from ros_helpers import command_topic

import neurogen_ros
from neurogen_ros.formats.documents import dump_yaml
from neurogen_ros.nodes.messages import topics


def on_robot(emulator, namespace, **keys):
    return pairs({"plant": "hardware", "port": emulator.port, "namespace": namespace, **keys})


def speeds(emulator):
    return [entry["request"] for entry in emulator.wire() if entry["request"].startswith("D")]


def moving(emulator):
    return speeds(emulator)[-1:] not in ([], ["D,0,0"])


def test_a_champion_drives_through_faults_and_no_false_reading_is_published(
    emulator, namespace, spawn, probe
):
    robot = emulator(**{"faults.drop": 0.025, "faults.garble": 0.025})
    health = probe.listen(topics.DIAGNOSTICS)
    run = spawn("run", *on_robot(robot, namespace, duration=8, record=True, out="run"))
    probe.until(lambda: run.process.poll() is not None)
    assert run.result().items() >= {"steps": 80, "position": "odometry"}.items()
    sent = iter(entry["reply"] for entry in robot.wire())
    # From the bag, because the run waits for its recorder but not for a listener like ours.
    with Path("run/bag/bag_0.mcap").open("rb") as file:
        recorded = make_reader(file).iter_messages([f"{namespace}/observation"])
        observations = [deserialize_message(m.data, topics.OBSERVATION.type) for *_, m in recorded]
    assert len(observations) == 80
    assert all(
        "n," + ",".join(f"{v:.0f}" for v in message.position[:8]) in sent
        for message in observations
    )
    values = {pair.key: pair.value for pair in health[-1].status[0].values}
    assert int(values["missing_replies"]) + int(values["rejected_replies"]) > 0
    assert speeds(robot)[0] == speeds(robot)[-1] == "D,0,0"
    assert Path("run/bag/metadata.yaml").exists()
    robot.process.terminate()
    assert robot.result()["metres"] > 0.2


GROUP_SIGNALS = signal.SIGINT, signal.SIGTSTP, signal.SIGQUIT, signal.SIGSTOP, signal.SIGKILL


def assert_stops(robot):
    time.sleep(0.2)
    wait_until(lambda: not moving(robot), 3)
    time.sleep(0.4)
    assert not moving(robot)


@pytest.mark.parametrize("number", GROUP_SIGNALS, ids=lambda number: number.name)
def test_the_robot_stops_whatever_befalls_the_terminals_group(number, emulator, namespace, spawn):
    robot = emulator()
    run = spawn("run", *on_robot(robot, namespace, cmd_vel_timeout=5))
    wait_until(lambda: moving(robot))
    processes = run.children()
    os.killpg(run.process.pid, number)
    assert_stops(robot)
    run.kill()
    assert wait_until(lambda: gone(processes), 10)


@pytest.mark.parametrize(
    "blow",
    ["sigterm", "controller dies", "controller hangs", "parent dies", "bridge dies", "driver dies"],
)
def test_the_robot_stops_when_one_process_fails(blow, emulator, namespace, spawn):
    robot = emulator()
    run = spawn("run", *on_robot(robot, namespace))
    wait_until(lambda: moving(robot))
    {
        "sigterm": run.process.terminate,
        "controller dies": run.node("controller").kill,
        "controller hangs": lambda: run.node("controller").send_signal(signal.SIGSTOP),
        "parent dies": run.process.kill,
        "bridge dies": run.node("khepera_bridge").kill,
        "driver dies": run.node("neurogen_ros.hardware.detached").kill,
    }[blow]()
    assert_stops(robot)


def test_a_suspended_calibration_stops_the_robot(emulator, spawn):
    Path("wall.yaml").write_text(dump_yaml(box(1, 1, (0.9718, 0.5, 0))))
    robot = emulator(world="wall.yaml")
    calibration = spawn("calibrate", f"port:={robot.port}")
    wait_until(lambda: moving(robot))
    os.killpg(calibration.process.pid, signal.SIGTSTP)
    assert_stops(robot)


def test_an_episode_that_was_suspended_is_run_again(emulator, namespace, spawn):
    robot = emulator()
    scoring = spawn("score", "maze", *on_robot(robot, namespace, trials=1, steps=20))
    wait_until(lambda: len(speeds(robot)) > 8)
    os.killpg(scoring.process.pid, signal.SIGTSTP)
    time.sleep(1.5)
    os.killpg(scoring.process.pid, signal.SIGCONT)
    assert scoring.result()["steps"] == 20
    assert "Running an episode again" in scoring.stderr


def test_a_command_that_answers_an_old_observation_is_not_obeyed(emulator, namespace, spawn, probe):
    robot = emulator()
    observations = probe.listen(topics.OBSERVATION)
    spawn("run", *on_robot(robot, namespace, controller=False))
    topic = command_topic(neurogen_ros.load().settings)
    publisher, command = probe.speaker(topic), topic.type()
    command.twist.linear.x = 0.04
    probe.until(lambda: len(observations) > 10)
    command.header.stamp = observations[0].header.stamp
    for _ in range(5):
        publisher.publish(command)
        probe.idle(0.1)
    assert set(speeds(robot)) == {"D,0,0"}
    while not moving(robot):
        command.header.stamp = observations[-1].header.stamp
        publisher.publish(command)
        probe.idle(0.1)


def test_the_robot_stops_and_the_episode_has_no_score_when_readings_cease(
    emulator, namespace, spawn, probe
):
    robot = emulator()
    marks = probe.listen(topics.EPISODE)
    spawn("score", "maze", *on_robot(robot, namespace))
    probe.until(lambda: moving(robot))
    robot.process.send_signal(signal.SIGSTOP)
    probe.until(lambda: len(marks) == 2)
    robot.process.send_signal(signal.SIGCONT)
    mark = json.loads(marks[1].data)
    assert (mark["phase"], mark["measures"], mark["failure"]) == (
        "failed",
        None,
        "the robot stopped answering",
    )
    assert wait_until(lambda: speeds(robot).count("D,0,0") > 3, 5)


@pytest.mark.slow
def test_evolving_on_the_robot_tells_the_time_backs_off_and_says_it_used_odometry(
    emulator, namespace, spawn
):
    Path("wall.yaml").write_text(dump_yaml(box(1, 1, (0.97, 0.5, 0))))
    robot = emulator(world="wall.yaml", baud=38400)
    keys = {
        "population": 2,
        "generations": 1,
        "steps": 8,
        "validation.steps": 5,
        "held_out.trials": 1,
    }
    keys |= {
        "held_out.steps": 5,
        "world": "wall.yaml",
        "baud": 38400,
        "out": "run",
        "report": False,
    }
    run = spawn("evolve", "walker", *on_robot(robot, namespace, **keys)).finish()
    assert run.stderr.index("On the robot: up to 5 episodes") < run.stderr.index("generation 1/1")
    # 2.5 s for the held-out episode, with backing off, is still to come after the search.
    assert "now scoring, at most 00:02 left" in run.stderr
    assert next(speed for speed in speeds(robot) if speed != "D,0,0") == "D,-4,-4"
    summary = json.loads(Path("run/summary.json").read_text())
    assert (summary["position"], summary["held_out"]["steps"]) == ("odometry", 5)
    assert "hardware" not in Path("run/settings.yaml").read_text()


@pytest.mark.slow
def test_it_can_wait_for_the_user_between_episodes(emulator, namespace, spawn, probe):
    robot = emulator()
    scoring = spawn(
        "score", "maze", *on_robot(robot, namespace, between_episodes="wait", trials=1, steps=5)
    )
    wait_until(lambda: "Waiting: set the robot at its start" in scoring.stderr)
    assert set(speeds(robot)) == {"D,0,0"}
    assert probe.call("plant/continue")["ok"]
    assert scoring.result()["steps"] == 5
